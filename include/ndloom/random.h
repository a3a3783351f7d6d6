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

/// Zeroes each element with probability `p`, and divides the others by `1 - p`. One choice serves
/// for all elements along `shared_axes`.
Tensor dropout(const Tensor& x, double p = 0.5, const Dims& shared_axes = {},
               Generator& generator = default_generator());

}  // namespace ndloom::random
