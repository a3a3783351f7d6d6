#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernel/primitive.h"

namespace ndloom::kernel {

/// What remains of a length once its prime factors up to `largest` are divided out.
constexpr std::int64_t rough_part(std::int64_t length, std::int64_t largest) {
  length >>= std::countr_zero(static_cast<std::uint64_t>(length));
  for (std::int64_t factor = 3; factor <= largest && length > 1; factor += 2) {
    while (length % factor == 0) length /= factor;
  }
  return length;
}

/// Discrete Fourier transforms of one length along an axis, times `scale`. The input and the output
/// are row-major, of one precision, and apart. If one is real, which is the input unless `inverse`,
/// the length is even and the other holds the `length / 2 + 1` lowest frequencies. The axis is the
/// last, unless both are complex and `runs_across` holds.
struct Fft {
  static constexpr std::string_view kName = "fft";
  /// A length with a larger prime factor becomes a convolution.
  static constexpr std::int64_t kLargestRadix = 61;

  std::size_t axis;
  std::int64_t length;
  bool inverse;
  double scale;

  /// Whether `lines` that lie side by side in memory can be transformed where they are.
  static constexpr bool runs_across(std::int64_t length, std::int64_t lines) {
    return length <= 4096 && lines >= 8 && rough_part(length, kLargestRadix) == 1;
  }

  std::int64_t work(const Operands& operands) const {
    const auto steps = static_cast<std::int64_t>(std::bit_width(static_cast<std::size_t>(length)));
    return operands.output().size * (steps / 4 + 1);
  }
  Summary summary(const Operands& operands) const {
    return summarise_whole(inverse ? "ifft" : "fft", operands,
                           {operands.output().size / operands.output().shape[axis], length});
  }
};

}  // namespace ndloom::kernel
