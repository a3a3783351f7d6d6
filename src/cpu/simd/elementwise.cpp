// One struct for each row of the operation table, here or in a header that this includes. `of`
// works on elements; for float and double, `of_vectors` replaces it if there is one. Bools arrive
// as bytes that are 0 or 1.

#include <cmath>
#include <complex>
#include <concepts>
#include <limits>

#include "core/element.h"
#include "cpu/complex_math.h"
#include "cpu/kernels.h"
#include "cpu/special_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/elementwise.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/error_functions-inl.h"
#include "cpu/simd/gates-inl.h"
#include "cpu/simd/loops-inl.h"
#include "cpu/simd/transcendental-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

/// Integers compute in an unsigned type, where overflow wraps instead of being undefined.
template <class T>
HWY_INLINE auto wrapping(T x) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  } else {
    return x;
  }
}

/// A function that is one expression over `a`, or over `a` and `b`, for every dtype.
#undef NDLOOM_UNARY
#define NDLOOM_UNARY(Name, ...)      \
  struct Name {                      \
    template <class T>               \
    static HWY_INLINE auto of(T a) { \
      return __VA_ARGS__;            \
    }                                \
  }
#undef NDLOOM_BINARY
#define NDLOOM_BINARY(Name, ...)          \
  struct Name {                           \
    template <class T>                    \
    static HWY_INLINE auto of(T a, T b) { \
      return __VA_ARGS__;                 \
    }                                     \
  }

NDLOOM_BINARY(Add, wrapping(a) + wrapping(b));
NDLOOM_BINARY(Subtract, wrapping(a) - wrapping(b));
NDLOOM_BINARY(Maximum, (a > b) | (a != a) ? a : b);
NDLOOM_BINARY(Minimum, (a < b) | (a != a) ? a : b);
NDLOOM_BINARY(Equal, a == b);
NDLOOM_BINARY(NotEqual, a != b);
NDLOOM_BINARY(Less, a < b);
NDLOOM_BINARY(LessEqual, a <= b);
NDLOOM_BINARY(Greater, a > b);
NDLOOM_BINARY(GreaterEqual, a >= b);
NDLOOM_BINARY(BitwiseAnd, a& b);
NDLOOM_BINARY(BitwiseOr, a | b);
NDLOOM_BINARY(BitwiseXor, a ^ b);
NDLOOM_UNARY(BitwiseInvert, ~a);
NDLOOM_UNARY(LogicalNot, a == 0);
NDLOOM_UNARY(Positive, a);
NDLOOM_UNARY(Negative, -wrapping(a));
NDLOOM_UNARY(IsNan, a != a);
using LogicalAnd = BitwiseAnd;
using LogicalOr = BitwiseOr;
using LogicalXor = BitwiseXor;

struct Where {
  template <class T>
  static HWY_INLINE T of(std::uint8_t condition, T a, T b) {
    return condition != 0 ? a : b;
  }
};

struct Multiply {
  template <class T>
  static HWY_INLINE auto of(T a, T b) {
    return wrapping(a) * wrapping(b);
  }
  // Out of line, because vectorisers fuse this pattern whatever the contraction setting.
  template <class T>
  static HWY_NOINLINE Complex<T> of(Complex<T> a, Complex<T> b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }
};
NDLOOM_UNARY(Square, Multiply::of(a, a));
NDLOOM_BINARY(Divide, a / b);

// Callers refuse integer divisors of zero, but shared memory can change under them: give 0 then.
struct TruncDivide {
  template <std::integral T>
  static HWY_INLINE T of(T a, T b) {
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) return static_cast<T>(-wrapping(a));
    return b == 0 ? 0 : static_cast<T>(a / b);
  }
  template <std::floating_point T>
  static HWY_INLINE T of(T a, T b) {
    return std::trunc(a / b);
  }
};

struct Remainder {
  template <std::integral T>
  static HWY_INLINE T of(T a, T b) {
    if (b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1))) return 0;
    const auto rest = static_cast<T>(a % b);
    return rest != 0 && (rest > 0) != (b > 0) ? static_cast<T>(rest + b) : rest;
  }
  template <std::floating_point T>
  static HWY_INLINE T of(T a, T b) {
    const T rest = std::fmod(a, b);
    if (rest == 0) return std::copysign(rest, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
  }
};

