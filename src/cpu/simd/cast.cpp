// A loop for every pair of dtypes.

#include <concepts>
#include <limits>

#include "core/element.h"
#include "cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/cast.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

/// C++ leaves values out of range undefined, and vector and scalar instructions disagree on them.
template <class To, class From>
HWY_INLINE To clamped_integer(From value) {
  constexpr To kLeast = std::numeric_limits<To>::min();
  constexpr To kMost = std::numeric_limits<To>::max();
  // A power of two, so that it is exact.
  constexpr From kAbove = static_cast<From>((kMost >> 1) + 1) * 2;
  const bool inside = (value > static_cast<From>(kLeast)) & (value < kAbove);
  const To outside = value >= kAbove ? kMost : value < 0 ? kLeast : To{0};
  return inside ? static_cast<To>(value) : outside;
}

template <class To, class From>
HWY_INLINE Stored<To> convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (kIsHalf<From>) {
    return convert<To>(value.to_float());
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{0};
  } else if constexpr (kIsComplex<From> && !kIsComplex<To>) {
    return convert<To>(value.real());
  } else if constexpr (kIsComplex<To> && !kIsComplex<From>) {
    return To(static_cast<To::value_type>(value));
  } else if constexpr (kIsHalf<To> && std::is_same_v<From, float>) {
    return To::from_float(value);
  } else if constexpr (kIsHalf<To>) {
    return To::from_float(round_to_odd(static_cast<double>(value)));
  } else if constexpr (std::integral<To> && std::floating_point<From>) {
    return clamped_integer<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class To>
struct Convert {
  template <class From>
  static HWY_INLINE Stored<To> of(From value) {
    return convert<To>(value);
  }
};

template <class To, class From>
constexpr Loop kCast = ElementLoop<Convert<To>, Stored<To>, Stored<From>>::run;

template <class From, class... To>
constexpr ByDType<Loop> casts_from() {
  return {{kCast<To, From>...}};
}

template <class... T>
void add_all(Kernels& table, std::type_identity<std::tuple<T...>> /*types*/) {
  table.cast = {{casts_from<T, T...>()...}};
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
// These targets convert float16 in hardware, with the same results as the portable code.
using Halves = hn::Rebind<hwy::float16_t, hn::ScalableTag<float>>;

template <class To, class From>
void convert_float16(void* out, const Stream* input, std::size_t count) {
  const hn::ScalableTag<float> floats;
  auto* to = static_cast<To*>(out);
  std::size_t start = 0;
  for (; start + hn::Lanes(floats) <= count; start += hn::Lanes(floats)) {
    const From* from = group_at<From>(*input, start);
    if constexpr (kIsHalf<From>) {
      const auto halves = hn::LoadU(Halves(), reinterpret_cast<const hwy::float16_t*>(from));
      hn::StoreU(hn::PromoteTo(floats, halves), floats, to + start);
    } else {
      hn::StoreU(hn::DemoteTo(Halves(), hn::LoadU(floats, from)), Halves(),
                 reinterpret_cast<hwy::float16_t*>(to + start));
    }
  }
  const Stream rest{group_at<From>(*input, start), input->mask};
  kCast<To, From>(to + start, &rest, count - start);
}
#endif

}  // namespace

void add_cast(Kernels& table) {
  add_all(table, std::type_identity<ElementTypes>());
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  table.cast[DType::Float16][DType::Float32] = convert_float16<float, Float16>;
  table.cast[DType::Float32][DType::Float16] = convert_float16<Float16, float>;
#endif
}

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_cast);
void add_cast_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_cast)(table); }
}  // namespace ndloom::cpu
#endif
