// The commonest transcendental functions, as polynomials that inline into their loops. They stay
// within 3 units in the last place, and a lane's result never depends on the other lanes.
// Coefficients are minimax fits, lowest degree first.

#if defined(NDLOOM_CPU_SIMD_MINIMAX_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NDLOOM_CPU_SIMD_MINIMAX_INL_H_
#undef NDLOOM_CPU_SIMD_MINIMAX_INL_H_
#else
#define NDLOOM_CPU_SIMD_MINIMAX_INL_H_
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class V>
HWY_INLINE V constant(V /*like*/, double value) {
  return hn::Set(hn::DFromV<V>(), static_cast<hn::TFromV<V>>(value));
}

namespace minimax {

template <class T>
struct Constants;

template <>
struct Constants<float> {
  /// (expm1(r) - r) / r^2, for |r| up to ln(2) / 2.
  static constexpr std::array kExpm1{0.49999997F, 0.16666545F, 0.0416674763F, 0.00836639851F,
                                     0.00138669147F};
  /// (sin(r) - r) / r^3 in r^2, for |r| up to pi / 2.
  static constexpr std::array kSin{-0.166666597F, 0.00833306834F, -0.000198096663F,
                                   2.60578372e-06F};
  /// (log1p(r) - r) / r^2, for 1 + r from sqrt(1/2) to sqrt(2).
  static constexpr std::array kLog1p{-0.499999911F, 0.333339512F, -0.250017911F, 0.1996205F,
                                     -0.165697873F, 0.149176121F, -0.143121451F, 0.0874115378F};
  /// erf(x) / x - 1 in x^2, for x up to 1.
  static constexpr std::array kErf{0.128379166F,   -0.37612626F,     0.11283581F,    -0.0268535297F,
                                   0.00518766604F, -0.000800357258F, 7.82982897e-05F};
  /// log(erfc(1 + t)), for t up to 3.
  static constexpr std::array kLogErfc{-1.84960556F,   -2.63895988F, -0.843218029F,
                                       -0.0410474353F, 0.009046725F, -0.00115714036F};
  /// Sums of parts. The first of ln(2) is short, so that its multiples are exact.
  static constexpr std::array kLn2{0x1.62ep-1F, 3.19461833e-05F};
  static constexpr std::array kPi{3.14159274F, -8.74227766e-08F, -3.43024902e-15F};
  /// Below the first, exp and its reciprocal are normal; above the second, one of them is zero.
  static constexpr double kExpNormal = 87;
  static constexpr double kExpSaturated = 105;
  static constexpr double kTanhSaturated = 10;
  static constexpr double kLargestAngle = 4096;
};

template <>
struct Constants<double> {
  static constexpr std::array kExpm1{
      0.5000000000000006,     0.1666666666666661,    0.04166666666657386,   0.008333333333375577,
      0.0013888888932287891,  0.0001984126975017381, 2.480150455352581e-05, 2.7557379077047815e-06,
      2.7626286912751937e-07, 2.5062944105039533e-08};
  static constexpr std::array kSin{-0.16666666666666666,    0.008333333333333207,
                                   -0.00019841269841212416, 2.7557319211546905e-06,
                                   -2.505210690133136e-08,  1.605894080014799e-10,
                                   -7.64301301038917e-13,   2.721342043183049e-15};
  static constexpr std::array kLn2{0x1.62e42ffp-1, -4.2009150726810846e-11};
  static constexpr std::array kPi{3.141592653589793, 1.2246467991473532e-16,
                                  -2.9947698097183397e-33};
  static constexpr double kExpNormal = 708;
  static constexpr double kExpSaturated = 746;
  static constexpr double kTanhSaturated = 20;
  static constexpr double kLargestAngle = 1e6;
};

template <class V>
using ConstantsOf = Constants<hn::TFromV<V>>;
template <class V>
inline constexpr int kFractionBits = std::numeric_limits<hn::TFromV<V>>::digits - 1;
/// Adding this rounds a number to a whole one, which then lies in the lowest bits of the sum with
/// the exponent's bias added.
template <class V>
inline constexpr double kRounder = static_cast<double>(std::uint64_t{3} << (kFractionBits<V> - 1)) +
                                   (std::numeric_limits<hn::TFromV<V>>::max_exponent - 1);

template <int kBits, class V>
HWY_INLINE V shift_bits(V x) {
  const hn::DFromV<V> tag;
  return hn::BitCast(tag,
                     hn::ShiftLeft<kBits>(hn::BitCast(hn::RebindToUnsigned<decltype(tag)>(), x)));
}

/// Two to the power of a number that has had `kRounder` added.
template <class V>
HWY_INLINE V power_of_two(V rounded) {
  return shift_bits<kFractionBits<V>>(rounded);
}

/// Horner's rule on every `kStep`-th coefficient from `kFirst`.
template <std::size_t kFirst = 0, std::size_t kStep = 1, class V, class T, std::size_t N>
HWY_INLINE V horner(V x, const std::array<T, N>& coefficients) {
  const V lowest = constant(x, coefficients[kFirst]);
  if constexpr (kFirst + kStep < N) {
    return hn::MulAdd(horner<kFirst + kStep, kStep>(x, coefficients), x, lowest);
  } else {
    return lowest;
  }
}

/// `r + r^2 p(r)`. Even and odd terms are summed apart, which halves the latency.
template <class V, class Coefficients>
HWY_INLINE V beyond_linear(V r, const Coefficients& p) {
  const V square = hn::Mul(r, r);
  return hn::MulAdd(hn::MulAdd(horner<1, 2>(square, p), r, horner<0, 2>(square, p)), square, r);
}

/// `x`, but no more than `limit`. NaN stays, which Highway's `Min` does not promise.
template <class V>
HWY_INLINE V at_most(V x, double limit) {
  return hn::IfThenElse(hn::Gt(x, constant(x, limit)), constant(x, limit), x);
}

/// `exp(x) = 2^k (1 + excess)`, where `rounded` is `k + kRounder`.
template <class V>
struct ExpParts {
  V rounded;
  V excess;
};

template <bool kPrecise = true, class V>
HWY_INLINE ExpParts<V> exp_parts(V x) {
  using C = ConstantsOf<V>;
  const V rounded = hn::MulAdd(x, constant(x, std::numbers::log2e), constant(x, kRounder<V>));
  const V k = hn::Sub(rounded, constant(x, kRounder<V>));
  const V r =
      kPrecise || !HWY_NATIVE_FMA
          ? hn::NegMulAdd(k, constant(x, C::kLn2[1]), hn::NegMulAdd(k, constant(x, C::kLn2[0]), x))
          : hn::NegMulAdd(k, constant(x, std::numbers::ln2), x);
  return {rounded, beyond_linear(r, C::kExpm1)};
}

template <class V>
HWY_INLINE V exp_if_normal(V x) {
  const ExpParts<V> parts = exp_parts(x);
  return hn::Mul(hn::Add(parts.excess, constant(x, 1)), power_of_two(parts.rounded));
}

/// Scales in two steps, so that results overflow and underflow where they should. Both are exact
/// for a normal result, which therefore has the same bits as above.
template <class V>
HWY_INLINE V exp_of_any(V x) {
  const ExpParts<V> parts =
      exp_parts(hn::CopySignToAbs(at_most(hn::Abs(x), ConstantsOf<V>::kExpSaturated), x));
  const V rounder = constant(x, kRounder<V>);
  const V half = hn::MulAdd(hn::Sub(parts.rounded, rounder), constant(x, 0.5), rounder);
  const V rest = hn::Add(hn::Sub(parts.rounded, half), rounder);
  return hn::Mul(hn::Mul(hn::Add(parts.excess, constant(x, 1)), power_of_two(half)),
                 power_of_two(rest));
}

template <class V>
HWY_INLINE V exp(V x) {
  const auto normal = hn::Lt(hn::Abs(x), constant(x, ConstantsOf<V>::kExpNormal));
  return HWY_LIKELY(hn::AllTrue(hn::DFromV<V>(), normal)) ? exp_if_normal(x) : exp_of_any(x);
}

/// `t / (t + 2)` with `t = expm1(2 |x|)`, a quotient that damps the error of a large `t`.
template <class V>
HWY_INLINE V tanh(V x) {
  const V size = at_most(hn::Abs(x), ConstantsOf<V>::kTanhSaturated);
  const ExpParts<V> parts = exp_parts<false>(hn::Add(size, size));
  const V scale = power_of_two(parts.rounded);
  const V t = hn::MulAdd(scale, parts.excess, hn::Sub(scale, constant(x, 1)));
  return hn::CopySignToAbs(hn::Div(t, hn::Add(t, constant(x, 2))), x);
}

/// `sin(x - turns pi)`. Only fused multiply-adds subtract precisely enough.
template <class V>
HWY_INLINE V sin_after(V x, V turns) {
  V r = x;
  for (const auto part : ConstantsOf<V>::kPi) r = hn::NegMulAdd(turns, constant(x, part), r);
  const V square = hn::Mul(r, r);
  const V sine = hn::MulAdd(hn::Mul(horner(square, ConstantsOf<V>::kSin), square), r, r);
  return hn::Min(hn::Max(sine, constant(x, -1)), constant(x, 1));  // Rounding could pass them.
}

/// A number's lowest bit, moved to where the sign is.
template <class V>
HWY_INLINE V parity_as_sign(V rounded) {
  return shift_bits<8 * sizeof(hn::TFromV<V>) - 1>(rounded);
}

// Each of the following is right for the lanes that it `covers`.

struct Periodic {
  template <class T>
  static constexpr bool kServes = HWY_NATIVE_FMA;

