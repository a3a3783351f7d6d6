#pragma once

// The one definition of each elementwise operation. Users define ROW and expand the table:
//
//   ROW(Name, name, arity, accepted kinds, result, summary, GPU(...), GRAD(...))
//
// Accepted kinds: bools and integers become float32 for an operation that takes floats but no
// integers, and anything becomes bool for one that takes only bools.
//
// GPU: expressions in the C that CUDA and OpenCL share, over the arguments `a`, `b` and `c` of
// type `T`. `.integer` and `.complex` replace `.real` for those kinds. `U` is an unsigned type in
// which integers may wrap, `C(x, y)` makes a complex number, and `name$` is a helper from
// gpu/helpers.cpp for this type.
//
// GRAD: for each argument, its gradient given the result's gradient `g`, the arguments `a`, `b`
// and `c` and the result `out`. Only the values named here are saved. Complex gradients are
// conjugated on the way in and out, so a holomorphic function needs only its derivative.

// clang-format off
#define NDLOOM_PUBLIC_OPS(ROW)                                                                    \
  ROW(Add, add, 2, kAnyKind, Same, "The sum a + b.",                                              \
      GPU(.real = "a + b", .integer = "(U)a + (U)b", .complex = "C(a.x + b.x, a.y + b.y)"),       \
      GRAD(g, g))                                                                                 \
  ROW(Subtract, subtract, 2, kNumbers, Same, "The difference a - b.",                             \
      GPU(.real = "a - b", .integer = "(U)a - (U)b", .complex = "C(a.x - b.x, a.y - b.y)"),       \
      GRAD(g, -g))                                                                                \
  ROW(Multiply, multiply, 2, kAnyKind, Same, "The product a * b.",                                \
      GPU(.real = "a * b", .integer = "(U)a * (U)b", .complex = "multiply$(a, b)"),               \
      GRAD(g * b, g * a))                                                                         \
  ROW(Divide, divide, 2, kInexact, Same, "The true quotient a / b.",                              \
      GPU(.real = "a / b", .complex = "divide$(a, b)"),                                           \
      GRAD(g / b, -g * (a / b / b)))                                                              \
  ROW(FloorDivide, floor_divide, 2, kReals, Same, "The quotient a / b, rounded down.",            \
      GPU(.real = "floor_divide$(a, b)"),                                                         \
      GRAD(zeros_like(g), zeros_like(g)))                                                         \
  ROW(TruncDivide, trunc_divide, 2, kReals, Same, "The quotient a / b, rounded toward zero.",     \
      GPU(.real = "trunc(a / b)", .integer = "trunc_divide$(a, b)"),                              \
      GRAD(zeros_like(g), zeros_like(g)))                                                         \
  ROW(Remainder, remainder, 2, kReals, Same, "The remainder of a / b, with the sign of b.",       \
      GPU(.real = "remainder$(a, b)"),                                                            \
      GRAD(g, -g * floor_divide(a, b)))                                                           \
  ROW(Fmod, fmod, 2, kReals, Same, "The remainder of a / b, with the sign of a.",                 \
      GPU(.real = "fmod(a, b)", .integer = "(U)a - (U)trunc_divide$(a, b) * (U)b"),               \
      GRAD(g, -g * round((a - out) / b)))                                                         \
  ROW(RemainderOrZero, remainder_or_zero, 2, kReals, Same, "remainder, but zero where b is.",     \
      GPU(.real = "b == 0 ? 0 : remainder$(a, b)"),                                               \
      GRAD(where(b == 0, 0, g), where(b == 0, 0, -g * floor_divide(a, b))))                       \
  ROW(Pow, pow, 2, kNumbers, Same, "a raised to the power b.",                                    \
      GPU(.real = "pow(a, b)", .integer = "pow$(a, b)", .complex = "pow$(a, b)"),                 \
      GRAD(g * b * pow(a, where((b == 0) & (a == 0), b, b - 1)),                                  \
           g * out * log(where((a == 0) & (real(b) >= 0), 1, a))))                                \
  ROW(Maximum, maximum, 2, kOrdered, Same, "The larger of a and b, or NaN if either is.",         \
      GPU(.real = "a > b || a != a ? a : b"),                                                     \
      GRAD(where(a < b, 0, where(a == b, g * 0.5, g)),                                            \
           where(a > b, 0, where(a == b, g * 0.5, g))))                                           \
  ROW(Minimum, minimum, 2, kOrdered, Same, "The smaller of a and b, or NaN if either is.",        \
      GPU(.real = "a < b || a != a ? a : b"),                                                     \
      GRAD(where(a > b, 0, where(a == b, g * 0.5, g)),                                            \
           where(a < b, 0, where(a == b, g * 0.5, g))))                                           \
  ROW(Clamp, clamp, 3, kOrdered, Same, "a, limited to the range from b to c; NaN if any is.",     \
      GPU(.real = "a != a ? a : b != b ? b : !((a < b ? b : a) <= c) ? c : a < b ? b : a"),       \
      GRAD(where((a >= b) & (a <= c), g, 0), where((a < b) & (b <= c), g, 0),                     \
           where((a > c) | (b > c), g, 0)))                                                       \
  ROW(CopySign, copysign, 2, kFloats, Same, "The magnitude of a with the sign of b.",             \
      GPU(.real = "copysign(a, b)"), GRAD(g * sign(a) * copysign(1, b), zeros_like(g)))           \
  ROW(NextAfter, nextafter, 2, kFloats, Same, "The next number after a toward b.",                \
      GPU(.real = "nextafter(a, b)"), GRAD(g, zeros_like(g)))                                     \
  ROW(Hypot, hypot, 2, kFloats, Same, "sqrt(a * a + b * b), without overflow on the way.",        \
      GPU(.real = "hypot(a, b)"),                                                                 \
      GRAD(g * (a / where(out == 0, 1, out)), g * (b / where(out == 0, 1, out))))                 \
  ROW(Atan2, atan2, 2, kFloats, Same, "The angle of the point (b, a), from -pi to pi.",           \
      GPU(.real = "atan2(a, b)"),                                                                 \
      GRAD(g * (b / hypot(a, b) / hypot(a, b)), -g * (a / hypot(a, b) / hypot(a, b))))            \
  ROW(LogAddExp, logaddexp, 2, kFloats, Same, "log(exp(a) + exp(b)), without overflow.",          \
      GPU(.real = "a == b ? a + (T)LN2 : (a > b ? a : b) + log1p(exp(-fabs(a - b)))"),            \
      GRAD(g * sigmoid(where((a == b) & isinf(a), 0, a - b)),                                     \
           g * sigmoid(where((a == b) & isinf(a), 0, b - a))))                                    \
  ROW(Equal, equal, 2, kAnyKind, Bool, "Whether a == b.",                                         \
      GPU(.real = "a == b", .complex = "a.x == b.x && a.y == b.y"), GRAD())                       \
  ROW(NotEqual, not_equal, 2, kAnyKind, Bool, "Whether a != b.",                                  \
      GPU(.real = "a != b", .complex = "a.x != b.x || a.y != b.y"), GRAD())                       \
  ROW(Less, less, 2, kOrdered, Bool, "Whether a < b.", GPU(.real = "a < b"), GRAD())              \
  ROW(LessEqual, less_equal, 2, kOrdered, Bool, "Whether a <= b.", GPU(.real = "a <= b"), GRAD()) \
  ROW(Greater, greater, 2, kOrdered, Bool, "Whether a > b.", GPU(.real = "a > b"), GRAD())        \
  ROW(GreaterEqual, greater_equal, 2, kOrdered, Bool, "Whether a >= b.",                          \
      GPU(.real = "a >= b"), GRAD())                                                              \
  ROW(LogicalAnd, logical_and, 2, kBools, Same, "Whether both a and b are not zero.",             \
      GPU(.real = "a & b"), GRAD())                                                               \
  ROW(LogicalOr, logical_or, 2, kBools, Same, "Whether a or b is not zero.",                      \
      GPU(.real = "a | b"), GRAD())                                                               \
  ROW(LogicalXor, logical_xor, 2, kBools, Same, "Whether exactly one of a and b is not zero.",    \
      GPU(.real = "a ^ b"), GRAD())                                                               \
  ROW(LogicalNot, logical_not, 1, kBools, Same, "Whether x is zero.", GPU(.real = "!a"), GRAD())  \
  ROW(BitwiseAnd, bitwise_and, 2, kExact, Same, "The bits set in both a and b.",                  \
      GPU(.real = "a & b"), GRAD())                                                               \
  ROW(BitwiseOr, bitwise_or, 2, kExact, Same, "The bits set in a or b.",                          \
      GPU(.real = "a | b"), GRAD())                                                               \
  ROW(BitwiseXor, bitwise_xor, 2, kExact, Same, "The bits set in exactly one of a and b.",        \
      GPU(.real = "a ^ b"), GRAD())                                                               \
  ROW(LeftShift, bitwise_left_shift, 2, kIntegers, Same, "a shifted left by b bits.",             \
      GPU(.real = "(u64)b < 8 * sizeof(T) ? (U)a << b : 0"), GRAD())                              \
  ROW(RightShift, bitwise_right_shift, 2, kIntegers, Same, "a shifted right by b bits.",          \
      GPU(.real = "(u64)b < 8 * sizeof(T) ? a >> b : a < 0 ? -1 : 0"), GRAD())                    \
  ROW(BitwiseInvert, bitwise_invert, 1, kExact, Same, "x with every bit flipped.",                \
      GPU(.real = "IS_BOOL ? !a : ~a"), GRAD())                                                   \
  ROW(Positive, positive, 1, kAnyKind, Same, "A copy of x.", GPU(.real = "a"), GRAD(g))           \
  ROW(Negative, negative, 1, kNumbers, Same, "The negation -x.",                                  \
      GPU(.real = "-a", .integer = "0 - (U)a", .complex = "C(-a.x, -a.y)"), GRAD(-g))             \
  ROW(Abs, abs, 1, kAnyKind, Real, "The magnitude of x.",                                         \
      GPU(.real = "fabs(a)", .integer = "a > 0 ? (U)a : 0 - (U)a", .complex = "hypot(a.x, a.y)"), \
      GRAD(g * conj(sign(a))))                                                                    \
  ROW(Sign, sign, 1, kNumbers, Same, "x divided by its magnitude, or zero for zero.",             \
      GPU(.real = "a != a ? a : (T)((a > 0) - (a < 0))", .complex = "sign$(a)"),                  \
      GRAD(sign_gradient(g, a)))                                                                  \
  ROW(Square, square, 1, kNumbers, Same, "The product x * x.",                                    \
      GPU(.real = "a * a", .integer = "(U)a * (U)a", .complex = "multiply$(a, a)"),               \
      GRAD(g * (a + a)))                                                                          \
  ROW(Floor, floor, 1, kOrdered, Same, "x rounded down.",                                         \
      GPU(.real = "floor(a)", .integer = "a"), GRAD(zeros_like(g)))                               \
  ROW(Ceil, ceil, 1, kOrdered, Same, "x rounded up.",                                             \
      GPU(.real = "ceil(a)", .integer = "a"), GRAD(zeros_like(g)))                                \
  ROW(Trunc, trunc, 1, kOrdered, Same, "x rounded toward zero.",                                  \
      GPU(.real = "trunc(a)", .integer = "a"), GRAD(zeros_like(g)))                               \
  ROW(Round, round, 1, kAnyKind, Same, "x rounded to the nearest integer, halves to even.",       \
      GPU(.real = "rint(a)", .integer = "a", .complex = "C(rint(a.x), rint(a.y))"),               \
      GRAD(zeros_like(g)))                                                                        \
  ROW(RoundHalfAway, round_half_away, 1, kOrdered, Same, "x rounded, halves away from zero.",     \
      GPU(.real = "round(a)", .integer = "a"), GRAD(zeros_like(g)))                               \
  ROW(RoundHalfDown, round_half_down, 1, kOrdered, Same, "x rounded, halves downward.",           \
      GPU(.real = "rint(a) - a == (T)0.5 ? rint(a) - 1 : rint(a)", .integer = "a"),               \
      GRAD(zeros_like(g)))                                                                        \
  ROW(Frac, frac, 1, kReals, Same, "The fractional part x - trunc(x).",                           \
      GPU(.real = "a - trunc(a)", .integer = "0"), GRAD(g))                                       \
  ROW(Relu, relu, 1, kReals, Same, "x, or zero in place of a negative x.",                        \
      GPU(.real = "a <= 0 ? 0 : a"), GRAD(where(out > 0, g, 0)))                                  \
  ROW(SignBit, signbit, 1, kOrdered, Bool, "Whether the sign bit of x is set.",                   \
      GPU(.real = "signbit(a)", .integer = "a < 0"), GRAD())                                      \
  ROW(Conj, conj, 1, kAnyKind, Same, "The complex conjugate of x.",                               \
      GPU(.real = "a", .complex = "C(a.x, -a.y)"), GRAD(conj(g)))                                 \
  ROW(Real, real, 1, kAnyKind, Real, "The real part of x.",                                       \
      GPU(.real = "a", .complex = "a.x"), GRAD(g))                                                \
  ROW(Imag, imag, 1, kAnyKind, Real, "The imaginary part of x.",                                  \
      GPU(.real = "0", .complex = "a.y"), GRAD(g * kMinusI))                                      \
  ROW(IsNan, isnan, 1, kAnyKind, Bool, "Whether x, or either part of it, is NaN.",                \
      GPU(.real = "a != a", .complex = "a.x != a.x || a.y != a.y"), GRAD())                       \
  ROW(IsInf, isinf, 1, kAnyKind, Bool, "Whether x, or either part of it, is infinite.",           \
      GPU(.real = "isinf(a)", .integer = "0", .complex = "isinf(a.x) || isinf(a.y)"), GRAD())     \
  ROW(IsFinite, isfinite, 1, kAnyKind, Bool, "Whether x is neither infinite nor NaN.",            \
      GPU(.real = "isfinite(a)", .integer = "1", .complex = "isfinite(a.x) && isfinite(a.y)"),    \
      GRAD())                                                                                     \
  ROW(Sqrt, sqrt, 1, kInexact, Same, "The square root of x.",                                     \
      GPU(.real = "sqrt(a)", .complex = "sqrt$(a)"), GRAD(g / (out + out)))                       \
  ROW(Exp, exp, 1, kInexact, Same, "e raised to the power x.",                                    \
      GPU(.real = "exp(a)", .complex = "exp$(a)"), GRAD(g * out))                                 \
  ROW(Log, log, 1, kInexact, Same, "The natural logarithm of x.",                                 \
      GPU(.real = "log(a)", .complex = "log$(a)"), GRAD(g / a))                                   \
  ROW(Sin, sin, 1, kInexact, Same, "The sine of x radians.",                                      \
      GPU(.real = "sin(a)", .complex = "sin$(a)"), GRAD(g * cos(a)))                              \
  ROW(Cos, cos, 1, kInexact, Same, "The cosine of x radians.",                                    \
      GPU(.real = "cos(a)", .complex = "cos$(a)"), GRAD(-g * sin(a)))                             \
  ROW(Tanh, tanh, 1, kInexact, Same, "The hyperbolic tangent of x.",                              \
      GPU(.real = "tanh(a)", .complex = "tanh$(a)"), GRAD(g * (1 - square(out))))                 \
  ROW(Reciprocal, reciprocal, 1, kInexact, Same, "The quotient 1 / x.",                           \
      GPU(.real = "1 / a", .complex = "divide$(C(1, 0), a)"), GRAD(-g * square(out)))             \
  ROW(Rsqrt, rsqrt, 1, kInexact, Same, "The quotient 1 / sqrt(x).",                               \
      GPU(.real = "1 / sqrt(a)", .complex = "divide$(C(1, 0), sqrt$(a))"),                        \
      GRAD(-0.5 * g * out / a))                                                                   \
  ROW(Expm1, expm1, 1, kInexact, Same, "exp(x) - 1, accurate near zero.",                         \
      GPU(.real = "expm1(a)", .complex = "expm1$(a)"), GRAD(g * exp(a)))                          \
  ROW(Log1p, log1p, 1, kInexact, Same, "log(1 + x), accurate near zero.",                         \
      GPU(.real = "log1p(a)", .complex = "log1p$(a)"), GRAD(g / (1 + a)))                         \
  ROW(Log2, log2, 1, kInexact, Same, "The base-2 logarithm of x.",                                \
      GPU(.real = "log2(a)", .complex = "log2$(a)"), GRAD(g / (a * std::numbers::ln2)))           \
  ROW(Log10, log10, 1, kInexact, Same, "The base-10 logarithm of x.",                             \
      GPU(.real = "log10(a)", .complex = "log10$(a)"), GRAD(g / (a * std::numbers::ln10)))        \
  ROW(Tan, tan, 1, kInexact, Same, "The tangent of x radians.",                                   \
      GPU(.real = "tan(a)", .complex = "tan$(a)"), GRAD(g * (1 + square(out))))                   \
  ROW(Asin, asin, 1, kInexact, Same, "The inverse sine of x.",                                    \
      GPU(.real = "asin(a)", .complex = "asin$(a)"), GRAD(g * rsqrt((1 - a) * (1 + a))))          \
  ROW(Acos, acos, 1, kInexact, Same, "The inverse cosine of x.",                                  \
      GPU(.real = "acos(a)", .complex = "acos$(a)"), GRAD(-g * rsqrt((1 - a) * (1 + a))))         \
  ROW(Atan, atan, 1, kInexact, Same, "The inverse tangent of x.",                                 \
      GPU(.real = "atan(a)", .complex = "atan$(a)"), GRAD(g / (1 + square(a))))                   \
  ROW(Sinh, sinh, 1, kInexact, Same, "The hyperbolic sine of x.",                                 \
      GPU(.real = "sinh(a)", .complex = "sinh$(a)"), GRAD(g * cosh(a)))                           \
  ROW(Cosh, cosh, 1, kInexact, Same, "The hyperbolic cosine of x.",                               \
      GPU(.real = "cosh(a)", .complex = "cosh$(a)"), GRAD(g * sinh(a)))                           \
  ROW(Asinh, asinh, 1, kInexact, Same, "The inverse hyperbolic sine of x.",                       \
      GPU(.real = "asinh(a)", .complex = "asinh$(a)"), GRAD(g / cosh(out)))                       \
  ROW(Acosh, acosh, 1, kInexact, Same, "The inverse hyperbolic cosine of x.",                     \
      GPU(.real = "acosh(a)", .complex = "acosh$(a)"), GRAD(g * rsqrt(a - 1) * rsqrt(a + 1)))     \
  ROW(Atanh, atanh, 1, kInexact, Same, "The inverse hyperbolic tangent of x.",                    \
      GPU(.real = "atanh(a)", .complex = "atanh$(a)"), GRAD(g / ((1 - a) * (1 + a))))             \
  ROW(Erf, erf, 1, kFloats, Same, "The error function of x.",                                     \
      GPU(.real = "erf(a)"), GRAD(g * (2 * std::numbers::inv_sqrtpi) * exp(-square(a))))          \
  ROW(Erfc, erfc, 1, kFloats, Same, "1 - erf(x), accurate where that is small.",                  \
      GPU(.real = "erfc(a)"), GRAD(g * (-2 * std::numbers::inv_sqrtpi) * exp(-square(a))))        \
  ROW(ErfInv, erfinv, 1, kFloats, Same, "The inverse of erf.",                                    \
      GPU(.real = "inverse_erf(a)"),                                                              \
      GRAD(g * (0.5 / std::numbers::inv_sqrtpi) * exp(square(out))))                              \
  ROW(ErfcInv, erfcinv, 1, kFloats, Same, "The inverse of erfc.",                                 \
      GPU(.real = "inverse_erfc(a)"),                                                             \
      GRAD(g * (-0.5 / std::numbers::inv_sqrtpi) * exp(square(out))))                             \
  ROW(Gamma, gamma, 1, kFloats, Same, "The gamma function, which is (x - 1)! at whole numbers.",  \
      GPU(.real = "tgamma((f64)a)"), GRAD(g * out * digamma(a)))                                  \
  ROW(LGamma, lgamma, 1, kFloats, Same, "log(abs(gamma(x))), without overflow on the way.",       \
      GPU(.real = "lgamma((f64)a)"), GRAD(g * digamma(a)))                                        \
  ROW(Digamma, digamma, 1, kFloats, Same, "The derivative of lgamma.",                            \
      GPU(.real = "digamma_derivative(0, a)"), GRAD(g * polygamma(1, a)))                         \
  ROW(Polygamma, polygamma, 2, kFloats, Same,                                                     \
      "The a-th derivative of digamma at b; NaN unless a is a whole number from 0 to 170.",       \
      GPU(.real = "digamma_derivative(a, b)"), GRAD(zeros_like(g), g * polygamma(a + 1, b)))      \
  ROW(Cbrt, cbrt, 1, kFloats, Same, "The real cube root of x.",                                   \
      GPU(.real = "cbrt(a)"), GRAD(g / (3 * square(out))))                                        \
  ROW(Exp2, exp2, 1, kInexact, Same, "2 raised to the power x.",                                  \
      GPU(.real = "exp2(a)", .complex = "wide_exp$(a.x * LN2, a.y * LN2)"),                       \
      GRAD(g * out * std::numbers::ln2))                                                          \
  ROW(Sigmoid, sigmoid, 1, kFloats, Same, "The logistic function 1 / (1 + exp(-x)).",             \
      GPU(.real = "(a < 0 ? exp(a) : 1) / (1 + exp(-fabs(a)))"), GRAD(g * out * (1 - out)))       \
  ROW(Where, where, 3, kAnyKind, Same, "a where condition is not zero, else b.",                  \
      GPU(.real = "a ? b : c"), GRAD(Tensor(), where(a, g, 0), where(a, 0, g)))

