#pragma once

#include <numbers>

namespace ndloom::kernel {

/// The standard normal density at zero.
inline constexpr double kNormalPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

/// The tanh form's gate is `sigmoid(kGeluLinear * x + kGeluCubic * x^3)`, which unlike
/// `(1 + tanh(u)) / 2` keeps its digits on the left.
inline constexpr double kGeluLinear = 4 * kNormalPeak;
inline constexpr double kGeluCubic = kGeluLinear * 0.044715;

}  // namespace ndloom::kernel
