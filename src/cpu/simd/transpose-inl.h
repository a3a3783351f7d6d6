// Transposition in squares of one 128-bit vector a side.

#if defined(NDLOOM_CPU_SIMD_TRANSPOSE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NDLOOM_CPU_SIMD_TRANSPOSE_INL_H_
#undef NDLOOM_CPU_SIMD_TRANSPOSE_INL_H_
#else
#define NDLOOM_CPU_SIMD_TRANSPOSE_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
inline constexpr std::int64_t kSquareSide =
    HWY_TARGET != HWY_SCALAR && (sizeof(T) == 4 || sizeof(T) == 8) ? 16 / sizeof(T) : 1;

template <class T>
HWY_INLINE void transpose_square(T* to, std::int64_t to_pitch, const T* from,
                                 std::int64_t from_pitch) {
  if constexpr (kSquareSide<T> == 1) *to = *from;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kSquareSide<T> == 2) {
    const hn::Full128<T> tag;
    const auto first = hn::LoadU(tag, from);
    const auto second = hn::LoadU(tag, from + from_pitch);
    hn::StoreU(hn::InterleaveLower(tag, first, second), tag, to);
    hn::StoreU(hn::InterleaveUpper(tag, first, second), tag, to + to_pitch);
  } else if constexpr (kSquareSide<T> == 4) {
    const hn::Full128<T> tag;
    const auto row0 = hn::LoadU(tag, from);
    const auto row1 = hn::LoadU(tag, from + from_pitch);
    const auto row2 = hn::LoadU(tag, from + 2 * from_pitch);
    const auto row3 = hn::LoadU(tag, from + 3 * from_pitch);
    const auto even_low = hn::InterleaveLower(tag, row0, row2);
    const auto even_high = hn::InterleaveUpper(tag, row0, row2);
    const auto odd_low = hn::InterleaveLower(tag, row1, row3);
    const auto odd_high = hn::InterleaveUpper(tag, row1, row3);
    hn::StoreU(hn::InterleaveLower(tag, even_low, odd_low), tag, to);
    hn::StoreU(hn::InterleaveUpper(tag, even_low, odd_low), tag, to + to_pitch);
    hn::StoreU(hn::InterleaveLower(tag, even_high, odd_high), tag, to + 2 * to_pitch);
    hn::StoreU(hn::InterleaveUpper(tag, even_high, odd_high), tag, to + 3 * to_pitch);
  }
#else
  static_cast<void>(to_pitch + from_pitch);
#endif
}

/// `to[row * to_pitch + column] = from[column * from_pitch + row]`.
template <class T>
HWY_INLINE void transpose(T* to, std::int64_t to_pitch, const T* from, std::int64_t from_pitch,
                          std::int64_t rows, std::int64_t columns) {
  constexpr std::int64_t kSide = kSquareSide<T>;
  const std::int64_t whole_rows = rows - rows % kSide;
  const std::int64_t whole_columns = columns - columns % kSide;
  for (std::int64_t column = 0; column < whole_columns; column += kSide) {
    for (std::int64_t row = 0; row < whole_rows; row += kSide) {
      transpose_square(to + row * to_pitch + column, to_pitch, from + column * from_pitch + row,
                       from_pitch);
    }
  }
  for (std::int64_t row = whole_rows; row < rows; ++row) {
    for (std::int64_t column = 0; column < whole_columns; ++column) {
      to[row * to_pitch + column] = from[column * from_pitch + row];
    }
  }
  for (std::int64_t column = whole_columns; column < columns; ++column) {
    for (std::int64_t row = 0; row < rows; ++row) {
      to[row * to_pitch + column] = from[column * from_pitch + row];
    }
  }
}

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
