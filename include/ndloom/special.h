#pragma once

#include <cstdint>
#include <optional>

#include "ndloom/tensor.h"

/// Elementwise functions that are composed of those in `elementwise.h`, and fuse as they do.
namespace ndloom {

/// The inverse of `sigmoid`. With `eps`, `x` is first limited to the range from that to `1 - eps`.
Tensor logit(const Tensor& x, std::optional<double> eps = {});
/// `a * log(b)` and `a * log1p(b)`, but zero where `a` is, unless `b` is NaN.
Tensor xlogy(const Operand& a, const Operand& b);
Tensor xlog1py(const Operand& a, const Operand& b);
/// `sin(pi * x) / (pi * x)`, and one at zero.
Tensor sinc(const Tensor& x);
/// `start + weight * (end - start)`, exact at both ends.
Tensor lerp(const Operand& start, const Operand& end, const Operand& weight);
/// `log2(exp2(a) + exp2(b))` and `a * exp2(exponent)`, without overflow on the way.
Tensor logaddexp2(const Operand& a, const Operand& b);
Tensor ldexp(const Operand& a, const Operand& exponent);
/// `round` to this many digits after the point, or before it if negative. Integers stay exact.
Tensor round_decimals(const Tensor& x, std::int64_t decimals);

/// The next functions are series of tens to hundreds of operations, in float64.
/// `exp(x * x) * erfc(x)`, and the logarithm of the normal distribution function.
Tensor erfcx(const Tensor& x);
Tensor log_ndtr(const Tensor& x);
/// Modified Bessel functions of the first kind. Those with an `e` are scaled by `exp(-abs(x))`.
Tensor i0(const Tensor& x);
Tensor i1(const Tensor& x);
Tensor i0e(const Tensor& x);
Tensor i1e(const Tensor& x);
/// The shares of a gamma distribution of shape `a` below `x`, and above. `a` has no gradient.
Tensor gammainc(const Operand& a, const Operand& x);
Tensor gammaincc(const Operand& a, const Operand& x);
/// Hurwitz's zeta function: the sum of `(q + k)^-s` over `k` from zero on.
Tensor zeta(const Operand& s, const Operand& q);

/// The greatest common divisor and the least common multiple of integers.
Tensor gcd(const Operand& a, const Operand& b);
Tensor lcm(const Operand& a, const Operand& b);

/// `maximum` and `minimum`, but NaN only if both are. A tie gives `a` the whole gradient.
Tensor fmax(const Operand& a, const Operand& b);
Tensor fmin(const Operand& a, const Operand& b);
/// Replaces NaN and the infinities; the latter by default with the dtype's extremes.
Tensor nan_to_num(const Tensor& x, double nan = 0, std::optional<double> posinf = {},
                  std::optional<double> neginf = {});
/// Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself.
Tensor isclose(const Operand& a, const Operand& b, double rtol = 1e-5, double atol = 1e-8,
               bool equal_nan = false);

}  // namespace ndloom