  template <class V>
  static HWY_INLINE auto covers(V x) {
    return hn::Lt(hn::Abs(x), constant(x, ConstantsOf<V>::kLargestAngle));
  }
};

struct Sin : Periodic {
  template <class V>
  static HWY_INLINE V of(V x) {
    const V size = hn::Abs(x);
    const V rounder = constant(x, kRounder<V> + 1);  // Even, so that odd turns flip the sign.
    const V rounded = hn::MulAdd(size, constant(x, std::numbers::inv_pi), rounder);
    const V sign = hn::Xor(parity_as_sign(rounded), hn::Xor(size, x));
    return hn::Xor(sin_after(size, hn::Sub(rounded, rounder)), sign);
  }
};

struct Cos : Periodic {
  template <class V>
  static HWY_INLINE V of(V x) {
    const V rounder = constant(x, kRounder<V>);  // Odd, so that even turns flip the sign.
    const V rounded = hn::Add(
        hn::MulAdd(hn::Abs(x), constant(x, std::numbers::inv_pi), constant(x, -0.5)), rounder);
    const V turns = hn::Add(hn::Sub(rounded, rounder), constant(x, 0.5));
    return hn::Xor(sin_after(hn::Abs(x), turns), parity_as_sign(rounded));
  }
};

struct Log {
  template <class T>
  static constexpr bool kServes = sizeof(T) == 4;

