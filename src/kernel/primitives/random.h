#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/geometry.h"
#include "kernel/primitive.h"

namespace ndloom::kernel {

enum class Distribution : std::uint8_t { Uniform, Normal, Integer };

/// Fills a row-major output with `min(draw * scale + shift, limit)`. Philox4x32-10 under the key
/// `seed` turns each counter from `counter` on into four float32 draws or two float64 ones. An
/// integer draw is a uint64 that takes a whole counter, and is below `range`, or has any 64 bits if
/// that is zero.
struct Random {
  static constexpr std::string_view kName = "random";

  Distribution distribution;
  std::uint64_t seed;
  std::uint64_t counter;
  double scale;
  double shift;
  double limit;
  std::uint64_t range;

  std::int64_t counters(const Array& out) const {
    return distribution == Distribution::Integer ? out.size
                                                 : ceil_div(out.size * itemsize(out.dtype), 16);
  }

  static std::int64_t work(const Operands& operands) { return 8 * operands.output().size; }
  Summary summary(const Operands& operands) const {
    constexpr std::array kNames{"uniform", "normal", "integers"};
    return summarise_whole(kNames[static_cast<std::size_t>(distribution)], operands,
                           {operands.output().size});
  }
};

}  // namespace ndloom::kernel
