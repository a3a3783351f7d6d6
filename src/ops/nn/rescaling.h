#pragma once

#include <string_view>

#include "ndloom/tensor.h"

// What keeps the norms within the range of their dtype.
namespace ndloom::ops {

/// For each slice over `axes`, a power of two that brings its largest magnitude, or `least` if that
/// is more, so near one that sums of squares fit. Multiplying by it loses no digit that counts. `x`
/// has 32 or 64 bits to a part.
Tensor unit_scales(const Tensor& x, const Axes& axes, double least);

/// `hypot(norms, scales * padding)`, except that a negative `padding` takes its square away.
Tensor padded_norms(const Tensor& norms, const Tensor& scales, double padding);

/// Throws if `value` is NaN.
void require_number(double value, std::string_view role, std::string_view operation);
/// Throws if `value` is negative or NaN. `role` names it in the message.
void require_not_negative(double value, std::string_view role, std::string_view operation);

}  // namespace ndloom::ops
