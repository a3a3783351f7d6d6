// GELU and SiLU, and their gradients. Each is worked out from the gate's small tail, so the left
// side keeps its digits, and an infinity gives the limit.

#if defined(NDLOOM_CPU_SIMD_GATES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NDLOOM_CPU_SIMD_GATES_INL_H_
#undef NDLOOM_CPU_SIMD_GATES_INL_H_
#else
#define NDLOOM_CPU_SIMD_GATES_INL_H_
#endif

#include <array>

#include "cpu/simd/minimax-inl.h"
#include "kernel/gelu.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {

template <class V>
HWY_INLINE auto is_left(V x) {
  return hn::Lt(x, constant(x, 0));
}

/// The normal distribution's share beyond `size` is `decay * ratio`.
template <class V>
struct NormalTail {
  static constexpr bool kSingle = sizeof(hn::TFromV<V>) == 4;
  /// Chebyshev fits of `(ratio / (1 - u) - 1/2) / u` in `2u - 1`, where `u = size / (size + 3)`.
  static constexpr std::array kSingleFit{-0.513944206F,    0.174389592F,    -0.0210438204F,
                                         -0.010464916F,    0.00347924267F,  0.00115815257F,
                                         -0.000432592561F, -0.000197404484F};
  static constexpr std::array kDoubleFit{
      -0.5139442065777514,     0.174389551966092,      -0.021044405316344446,
      -0.010464278112323276,   0.0034890334295199707,  0.0011593807311655047,
      -0.00047431921323310675, -0.0002228998698594015, 5.184951732106415e-05,
      5.1080096527906916e-05,  1.4624168866398345e-06, -1.0292728458136633e-05,
      -3.5027996515415914e-06, 1.1555830184687756e-06, 1.2779221922250218e-06,
      2.3282023872965137e-07,  -2.38434673471891e-07,  -1.6885017491479672e-07,
      -2.19188182975582e-09,   4.390895773863461e-08,  1.3067880564665526e-08,
      -4.874977767946815e-09,  -2.3543559315792913e-09};

  static HWY_INLINE NormalTail at(V x) {
    const V size = minimax::at_most(hn::Abs(x), kSingle ? 14.5 : 39);
    const V inverse = hn::Div(constant(x, 1), hn::Add(size, constant(x, 3)));
    const V u = hn::Mul(size, inverse);
    const V centred = hn::MulAdd(u, constant(x, 2), constant(x, -1));
    const V fit =
        kSingle ? minimax::horner(centred, kSingleFit) : minimax::horner(centred, kDoubleFit);
    return {size, minimax::exp(hn::Mul(hn::Mul(size, constant(x, -0.5)), size)),
            hn::Mul(hn::MulAdd(fit, u, constant(x, 0.5)), hn::Mul(inverse, constant(x, 3)))};
  }

  /// `abs(x)`, but no more than where `decay` is zero.
  V size;
  V decay;
  V ratio;
};

struct Gelu {
  template <class D, class V>
  static HWY_INLINE V of_vectors(D /*tag*/, V x) {
    const auto tail = NormalTail<V>::at(x);
    const V lost = hn::Mul(hn::Mul(tail.size, tail.ratio), tail.decay);
    return hn::IfThenElse(is_left(x), hn::Neg(lost), hn::Sub(x, lost));
  }
};

struct GeluGradient {
  template <class D, class V>
  static HWY_INLINE V of_vectors(D /*tag*/, V g, V x) {
    const auto tail = NormalTail<V>::at(x);
    const V left =
        hn::Mul(hn::NegMulAdd(tail.size, constant(x, kernel::kNormalPeak), tail.ratio), tail.decay);
    return hn::Mul(g, hn::IfThenElse(is_left(x), left, hn::Sub(constant(x, 1), left)));
  }
};

/// `x * sigmoid(u)`, for the odd function `u` that `Logit` gives with its slope.
template <class Logit>
struct LogisticUnit {
  static constexpr double kSaturated = 1e4;

  template <class D, class V>
  static HWY_INLINE V of_vectors(D /*tag*/, V x) {
    const V size = minimax::at_most(hn::Abs(x), kSaturated);
    const V odds = minimax::exp(hn::Neg(Logit::of(size)));
    return hn::Div(hn::IfThenElse(is_left(x), hn::Neg(hn::Mul(size, odds)), x),
                   hn::Add(odds, constant(x, 1)));
  }

  struct Gradient {
    template <class D, class V>
    static HWY_INLINE V of_vectors(D /*tag*/, V g, V x) {
      const V one = constant(x, 1);
      const V size = minimax::at_most(hn::Abs(x), kSaturated);
      const V odds = minimax::exp(hn::Neg(Logit::of(size)));
      const V open = hn::Div(one, hn::Add(odds, one));
      const V left =
          hn::Mul(hn::NegMulAdd(hn::Mul(size, Logit::slope(size)), open, one), hn::Mul(odds, open));
      return hn::Mul(g, hn::IfThenElse(is_left(x), left, hn::Sub(one, left)));
    }
  };
};

struct PlainLogit {
  template <class V>
  static HWY_INLINE V of(V x) {
    return x;
  }
  template <class V>
  static HWY_INLINE V slope(V x) {
    return constant(x, 1);
  }
};

struct CubicLogit {
  template <class V>
  static HWY_INLINE V of(V x) {
    return hn::Mul(x, hn::MulAdd(hn::Mul(x, x), constant(x, kernel::kGeluCubic),
                                 constant(x, kernel::kGeluLinear)));
  }
  template <class V>
  static HWY_INLINE V slope(V x) {
    return hn::MulAdd(hn::Mul(x, x), constant(x, 3 * kernel::kGeluCubic),
                      constant(x, kernel::kGeluLinear));
  }
};

using Silu = LogisticUnit<PlainLogit>;
using SiluGradient = Silu::Gradient;
using TanhGelu = LogisticUnit<CubicLogit>;
using TanhGeluGradient = TanhGelu::Gradient;

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