struct FloorDivide {
  template <std::integral T>
  static HWY_INLINE T of(T a, T b) {
    const bool rounded_up = Remainder::of(a, b) != 0 && (a > 0) != (b > 0);
    return static_cast<T>(TruncDivide::of(a, b) - rounded_up);
  }
  /// Goes through the exact remainder, since `a / b` may round up to an integer.
  template <std::floating_point T>
  static HWY_INLINE T of(T a, T b) {
    const T quotient = a / b;
    if (!std::isfinite(quotient) || std::isinf(b)) return quotient;
    const T rest = std::fmod(a, b);
    const T whole = std::rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
    return whole == 0 ? std::copysign(whole, quotient) : whole;
  }
};

struct Pow {
  template <std::integral T>
  static HWY_INLINE T of(T a, T b) {
    auto factor = wrapping(a);
    decltype(factor) result = 1;
    for (; b > 0; b = static_cast<T>(b >> 1), factor *= factor) {
      if ((b & 1) != 0) result *= factor;
    }
    return static_cast<T>(result);
  }
  template <class T>
  static HWY_NOINLINE Complex<T> of(Complex<T> a, Complex<T> b) {
    if (b == T{0}) return 1;
    if (a == T{0} && b.real() > 0) return 0;
    // The logarithm's rounding error is magnified by the exponent, so keep extra digits.
    using Wide = Complex<std::conditional_t<std::is_same_v<T, float>, double, long double>>;
    return Complex<T>(std::exp(Wide(b) * std::log(Wide(a))));
  }
  template <class D, class V>
  static HWY_INLINE V of_vectors(D /*tag*/, V a, V b) {
    return math::pow(a, b);
  }
};

struct Abs {
  template <class T>
  static HWY_INLINE auto of(T a) {
    if constexpr (std::integral<T>) {
      return a > 0 ? wrapping(a) : -wrapping(a);
    } else {
      return std::abs(a);
    }
  }
};

struct Sign {
  template <class T>
  static HWY_INLINE T of(T a) {
    if constexpr (kIsComplex<T>) {
      return a == T{0} ? T{0} : a / std::abs(a);
    } else {
      return a > 0 ? T{1} : a == 0 ? T{0} : a != a ? a : static_cast<T>(-1);
    }
  }
};

/// Integers are whole already, and must not pass through floating point.
#undef NDLOOM_ROUNDING
#define NDLOOM_ROUNDING(Name, function)                            \
  struct Name {                                                    \
    template <class T>                                             \
    static HWY_INLINE T of(T a) {                                  \
      if constexpr (kIsComplex<T>) {                               \
        return {std::function(a.real()), std::function(a.imag())}; \
      } else if constexpr (std::floating_point<T>) {               \
        return std::function(a);                                   \
      } else {                                                     \
        return a;                                                  \
      }                                                            \
    }                                                              \
  }
NDLOOM_ROUNDING(Floor, floor);
NDLOOM_ROUNDING(Ceil, ceil);
NDLOOM_ROUNDING(Trunc, trunc);
NDLOOM_ROUNDING(Round, rint);

/// A function with one expression for complex numbers and one for the rest.
#undef NDLOOM_BY_KIND
#define NDLOOM_BY_KIND(Name, for_real, for_complex)   \
  struct Name {                                       \
    template <class T>                                \
    static HWY_INLINE auto of([[maybe_unused]] T a) { \
      return for_real;                                \
    }                                                 \
    template <class T>                                \
    static HWY_INLINE auto of(Complex<T> a) {         \
      return for_complex;                             \
    }                                                 \
  }
NDLOOM_BY_KIND(Conj, a, std::conj(a));
NDLOOM_BY_KIND(Real, a, a.real());
NDLOOM_BY_KIND(Imag, T{0}, a.imag());
NDLOOM_BY_KIND(IsInf, std::floating_point<T>&& Abs::of(a) == std::numeric_limits<T>::infinity(),
               std::isinf(a.real()) || std::isinf(a.imag()));
NDLOOM_BY_KIND(IsFinite, std::integral<T> || Abs::of(a) < std::numeric_limits<T>::infinity(),
               std::isfinite(a.real()) && std::isfinite(a.imag()));
NDLOOM_UNARY(Sqrt, std::sqrt(a));