  template <class V>
  static HWY_INLINE auto covers(V x) {
    using Limits = std::numeric_limits<float>;
    return hn::And(hn::Ge(x, constant(x, Limits::min())), hn::Le(x, constant(x, Limits::max())));
  }

  /// Splits `x` into `2^k m`, with `m` from sqrt(1/2) to sqrt(2).
  template <class V>
  static HWY_INLINE V of(V x) {
    const hn::DFromV<V> tag;
    const hn::RebindToSigned<decltype(tag)> integers;
    const auto bits = hn::BitCast(integers, x);
    const auto least = hn::Set(integers, std::bit_cast<std::int32_t>(0.70710678F));
    const auto k = hn::ShiftRight<kFractionBits<V>>(hn::Sub(bits, least));
    const V m = hn::BitCast(tag, hn::Sub(bits, hn::ShiftLeft<kFractionBits<V>>(k)));
    return hn::MulAdd(hn::ConvertTo(tag, k), constant(x, std::numbers::ln2),
                      beyond_linear(hn::Sub(m, constant(x, 1)), ConstantsOf<V>::kLog1p));
  }
};

/// For float alone, and right for every lane.
template <class V>
HWY_INLINE V erf(V x) {
  const V one = constant(x, 1);
  const V size = at_most(hn::Abs(x), 4);
  const V small = hn::MulAdd(horner(hn::Mul(size, size), ConstantsOf<V>::kErf), size, size);
  const V tail = exp_if_normal(horner(hn::Sub(size, one), ConstantsOf<V>::kLogErfc));
  return hn::CopySign(hn::IfThenElse(hn::Gt(size, one), hn::Sub(one, tail), small), x);
}

}  // namespace minimax
}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
