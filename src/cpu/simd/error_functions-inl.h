// erfc and erfinv. In float32, where `gelu` and initialisers spend their time, they are Chebyshev
// interpolants, which are several times faster than the general routines.

#if defined(NDLOOM_CPU_SIMD_ERROR_FUNCTIONS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NDLOOM_CPU_SIMD_ERROR_FUNCTIONS_INL_H_
#undef NDLOOM_CPU_SIMD_ERROR_FUNCTIONS_INL_H_
#else
#define NDLOOM_CPU_SIMD_ERROR_FUNCTIONS_INL_H_
#endif

#include <cmath>
#include <concepts>

#include "cpu/simd/transcendental-inl.h"
#include "cpu/special_math.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {

/// The coefficients start with that of the highest power.
template <class V, class... Rest>
HWY_INLINE V polynomial(V x, double first, Rest... rest) {
  V total = constant(x, first);
  ((total = hn::MulAdd(total, x, constant(x, rest))), ...);
  return total;
}

/// What rounding takes from `a * a`. Twelve bits at a time multiply exactly.
template <class D, class V>
HWY_INLINE V error_of_square(D tag, V a) {
  const V high = hn::And(a, hn::BitCast(tag, hn::Set(hn::RebindToUnsigned<D>(), 0xfffff000U)));
  const V low = hn::Sub(a, high);
  return hn::MulAdd(low, hn::Add(a, high), hn::Sub(hn::Mul(high, high), hn::Mul(a, a)));
}

struct Erfc {
  template <class D, class V>
  static HWY_INLINE V of_vectors(D tag, V x) {
    if constexpr (std::same_as<hn::TFromD<D>, double>) {
      return math::erfc(x);
    } else {
      const V two = constant(x, 2);
      const V underflows = constant(x, 10.5);
      const V a = hn::IfThenElse(hn::Gt(hn::Abs(x), underflows), underflows, hn::Abs(x));
      // (1 + 2a) exp(a^2) erfc(a) - 1, which is small and smooth in this variable.
      const V excess =
          polynomial(hn::Div(hn::Sub(a, two), hn::Add(a, two)), 2.68610911e-05, -0.000362295483,
                     -0.00124995841, 0.00127345521, 0.00863576028, -0.00804556534, -0.0542045385,
                     0.164053425, -0.166031405, -0.0927639082, 0.276978393);
      const V error = error_of_square(tag, a);
      const V corrected = hn::Sub(excess, hn::MulAdd(error, excess, error));
      const V decay = minimax::exp(hn::Neg(hn::Mul(a, a)));
      const V tail =
          hn::Div(hn::MulAdd(decay, corrected, decay), hn::MulAdd(two, a, constant(x, 1)));
      // The interpolant's last bit must not take erfc(0) away from one.
      const V exact = hn::IfThenElse(hn::Lt(a, constant(x, 0x1p-26)), constant(x, 1), tail);
      return hn::IfThenElse(hn::Lt(x, hn::Zero(tag)), hn::Sub(two, exact), exact);
    }
  }
};

struct ErfInv {
  static HWY_INLINE double of(double a) { return real_erfinv(a); }

  /// The variables are those of Giles, "Approximating the erfinv function".
  template <class D, class V>
    requires std::same_as<hn::TFromD<D>, float>
  static HWY_INLINE V of_vectors(D /*tag*/, V x) {
    const V one = constant(x, 1);
    const V w = hn::Neg(math::log(hn::Mul(hn::Sub(one, x), hn::Add(one, x))));
    const V central = polynomial(hn::Sub(w, constant(x, 2.5)), -8.93192631e-09, 2.33359678e-08,
                                 4.68131361e-07, -3.46398519e-06, -4.9724199e-06, 0.000218349393,
                                 -0.00125272642, -0.00417739293, 0.24664028, 1.50140941);
    const V tail = polynomial(hn::Sub(hn::Sqrt(w), constant(x, 3)), -0.000176284491, 7.97338798e-05,
                              0.00132036419, -0.00365070975, 0.0057511162, -0.00762936566,
                              0.00943724997, 1.00167465, 2.83297706);
    const V ratio = hn::IfThenElse(hn::Lt(w, constant(x, 5)), central, tail);
    return hn::Mul(x, hn::IfThenElse(hn::Eq(hn::Abs(x), one), constant(x, HUGE_VAL), ratio));
  }
};

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