// These have no function of their own: the activations call them. A gradient row multiplies `a` by
// the slope at `b`.
#define NDLOOM_ACTIVATION_OPS(ROW)                                                                \
  ROW(Gelu, gelu, 1, kFloats, Same, "x times the normal distribution function.",                  \
      GPU(.real = "fmax(a, (T)-1e4) * (erfc(a * (T)-0.7071067811865476) / 2)"),                   \
      GRAD(times_slope(Op::GeluGradient, g, a)))                                                  \
  ROW(GeluGradient, gelu_gradient, 2, kFloats, Same, "a times the slope of gelu at b.",           \
      GPU(.real = "a * (erfc(b * (T)-0.7071067811865476) / 2 + "                                  \
                  "(fabs(b) > 40 ? 0 : b * exp(b * b / -2) * (T)0.3989422804014327))"),           \
      GRAD(times_slope(Op::GeluGradient, g, b), g * a * gelu_curvature(b)))                       \
  ROW(TanhGelu, tanh_gelu, 1, kFloats, Same, "The approximation of gelu by tanh.",                \
      GPU(.real = "fmax(a, (T)-1e4) / (1 + exp(-" NDLOOM_GELU_LOGIT("a") "))"),                   \
      GRAD(times_slope(Op::TanhGeluGradient, g, a)))                                              \
  ROW(TanhGeluGradient, tanh_gelu_gradient, 2, kFloats, Same, "a times its slope at b.",          \
      GPU(.real = "a * (1 / (1 + exp(-" NDLOOM_GELU_LOGIT("b") ")) + (fabs(b) > 40 ? 0 : "        \
                  "b * ((T)1.5957691216057308 + (T)0.21406444881780073 * b * b) / "               \
                  "(2 + 2 * cosh(" NDLOOM_GELU_LOGIT("b") "))))"),                                \
      GRAD(times_slope(Op::TanhGeluGradient, g, b), g * a * tanh_gelu_curvature(b)))              \
  ROW(Silu, silu, 1, kFloats, Same, "x * sigmoid(x).",                                            \
      GPU(.real = "fmax(a, (T)-1e4) * (a < 0 ? exp(a) : 1) / (1 + exp(-fabs(a)))"),               \
      GRAD(times_slope(Op::SiluGradient, g, a)))                                                  \
  ROW(SiluGradient, silu_gradient, 2, kFloats, Same, "a times the slope of silu at b.",           \
      GPU(.real = "a * (1 / (1 + exp(-b)) + (isinf(b) ? 0 : b / (2 + 2 * cosh(b))))"),            \
      GRAD(times_slope(Op::SiluGradient, g, b), g * a * silu_curvature(b)))
#define NDLOOM_GELU_LOGIT(x) x " * ((T)1.5957691216057308 + (T)0.07135481627260025 * " x " * " x ")"
// clang-format on

#define NDLOOM_ELEMENTWISE_OPS(ROW) NDLOOM_PUBLIC_OPS(ROW) NDLOOM_ACTIVATION_OPS(ROW)
