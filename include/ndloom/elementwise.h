#pragma once

#include <optional>

#include "ndloom/tensor.h"

/// Elementwise functions. Arguments broadcast and promote as the array API standard says. Each
/// has a second form that writes into `out`, which may be one of the inputs, and returns it.
namespace ndloom {

#define NDLOOM_UNARY(name)         \
  Tensor name(const Tensor& x);    \
  inline Tensor name(Tensor&& x) { \
    detail::expire(x);             \
    return name(x);                \
  }                                \
  Tensor name(const Tensor& x, const Tensor& out)
#define NDLOOM_BINARY(name)                        \
  Tensor name(const Operand& a, const Operand& b); \
  Tensor name(const Operand& a, const Operand& b, const Tensor& out)

NDLOOM_BINARY(add);
NDLOOM_BINARY(subtract);
NDLOOM_BINARY(multiply);
/// True division: integers give float32.
NDLOOM_BINARY(divide);
/// Rounds down. For integers, this and the next three throw if a divisor is zero.
NDLOOM_BINARY(floor_divide);
/// Rounds toward zero.
NDLOOM_BINARY(trunc_divide);
/// Has the divisor's sign.
NDLOOM_BINARY(remainder);
/// Has the dividend's sign.
NDLOOM_BINARY(fmod);
/// Has the divisor's sign, and is zero where that is zero.
NDLOOM_BINARY(remainder_or_zero);
/// For integers, throws if an exponent is negative.
NDLOOM_BINARY(pow);
/// NaN if either argument is, as is `minimum`.
NDLOOM_BINARY(maximum);
NDLOOM_BINARY(minimum);

/// Comparisons give bools. NaN equals nothing.
NDLOOM_BINARY(equal);
NDLOOM_BINARY(not_equal);
NDLOOM_BINARY(less);
NDLOOM_BINARY(less_equal);
NDLOOM_BINARY(greater);
NDLOOM_BINARY(greater_equal);

/// The logical ones take any number but zero as true. The bitwise ones take integers and bools.
NDLOOM_BINARY(logical_and);
NDLOOM_BINARY(logical_or);
NDLOOM_BINARY(logical_xor);
NDLOOM_UNARY(logical_not);
NDLOOM_BINARY(bitwise_and);
NDLOOM_BINARY(bitwise_or);
NDLOOM_BINARY(bitwise_xor);
NDLOOM_UNARY(bitwise_invert);
/// A count that is negative, or no less than the width, shifts every bit out.
NDLOOM_BINARY(bitwise_left_shift);
NDLOOM_BINARY(bitwise_right_shift);

/// A copy of `x`.
NDLOOM_UNARY(positive);
NDLOOM_UNARY(negative);
NDLOOM_UNARY(abs);
NDLOOM_UNARY(sign);
NDLOOM_UNARY(square);
NDLOOM_UNARY(floor);
NDLOOM_UNARY(ceil);
NDLOOM_UNARY(trunc);
/// Halves go to the even neighbour.
NDLOOM_UNARY(round);
NDLOOM_UNARY(round_half_away);
NDLOOM_UNARY(round_half_down);
/// `x - trunc(x)`.
NDLOOM_UNARY(frac);
NDLOOM_UNARY(relu);
NDLOOM_UNARY(signbit);
NDLOOM_UNARY(conj);
NDLOOM_UNARY(real);
NDLOOM_UNARY(imag);
NDLOOM_UNARY(isnan);
NDLOOM_UNARY(isinf);
NDLOOM_UNARY(isfinite);

/// These give float32 for integers.
NDLOOM_UNARY(sqrt);
NDLOOM_UNARY(exp);
NDLOOM_UNARY(log);
NDLOOM_UNARY(sin);
NDLOOM_UNARY(cos);
NDLOOM_UNARY(tanh);
NDLOOM_UNARY(reciprocal);
NDLOOM_UNARY(rsqrt);
NDLOOM_UNARY(expm1);
NDLOOM_UNARY(log1p);
NDLOOM_UNARY(log2);
NDLOOM_UNARY(log10);
NDLOOM_UNARY(tan);
NDLOOM_UNARY(asin);
NDLOOM_UNARY(acos);
NDLOOM_UNARY(atan);
NDLOOM_UNARY(sinh);
NDLOOM_UNARY(cosh);
NDLOOM_UNARY(asinh);
NDLOOM_UNARY(acosh);
NDLOOM_UNARY(atanh);
NDLOOM_UNARY(cbrt);
NDLOOM_UNARY(exp2);
NDLOOM_UNARY(erf);
NDLOOM_UNARY(erfc);
NDLOOM_UNARY(erfinv);
NDLOOM_UNARY(erfcinv);
NDLOOM_UNARY(gamma);
NDLOOM_UNARY(lgamma);
NDLOOM_UNARY(digamma);
/// The `a`-th derivative of `digamma` at `b`; NaN unless `a` is a whole number from 0 to 170.
NDLOOM_BINARY(polygamma);
NDLOOM_UNARY(sigmoid);
NDLOOM_BINARY(atan2);
NDLOOM_BINARY(hypot);
NDLOOM_BINARY(logaddexp);
NDLOOM_BINARY(copysign);
/// Not defined for the half types.
NDLOOM_BINARY(nextafter);

#undef NDLOOM_UNARY
#undef NDLOOM_BINARY

/// `a` where `condition` is not zero, else `b`.
Tensor where(const Operand& condition, const Operand& a, const Operand& b);
Tensor where(const Operand& condition, const Operand& a, const Operand& b, const Tensor& out);

/// `a` limited to the range from `b` to `c`; `c` if that is below `b`, and NaN if any is.
Tensor clamp(const Operand& a, const Operand& b, const Operand& c);
Tensor clamp(const Operand& a, const Operand& b, const Operand& c, const Tensor& out);
/// `clamp` with optional bounds, in the dtype of `x`.
Tensor clip(const Tensor& x, const std::optional<Operand>& min, const std::optional<Operand>& max);

}  // namespace ndloom
