// The table's transcendental functions: `of` for complex numbers, `of_vectors` for real ones.

#if defined(NDLOOM_CPU_SIMD_TRANSCENDENTAL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NDLOOM_CPU_SIMD_TRANSCENDENTAL_INL_H_
#undef NDLOOM_CPU_SIMD_TRANSCENDENTAL_INL_H_
#else
#define NDLOOM_CPU_SIMD_TRANSCENDENTAL_INL_H_
#endif

#include <complex>
#include <numbers>

#include "cpu/complex_math.h"
#include "cpu/simd/math-inl.h"
#include "cpu/simd/minimax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Complex = std::complex<T>;

/// `Quick`'s polynomial for the dtypes and lanes that it serves, and `General` for the others.
template <class Quick, class General, class V>
HWY_INLINE V quick_or(V x, const General& general) {
  if constexpr (Quick::template kServes<hn::TFromV<V>>) {
    const auto covered = Quick::covers(x);
    const V quick = Quick::of(x);
    if (HWY_LIKELY(hn::AllTrue(hn::DFromV<V>(), covered))) return quick;
    return hn::IfThenElse(covered, quick, general(x));
  } else {
    return general(x);
  }
}

/// SLEEF overflows too early in several functions. `beyond` stands in where `size` passes `limit`.
template <class V, class Beyond>
HWY_INLINE V repaired(V result, V size, double limit, const Beyond& beyond) {
  const auto large = hn::Gt(size, constant(size, limit));
  if (HWY_LIKELY(hn::AllFalse(hn::DFromV<V>(), large))) return result;
  return hn::IfThenElse(large, beyond(size), result);
}

struct HalfExp {
  template <class V>
  HWY_INLINE V operator()(V x) const {
    const V root = minimax::exp(hn::Mul(x, constant(x, 0.5)));
    return hn::Mul(hn::Mul(root, constant(x, 0.5)), root);
  }
};
struct LogOfTwice {
  template <class V>
  HWY_INLINE V operator()(V x) const {
    return hn::Add(math::log(x), constant(x, std::numbers::ln2));
  }
};
struct PlainLog {
  template <class V>
  HWY_INLINE V operator()(V x) const {
    return math::log(x);
  }
};

template <class V>
inline constexpr double kExpLimit = sizeof(hn::TFromV<V>) == 4 ? 88 : 709;

/// A function of one argument: an expression on a complex128 `z`, and one on vectors `x`.
#undef NDLOOM_MATH
#define NDLOOM_MATH(Name, for_complex, ...)           \
  struct Name {                                       \
    template <class T>                                \
    static HWY_NOINLINE Complex<T> of(Complex<T> a) { \
      const Complex<double> z = a;                    \
      return Complex<T>(for_complex);                 \
    }                                                 \
    template <class D, class V>                       \
    static HWY_INLINE V of_vectors(D /*tag*/, V x) {  \
      return __VA_ARGS__;                             \
    }                                                 \
  }
#undef NDLOOM_PERIODIC
#define NDLOOM_PERIODIC(Name, function)     \
  struct Name {                             \
    template <class V>                      \
    static HWY_INLINE V within_range(V x) { \
      return math::function(x);             \
    }                                       \
    template <class V>                      \
    HWY_INLINE V operator()(V x) const {    \
      return math::by_angle_range<Name>(x); \
    }                                       \
  }
NDLOOM_PERIODIC(GeneralSin, sin);
NDLOOM_PERIODIC(GeneralCos, cos);
NDLOOM_PERIODIC(GeneralTan, tan);

NDLOOM_MATH(Sin, std::sin(z), quick_or<minimax::Sin>(x, GeneralSin()));
NDLOOM_MATH(Cos, std::cos(z), quick_or<minimax::Cos>(x, GeneralCos()));
NDLOOM_MATH(Tan, std::tan(z), GeneralTan()(x));
NDLOOM_MATH(Exp, std::exp(z), minimax::exp(x));
NDLOOM_MATH(Expm1, complex_expm1(z), math::expm1(x));
NDLOOM_MATH(Log, std::log(z), quick_or<minimax::Log>(x, PlainLog()));
NDLOOM_MATH(Log2, std::log(z) / std::numbers::ln2, math::log2(x));
NDLOOM_MATH(Log10, std::log(z) / std::numbers::ln10, math::log10(x));
NDLOOM_MATH(Log1p, complex_log1p(z), repaired(math::log1p(x), x, 1e30, PlainLog()));
NDLOOM_MATH(Asin, std::asin(z), math::asin(x));
NDLOOM_MATH(Acos, std::acos(z), math::acos(x));
NDLOOM_MATH(Atan, std::atan(z), math::atan(x));
NDLOOM_MATH(Tanh, complex_tanh(z), minimax::tanh(x));
NDLOOM_MATH(Atanh, std::atanh(z), math::atanh(x));
NDLOOM_MATH(Sinh, std::sinh(z),
            hn::CopySign(repaired(math::sinh(x), hn::Abs(x), kExpLimit<V>, HalfExp()), x));
NDLOOM_MATH(Cosh, std::cosh(z), repaired(math::cosh(x), hn::Abs(x), kExpLimit<V>, HalfExp()));
NDLOOM_MATH(Asinh, std::asinh(z),
            hn::CopySign(repaired(math::asinh(x), hn::Abs(x), 1e18, LogOfTwice()), x));
NDLOOM_MATH(Acosh, std::acosh(z), repaired(math::acosh(x), x, 1e18, LogOfTwice()));
NDLOOM_MATH(Exp2, std::exp(z* std::numbers::ln2), math::exp2(x));

/// A function of one real argument: an expression on vectors `x`.
#undef NDLOOM_REAL_MATH
#define NDLOOM_REAL_MATH(Name, ...)                  \
  struct Name {                                      \
    template <class D, class V>                      \
    static HWY_INLINE V of_vectors(D /*tag*/, V x) { \
      return __VA_ARGS__;                            \
    }                                                \
  }
NDLOOM_REAL_MATH(Cbrt, math::cbrt(x));

struct Erf {
  template <class D, class V>
  static HWY_INLINE V of_vectors(D /*tag*/, V x) {
    if constexpr (sizeof(hn::TFromV<V>) == 4) {
      return minimax::erf(x);
    } else {
      return math::erf(x);
    }
  }
};

struct Sigmoid {
  template <class D, class V>
  static HWY_INLINE V of_vectors(D tag, V x) {
    const V one = hn::Set(tag, 1);
    const V small = minimax::exp(hn::Neg(hn::Abs(x)));
    return hn::Div(hn::IfThenElse(hn::Lt(x, hn::Zero(tag)), small, one), hn::Add(one, small));
  }
};

struct Atan2 {
  template <class D, class V>
  static HWY_INLINE V of_vectors(D /*tag*/, V a, V b) {
    return math::atan2(a, b);
  }
};

struct Hypot {
  template <class D, class V>
  static HWY_INLINE V of_vectors(D /*tag*/, V a, V b) {
    return math::hypot(a, b);
  }
};

struct LogAddExp {
  template <class D, class V>
  static HWY_INLINE V of_vectors(D /*tag*/, V a, V b) {
    // Equal infinities have no difference.
    const V gap = hn::IfThenZeroElse(hn::Eq(a, b), hn::Abs(hn::Sub(a, b)));
    return hn::Add(hn::IfThenElse(hn::Gt(a, b), a, b), math::log1p(minimax::exp(hn::Neg(gap))));
  }
};

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
