#pragma once

#include "ndloom/tensor.h"

/// Elementwise functions. Arguments broadcast and promote as the array API standard says. Each
/// has a second form that writes into `out`, which may be one of the inputs, and returns it.
namespace ndloom {

#define NDLOOM_UNARY(name)      \
  Tensor name(const Tensor& x); \
  Tensor name(const Tensor& x, const Tensor& out)
#define NDLOOM_BINARY(name)                        \
  Tensor name(const Operand& a, const Operand& b); \
  Tensor name(const Operand& a, const Operand& b, const Tensor& out)

NDLOOM_BINARY(add);
NDLOOM_BINARY(subtract);
NDLOOM_BINARY(multiply);
/// True division: integers give float32.
NDLOOM_BINARY(divide);
/// Rounds down. For integers, this and the next two throw if a divisor is zero.
NDLOOM_BINARY(floor_divide);
/// Rounds toward zero.
NDLOOM_BINARY(trunc_divide);
/// Has the divisor's sign.
NDLOOM_BINARY(remainder);
/// For integers, throws if an exponent is negative.
NDLOOM_BINARY(pow);
/// NaN if either argument is, as is `minimum`.
NDLOOM_BINARY(maximum);
NDLOOM_BINARY(minimum);

NDLOOM_BINARY(equal);
NDLOOM_BINARY(not_equal);
NDLOOM_BINARY(less);
NDLOOM_BINARY(less_equal);
NDLOOM_BINARY(greater);
NDLOOM_BINARY(greater_equal);

NDLOOM_BINARY(logical_and);
NDLOOM_BINARY(logical_or);
NDLOOM_BINARY(logical_xor);
NDLOOM_UNARY(logical_not);
NDLOOM_BINARY(bitwise_and);
NDLOOM_BINARY(bitwise_or);
NDLOOM_BINARY(bitwise_xor);
NDLOOM_UNARY(bitwise_invert);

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

#undef NDLOOM_UNARY
#undef NDLOOM_BINARY

/// `a` where `condition` is not zero, else `b`.
Tensor where(const Operand& condition, const Operand& a, const Operand& b);
Tensor where(const Operand& condition, const Operand& a, const Operand& b, const Tensor& out);

}  // namespace ndloom
