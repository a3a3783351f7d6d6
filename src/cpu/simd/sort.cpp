// The loops of sorting: elements to keys and back, sifting keys by range, and sorting by digits.

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "core/element.h"
#include "core/geometry.h"
#include "cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/sort.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

template <class T>
struct Keys {
  using Key = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  static constexpr int kTopBit = 8 * sizeof(Key) - 1;
  static constexpr Key kTop = Key{1} << kTopBit;

  static HWY_INLINE Key all_if(bool condition) { return Key{0} - Key{condition}; }
  static HWY_INLINE Key all_if_top(Key bits) {
    return static_cast<std::make_signed_t<Key>>(bits) >> kTopBit;
  }

  static bool make(void* keys, const void* elements, std::size_t count, bool descending) {
    const Key flip = all_if(descending);
    Key negative_zeros = 0;
    NDLOOM_INDEPENDENT
    for (std::size_t i = 0; i < count; ++i) {
      const T value = static_cast<const T*>(elements)[i];
      Key key = 0;
      if constexpr (std::is_floating_point_v<T>) {
        negative_zeros |= all_if(std::bit_cast<Key>(value) == kTop);
        const auto bits = std::bit_cast<Key>(value + T{0});  // Makes -0 into +0.
        key = (bits ^ (all_if_top(bits) | kTop)) | all_if(value != value);
      } else {
        key = static_cast<Key>(value) ^ (std::is_signed_v<T> ? kTop : 0);
      }
      static_cast<Key*>(keys)[i] = key ^ flip;
    }
    return negative_zeros == 0;
  }

  static void restore(void* elements, const void* keys, std::size_t count, bool descending) {
    const Key flip = all_if(descending);
    NDLOOM_INDEPENDENT
    for (std::size_t i = 0; i < count; ++i) {
      const Key key = static_cast<const Key*>(keys)[i] ^ flip;
      if constexpr (std::is_floating_point_v<T>) {
        static_cast<T*>(elements)[i] = std::bit_cast<T>(key ^ (all_if_top(~key) | kTop));
      } else {
        static_cast<T*>(elements)[i] = static_cast<T>(key ^ (std::is_signed_v<T> ? kTop : 0));
      }
    }
  }
};

template <class Key>
Sifted sift(std::uint16_t* found, const void* given, std::size_t count, std::uint64_t low,
            std::uint64_t high) {
  const auto* keys = static_cast<const Key*>(given);
  const hn::ScalableTag<Key> tag;
  const auto lows = hn::Set(tag, static_cast<Key>(low));
  const auto highs = hn::Set(tag, static_cast<Key>(high));
  auto below = hn::Zero(tag);
  Sifted sifted{};
  std::size_t start = 0;
  for (; start + 64 <= count; start += 64) {
    std::uint64_t outside = 0;
    for (std::size_t i = 0; i < 64; i += hn::Lanes(tag)) {
      const auto some = hn::LoadU(tag, keys + start + i);
      const auto under = hn::Lt(some, lows);
      below = hn::Sub(below, hn::VecFromMask(tag, under));
      std::uint64_t bits = 0;
      hn::StoreMaskBits(tag, hn::Or(under, hn::Lt(highs, some)),
                        reinterpret_cast<std::uint8_t*>(&bits));
      outside |= bits << i;
    }
    for (std::uint64_t inside = ~outside; inside != 0; inside &= inside - 1) {
      found[sifted.between++] = static_cast<std::uint16_t>(start + std::countr_zero(inside));
    }
  }
  sifted.below = static_cast<std::int64_t>(hn::GetLane(hn::SumOfLanes(tag, below)));
  for (; start < count; ++start) {
    found[sifted.between] = static_cast<std::uint16_t>(start);
    sifted.between += keys[start] - low <= high - low ? 1 : 0;
    sifted.below += keys[start] < low ? 1 : 0;
  }
  return sifted;
}

template <class Key>
void find_cells(std::uint16_t* cells, const void* keys, std::size_t count, std::uint64_t low,
                std::uint64_t high, int shift) {
  NDLOOM_INDEPENDENT
  for (std::size_t i = 0; i < count; ++i) {
    const Key key = std::min<Key>(std::max<Key>(static_cast<const Key*>(keys)[i], low), high);
    cells[i] = static_cast<std::uint16_t>((key - static_cast<Key>(low)) >> shift);
  }
}

/// Sorts by the least significant digit first, over only the bits in which the keys differ.
template <class Entry>
struct Radix {
  static constexpr int kMostDigitBits = 11;

  static HWY_INLINE std::uint32_t key_of(Entry entry) {
    return static_cast<std::uint32_t>(entry >> (8 * sizeof(Entry) - 32));
  }

  template <int kDigits>
  static Entry* sort_digits(Entry* from, Entry* to, std::size_t count, std::uint32_t least,
                            int digit_bits) {
    const std::uint32_t mask = (1U << digit_bits) - 1;
    const auto digit_of = [&](Entry entry, int digit) {
      return ((key_of(entry) - least) >> (digit * digit_bits)) & mask;
    };
    std::array<std::array<std::uint32_t, 1 << kMostDigitBits>, kDigits> cursors;
    for (auto& counts : cursors) std::fill_n(counts.begin(), mask + 1, 0);
    for (std::size_t i = 0; i < count; ++i) {
      const Entry entry = from[i];
      for (int digit = 0; digit < kDigits; ++digit) ++cursors[digit][digit_of(entry, digit)];
    }
    for (int digit = 0; digit < kDigits; ++digit, std::swap(from, to)) {
      std::uint32_t* next = cursors[digit].data();
      std::exclusive_scan(next, next + mask + 1, next, 0U);
      HWY_UNROLL(4)
      for (std::size_t i = 0; i < count; ++i) {
        const Entry entry = from[i];
        to[next[digit_of(entry, digit)]++] = entry;
      }
    }
    return from;
  }

  static void* sort(void* given, void* spare, std::size_t count) {
    auto* entries = static_cast<Entry*>(given);
    std::uint32_t least = ~0U;
    std::uint32_t greatest = 0;
    for (std::size_t i = 0; i < count; ++i) {
      least = std::min(least, key_of(entries[i]));
      greatest = std::max(greatest, key_of(entries[i]));
    }
    if (least == greatest) return entries;
    const int bits = std::bit_width(greatest - least);
    const int widest = std::clamp<int>(std::bit_width(count) - 1, 8, kMostDigitBits);
    const std::int64_t digits = ceil_div(bits, widest);
    constexpr std::array kSorts{sort_digits<1>, sort_digits<2>, sort_digits<3>, sort_digits<4>};
    return kSorts[digits - 1](entries, static_cast<Entry*>(spare), count, least,
                              static_cast<int>(ceil_div(bits, digits)));
  }
};

template <class T>
void add_type(Kernels& table) {
  if constexpr (std::is_arithmetic_v<T>) {
    using Loops = Keys<Stored<T>>;
    using Key = Loops::Key;
    table.sorters[dtype_of<T>()] = {Loops::make, Loops::restore, sift<Key>, find_cells<Key>};
  }
}

template <class... T>
void add_all(Kernels& table, std::type_identity<std::tuple<T...>> /*types*/) {
  (add_type<T>(table), ...);
}

}  // namespace

void add_sort(Kernels& table) {
  add_all(table, std::type_identity<ElementTypes>());
  table.sort_keys = Radix<std::uint32_t>::sort;
  table.sort_by_high_half = Radix<std::uint64_t>::sort;
}

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_sort);
void add_sort_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_sort)(table); }
}  // namespace ndloom::cpu
#endif