NDLOOM_UNARY(Reciprocal, T{1} / a);
NDLOOM_UNARY(Rsqrt, T{1} / std::sqrt(a));
NDLOOM_UNARY(ErfcInv, real_erfcinv(a));
NDLOOM_UNARY(Gamma, real_gamma(a));
NDLOOM_UNARY(LGamma, real_lgamma(a));
NDLOOM_UNARY(Digamma, real_polygamma(0, a));
NDLOOM_BINARY(Polygamma, real_polygamma(a, b));
NDLOOM_UNARY(Relu, a <= 0 ? T{0} : a);
NDLOOM_UNARY(Frac, a - Trunc::of(a));
NDLOOM_BINARY(CopySign, std::copysign(a, b));
NDLOOM_BINARY(NextAfter, std::nextafter(a, b));
NDLOOM_BINARY(RemainderOrZero, b == 0 ? T{0} : Remainder::of(a, b));
NDLOOM_BINARY(LeftShift, static_cast<std::uint64_t>(b) < 8 * sizeof(T) ? wrapping(a) << b : 0);
NDLOOM_BINARY(RightShift, static_cast<std::uint64_t>(b) < 8 * sizeof(T) ? a >> b
                          : a > 0 || a == 0                             ? 0
                                                                        : -1);

/// Both correct `Round` at the ties, where the difference is exact.
NDLOOM_UNARY(RoundHalfDown,
             Round::of(a) - a == 0.5 ? static_cast<T>(Round::of(a) - 1) : Round::of(a));
NDLOOM_UNARY(RoundHalfAway,
             Abs::of(Round::of(a) - a) == 0.5 ? static_cast<T>(a + Sign::of(a) / 2) : Round::of(a));

struct SignBit {
  template <class T>
  static HWY_INLINE bool of(T a) {
    if constexpr (std::floating_point<T>) {
      return std::copysign(T{1}, a) < 0;
    } else {
      return a != 0 && !(a > 0);
    }
  }
};

struct Fmod {
  template <class T>
  static HWY_INLINE auto of(T a, T b) {
    if constexpr (std::floating_point<T>) {
      return std::fmod(a, b);
    } else {
      return wrapping(a) - wrapping(TruncDivide::of(a, b)) * wrapping(b);
    }
  }
};

struct Clamp {
  template <class T>
  static HWY_INLINE T of(T a, T b, T c) {
    return Minimum::of(Maximum::of(a, b), c);
  }
  template <class D, class V>
  static HWY_INLINE V of_vectors(D /*tag*/, V a, V b, V c) {
    return clamped(a, b, c);
  }
};

/// Arithmetic on bools must give 0 or 1 again.
template <class Function>
struct OnBools {
  template <class... Bytes>
  static HWY_INLINE bool of(Bytes... bytes) {
    if constexpr (std::is_same_v<Function, BitwiseInvert>) {
      return LogicalNot::of(bytes...);
    } else {
      return Function::of(bytes...) != 0;
    }
  }
};

template <class Function, class T>
concept WrittenOnVectors = std::floating_point<T> && requires {
  &Function::template of_vectors<hn::ScalableTag<T>, hn::Vec<hn::ScalableTag<T>>>;
};

template <kernel::Op kOp, class Function, class T>
constexpr Loop loop_of() {
  constexpr kernel::OpInfo kInfo = kernel::info(kOp);
  if constexpr (kIsHalf<T> || !kInfo.accepts(dtype_of<T>())) {
    return nullptr;
  } else if constexpr (WrittenOnVectors<Function, T>) {
    return VectorLoop<Function, T, kInfo.arity>::run;
  } else {
    using In = Stored<T>;
    using Out = Stored<TypeOf<kInfo.result_dtype(dtype_of<T>())>>;
    using Exact = std::conditional_t<std::is_same_v<T, bool>, OnBools<Function>, Function>;
    if constexpr (kInfo.arity == 1) {
      return ElementLoop<Exact, Out, In>::run;
    } else if constexpr (kInfo.arity == 2) {
      return ElementLoop<Exact, Out, In, In>::run;
    } else {
      return ElementLoop<Exact, Out,
                         std::conditional_t<kernel::is_condition(kOp, 0), std::uint8_t, In>, In,
                         In>::run;
    }
  }
}

template <kernel::Op kOp, class Function, class... T>
void add_row(Kernels& table, std::type_identity<std::tuple<T...>> /*types*/) {
  table.elementwise[static_cast<std::size_t>(kOp)] = {{loop_of<kOp, Function, T>()...}};
}

}  // namespace

void add_elementwise(Kernels& table) {
#define NDLOOM_ROW(Name, ...) \
  add_row<kernel::Op::Name, Name>(table, std::type_identity<ElementTypes>());
  NDLOOM_ELEMENTWISE_OPS(NDLOOM_ROW)
#undef NDLOOM_ROW
}

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_elementwise);
void add_elementwise_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_elementwise)(table); }
}  // namespace ndloom::cpu
#endif
