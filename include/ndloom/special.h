#pragma once

#include <cstdint>
#include <optional>
#include <vector>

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

struct MantissaAndExponent {
  Tensor mantissa;
  Tensor exponent;
};
/// Undoes `ldexp`: magnitudes from a half up to but without one, and int32 powers of two. Zero,
/// NaN and the infinities are their own mantissas.
MantissaAndExponent frexp(const Tensor& x);
/// Degrees as radians, and radians as degrees.
Tensor deg2rad(const Tensor& x);
Tensor rad2deg(const Tensor& x);
/// `1 / cbrt(x)`.
Tensor rcbrt(const Tensor& x);
/// Zero below zero, one above it, `at_zero` at it, and NaN for NaN. `x` has no gradient.
Tensor heaviside(const Operand& x, const Operand& at_zero);
/// `a / b`, but zero where `a` is.
Tensor xdivy(const Operand& a, const Operand& b);
/// `a / b` and `a * b`, but zero where `b` is. Integers stay integers, and round toward zero.
Tensor divide_no_nan(const Operand& a, const Operand& b);
Tensor multiply_no_nan(const Operand& a, const Operand& b);
/// The sum of one or more tensors of one shape, from first to last.
Tensor add_n(const std::vector<Tensor>& terms);

/// Complex numbers with the given parts, or magnitudes and angles. Half types give complex64.
Tensor make_complex(const Operand& real, const Operand& imag);
Tensor polar(const Operand& magnitude, const Operand& angle);
/// The angle in the complex plane, from -pi to pi. That of a real number follows its sign bit.
Tensor angle(const Tensor& x);

/// `-x * log(x)`: zero at zero, and minus infinity below it.
Tensor entr(const Tensor& x);
/// The normal distribution function, and its inverse.
Tensor ndtr(const Tensor& x);
Tensor ndtri(const Tensor& x);
/// The logarithm of the multivariate gamma function of dimension `p`.
Tensor mvlgamma(const Tensor& x, std::int64_t p);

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
/// Whether `isclose` holds everywhere.
bool allclose(const Operand& a, const Operand& b, double rtol = 1e-5, double atol = 1e-8,
              bool equal_nan = false);
/// Whether the shapes and all elements are equal.
bool array_equal(const Tensor& a, const Tensor& b, bool equal_nan = false);

}  // namespace ndloom
