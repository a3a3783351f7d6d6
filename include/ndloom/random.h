#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "ndloom/tensor.h"

/// Random numbers from Philox streams. For one seed and one sequence of calls they do not depend on
/// the engine or the thread count.
namespace ndloom::random {

/// A stream of random numbers. Threads may share one.
class Generator {
 public:
  /// Without a seed, the operating system gives one at the first draw.
  constexpr explicit Generator(std::optional<std::uint64_t> seed = {}) : seed_(seed) {}
  void seed(std::uint64_t value);

  struct Position {
    std::uint64_t seed;
    std::uint64_t counter;
  };
  /// Where the stream stands. It then moves on by `counters`.
  Position advance(std::uint64_t counters);
  /// Returns to where `advance` said that the stream stood.
  void restore(Position position);

 private:
  std::mutex mutex_;
  std::optional<std::uint64_t> seed_;
  std::uint64_t counter_ = 0;
};

/// The generator that draws use unless they are given another.
Generator& default_generator();
/// Restarts the default generator.
void seed(std::uint64_t value);

/// Evenly spread over `[low, high)`.
Tensor uniform(const Shape& shape, double low = 0, double high = 1, DType dtype = DType::Float32,
               Device device = {}, Generator& generator = default_generator());
/// Normally distributed, with this mean and standard deviation.
Tensor normal(const Shape& shape, double mean = 0, double std = 1, DType dtype = DType::Float32,
              Device device = {}, Generator& generator = default_generator());
/// Evenly spread over `[low, high)`.
Tensor integers(const Shape& shape, const Scalar& low, const Scalar& high,
                DType dtype = DType::Int64, Device device = {},
                Generator& generator = default_generator());
/// The numbers below `count` in a random order.
Tensor permutation(std::int64_t count, Device device = {},
                   Generator& generator = default_generator());
/// Bools that are true with the given probabilities.
Tensor bernoulli(const Tensor& probabilities, Generator& generator = default_generator());
/// For each row of `weights`, `count` positions drawn in proportion to them.
Tensor multinomial(const Tensor& weights, std::int64_t count, bool replacement = true,
                   Generator& generator = default_generator());

/// Normal, but only from `low` to `high`, which may be infinite.
Tensor truncated_normal(const Shape& shape, double low, double high, double mean = 0,
                        double std = 1, DType dtype = DType::Float32, Device device = {},
                        Generator& generator = default_generator());

/// The next three make one draw for each parameter, in its dtype, or float32 for integers. Only the
/// first has a gradient. The mean of an exponential draw is the reciprocal of its rate.
Tensor exponential(const Tensor& rates, Generator& generator = default_generator());
/// Gamma distributed, with a scale of one.
Tensor standard_gamma(const Tensor& concentrations, Generator& generator = default_generator());
/// Counts of events that come at these mean rates.
Tensor poisson(const Tensor& rates, Generator& generator = default_generator());

/// `uniform` in each part, and `normal` in each part with the variance shared between the two.
Tensor complex_uniform(const Shape& shape, double low = 0, double high = 1,
                       DType dtype = DType::Complex64, Device device = {},
                       Generator& generator = default_generator());
Tensor complex_normal(const Shape& shape, double mean = 0, double std = 1,
                      DType dtype = DType::Complex64, Device device = {},
                      Generator& generator = default_generator());
/// The exponentials of normal draws with this mean and standard deviation.
Tensor log_normal(const Shape& shape, double mean = 0, double std = 1, DType dtype = DType::Float32,
                  Device device = {}, Generator& generator = default_generator());
/// Cauchy distributed: half of the draws lie within `scale` of the median.
Tensor cauchy(const Shape& shape, double median = 0, double scale = 1, DType dtype = DType::Float32,
              Device device = {}, Generator& generator = default_generator());
/// Counts of the trials up to and with the first success, which has probability `p`.
Tensor geometric(const Shape& shape, double p, DType dtype = DType::Int64, Device device = {},
                 Generator& generator = default_generator());
/// A copy of `x` with the slices along its first axis in a random order.
Tensor shuffle(const Tensor& x, Generator& generator = default_generator());

/// The next samplers take numbers, or tensors on `device`, which broadcast with `shape`. They draw
/// in `dtype`, and a tensor of a wider one widens the result. Bounds, means and scales have
/// gradients. This one is `uniform`, with the bounds in either order, and always gives `dtype`.
Tensor uniform_between(const Shape& shape, const Operand& low, const Operand& high,
                       DType dtype = DType::Float32, Device device = {},
                       Generator& generator = default_generator());
/// `mean + std * z`, where `z` is standard normal, and may be complex.
Tensor normal_around(const Shape& shape, const Operand& mean, const Operand& std,
                     DType dtype = DType::Float32, Device device = {},
                     Generator& generator = default_generator());
/// `mean + scale * z`, where `z` has the density `exp(-abs(z)) / 2`.
Tensor laplace(const Shape& shape, const Operand& mean = 0, const Operand& scale = 1,
               DType dtype = DType::Float32, Device device = {},
               Generator& generator = default_generator());
/// Gamma distributed, with the mean `concentration * scale`.
Tensor gamma(const Shape& shape, const Operand& concentration, const Operand& scale = 1,
             DType dtype = DType::Float32, Device device = {},
             Generator& generator = default_generator());
/// Beta distributed, with the mean `a / (a + b)`.
Tensor beta(const Shape& shape, const Operand& a, const Operand& b, DType dtype = DType::Float32,
            Device device = {}, Generator& generator = default_generator());
/// Counts, which have no gradient, of the failures before `successes` trials of chance `p` succeed.
Tensor negative_binomial(const Shape& shape, const Operand& successes, const Operand& p,
                         DType dtype = DType::Float32, Device device = {},
                         Generator& generator = default_generator());
/// Such counts with this mean, and the variance `mean + dispersion * mean * mean`.
Tensor gamma_poisson(const Shape& shape, const Operand& mean, const Operand& dispersion,
                     DType dtype = DType::Float32, Device device = {},
                     Generator& generator = default_generator());

/// Zeroes each element with probability `p`, and divides the others by `1 - p`. One choice serves
/// for all elements along `shared_axes`.
Tensor dropout(const Tensor& x, double p = 0.5, const Dims& shared_axes = {},
               Generator& generator = default_generator());

struct DensityOptions {
  /// Gives the density's logarithm.
  bool log = false;
  /// The density is zero where no draw can fall. Otherwise its formula applies there too.
  bool bounded = true;
};

/// Densities at `x`, or for counts probabilities. The arguments broadcast, and all have gradients.
/// Parameters that choose no distribution give NaN.
Tensor uniform_density(const Tensor& x, const Operand& low, const Operand& high,
                       DensityOptions options = {});
Tensor normal_density(const Tensor& x, const Operand& mean, const Operand& std,
                      DensityOptions options = {});
Tensor exponential_density(const Tensor& x, const Operand& rate, DensityOptions options = {});
/// `rate` is the reciprocal of the scale.
Tensor gamma_density(const Tensor& x, const Operand& concentration, const Operand& rate,
                     DensityOptions options = {});
Tensor poisson_density(const Tensor& x, const Operand& rate, DensityOptions options = {});
Tensor negative_binomial_density(const Tensor& x, const Operand& successes, const Operand& p,
                                 DensityOptions options = {});
/// `dispersion` must be above zero.
Tensor gamma_poisson_density(const Tensor& x, const Operand& mean, const Operand& dispersion,
                             DensityOptions options = {});
/// One value for each point along the last axis, whose coordinates are taken to sum to one.
Tensor dirichlet_density(const Tensor& x, const Tensor& concentrations,
                         DensityOptions options = {});

}  // namespace ndloom::random
