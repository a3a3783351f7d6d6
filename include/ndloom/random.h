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

 private:
  std::mutex mutex_;
  std::optional<std::uint64_t> seed_;
  std::uint64_t counter_ = 0;
};

Generator& default_generator();
/// Restarts the default generator.
void seed(std::uint64_t value);

/// Evenly spread over `[low, high)`.
Tensor uniform(const Shape& shape, double low = 0, double high = 1, DType dtype = DType::Float32,
               Device device = {}, Generator& generator = default_generator());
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

}  // namespace ndloom::random
