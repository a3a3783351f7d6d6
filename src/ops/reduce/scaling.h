#pragma once

#include "ndloom/operators.h"
#include "ndloom/reduction.h"

// Keeping sums of float64 values in range. Factors that are powers of two change no digit.
namespace ndloom::ops {

/// Whether float64 holds this dtype's squares, and their sums, with digits to spare.
inline bool is_narrow(DType dtype) { return itemsize(real_dtype(dtype)) < 8; }

/// For each slice, the constant power of two that brings its largest exponent into the range from
/// `lowest` to `highest`. `x` holds float64 or complex128, and the axes are kept.
inline Tensor scale_into(const Tensor& x, const Axes& axes, int lowest, int highest) {
  const Tensor plain = x.detach();
  const Tensor sizes =
      is_complex(x.dtype()) ? maximum(abs(real(plain)), abs(imag(plain))) : abs(plain);
  const Tensor peak = x.size() == 0 ? sum(sizes, axes, true) : max(sizes, axes, true);
  const Tensor exponent = maximum(floor(log2(where(isfinite(peak) & (peak > 0), peak, 1))), -1022);
  return exp2(clamp(exponent, lowest, highest) - exponent);
}

/// Stands for no lower limit.
inline constexpr int kAnyExponent = -1022;

}  // namespace ndloom::ops
