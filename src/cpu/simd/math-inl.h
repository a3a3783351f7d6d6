// Transcendental functions on vectors of float and double: SLEEF's, or libm's lane by lane on a
// target that SLEEF does not serve.

#if defined(NDLOOM_CPU_SIMD_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NDLOOM_CPU_SIMD_MATH_INL_H_
#undef NDLOOM_CPU_SIMD_MATH_INL_H_
#else
#define NDLOOM_CPU_SIMD_MATH_INL_H_
#endif

#include <hwy/highway.h>

#include <array>
#include <cmath>
#include <type_traits>

#include "cpu/wide_call.h"

#undef NDLOOM_SLEEF_FLOAT
#undef NDLOOM_SLEEF_DOUBLE
#if HWY_TARGET == HWY_AVX3
#define NDLOOM_SLEEF_FLOAT(name, ulp) Sleef_##name##f16_##ulp##avx512f
#define NDLOOM_SLEEF_DOUBLE(name, ulp) Sleef_##name##d8_##ulp##avx512f
#elif HWY_TARGET == HWY_AVX2
#define NDLOOM_SLEEF_FLOAT(name, ulp) Sleef_##name##f8_##ulp##avx2
#define NDLOOM_SLEEF_DOUBLE(name, ulp) Sleef_##name##d4_##ulp##avx2
#elif HWY_TARGET == HWY_SSE4
#define NDLOOM_SLEEF_FLOAT(name, ulp) Sleef_##name##f4_##ulp##sse4
#define NDLOOM_SLEEF_DOUBLE(name, ulp) Sleef_##name##d2_##ulp##sse4
#elif HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR
#define NDLOOM_SLEEF_FLOAT(name, ulp) Sleef_##name##f4_##ulp##advsimd
#define NDLOOM_SLEEF_DOUBLE(name, ulp) Sleef_##name##d2_##ulp##advsimd
#endif

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE::math {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Doubles = hn::Vec<hn::ScalableTag<double>>;

#undef NDLOOM_UNARY_MATH
#undef NDLOOM_BINARY_MATH
#ifdef NDLOOM_SLEEF_FLOAT

// Declared here because sleef.h shows only the functions of the instruction sets that the whole
// file is compiled for.
using RawFloats = decltype(Floats::raw);
using RawDoubles = decltype(Doubles::raw);

template <class V, class Function, class... More>
HWY_INLINE V call(Function* function, V first, More... more) {
#if defined(__clang__) && (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2)
  V result;
  wide_call(function, &result.raw, &first.raw, &more.raw...);
  return result;
#else
  return V{function(first.raw, more.raw...)};
#endif
}

#define NDLOOM_UNARY_MATH(name, ulp)                                                  \
  extern "C" RawFloats NDLOOM_SLEEF_FLOAT(name, ulp)(RawFloats);                      \
  extern "C" RawDoubles NDLOOM_SLEEF_DOUBLE(name, ulp)(RawDoubles);                   \
  HWY_INLINE Floats name(Floats x) { return call(NDLOOM_SLEEF_FLOAT(name, ulp), x); } \
  HWY_INLINE Doubles name(Doubles x) { return call(NDLOOM_SLEEF_DOUBLE(name, ulp), x); }
#define NDLOOM_BINARY_MATH(name, ulp)                                                              \
  extern "C" RawFloats NDLOOM_SLEEF_FLOAT(name, ulp)(RawFloats, RawFloats);                        \
  extern "C" RawDoubles NDLOOM_SLEEF_DOUBLE(name, ulp)(RawDoubles, RawDoubles);                    \
  HWY_INLINE Floats name(Floats a, Floats b) { return call(NDLOOM_SLEEF_FLOAT(name, ulp), a, b); } \
  HWY_INLINE Doubles name(Doubles a, Doubles b) {                                                  \
    return call(NDLOOM_SLEEF_DOUBLE(name, ulp), a, b);                                             \
  }

#else

template <class V, class Function>
HWY_INLINE V lane_by_lane(V a, V b, const Function& function) {
  const hn::DFromV<V> tag;
  std::array<hn::TFromV<V>, hn::MaxLanes(hn::DFromV<V>())> left{};
  auto right = left;
  hn::StoreU(a, tag, left.data());
  hn::StoreU(b, tag, right.data());
  for (std::size_t i = 0; i < left.size(); ++i) left[i] = function(left[i], right[i]);
  return hn::LoadU(tag, left.data());
}
#define NDLOOM_UNARY_MATH(name, ulp)                                      \
  template <class V>                                                      \
  HWY_INLINE V name(V x) {                                                \
    return lane_by_lane(x, x, [](auto a, auto) { return std::name(a); }); \
  }
#define NDLOOM_BINARY_MATH(name, ulp)                                          \
  template <class V>                                                           \
  HWY_INLINE V name(V a, V b) {                                                \
    return lane_by_lane(a, b, [](auto x, auto y) { return std::name(x, y); }); \
  }

#endif

// The second argument is the error bound, in tenths of a unit in the last place.
NDLOOM_UNARY_MATH(log, u35)
NDLOOM_UNARY_MATH(sin, u35)
NDLOOM_UNARY_MATH(cos, u35)
NDLOOM_UNARY_MATH(expm1, u10)
NDLOOM_UNARY_MATH(log1p, u10)
NDLOOM_UNARY_MATH(log2, u10)
NDLOOM_UNARY_MATH(log10, u10)
NDLOOM_UNARY_MATH(tan, u10)
NDLOOM_UNARY_MATH(asin, u10)
NDLOOM_UNARY_MATH(acos, u10)
NDLOOM_UNARY_MATH(atan, u10)
NDLOOM_UNARY_MATH(sinh, u10)
NDLOOM_UNARY_MATH(cosh, u10)
NDLOOM_UNARY_MATH(asinh, u10)
NDLOOM_UNARY_MATH(acosh, u10)
NDLOOM_UNARY_MATH(atanh, u10)
NDLOOM_UNARY_MATH(erf, u10)
NDLOOM_UNARY_MATH(erfc, u15)
NDLOOM_UNARY_MATH(cbrt, u10)
NDLOOM_UNARY_MATH(exp2, u10)
NDLOOM_BINARY_MATH(pow, u10)
NDLOOM_BINARY_MATH(atan2, u10)
NDLOOM_BINARY_MATH(hypot, u05)

/// SLEEF reduces a whole vector's angles by the method that its largest needs, which changes the
/// last bit of the others. Evaluating each range apart makes a lane independent of its neighbours.
template <class Function, class V>
HWY_INLINE V by_angle_range(V x) {
  const hn::DFromV<V> tag;
  constexpr bool kSingle = std::is_same_v<hn::TFromV<V>, float>;
  const auto small = hn::Lt(hn::Abs(x), hn::Set(tag, kSingle ? 125 : 15));
  if (HWY_LIKELY(hn::AllTrue(tag, small))) return Function::within_range(x);
  const auto medium = hn::Lt(hn::Abs(x), hn::Set(tag, kSingle ? 39000 : 1e14));
  return hn::IfThenElse(
      small, Function::within_range(hn::IfThenElseZero(small, x)),
      hn::IfThenElse(medium, Function::within_range(hn::IfThenElseZero(medium, x)),
                     Function::within_range(x)));
}

}  // namespace ndloom::cpu::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif
