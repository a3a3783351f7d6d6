// Transposition: in whole vectors where it can, and otherwise in small squares.

#if defined(NDLOOM_CPU_SIMD_TRANSPOSE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NDLOOM_CPU_SIMD_TRANSPOSE_INL_H_
#undef NDLOOM_CPU_SIMD_TRANSPOSE_INL_H_
#else
#define NDLOOM_CPU_SIMD_TRANSPOSE_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
inline constexpr std::int64_t kSquareSide = HWY_TARGET != HWY_SCALAR && sizeof(T) == 8 ? 2 : 1;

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
  }
#else
  static_cast<void>(to_pitch + from_pitch);
#endif
}

#if HWY_TARGET != HWY_SCALAR
/// Sixteen bytes from every fourth line.
template <class D, class From>
HWY_INLINE hn::Vec<D> load_fourth_lines(D tag, const From* from, std::int64_t pitch) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return hn::BitCast(tag, hn::LoadU(hn::Full128<From>(), from));
  } else {
    const hn::Half<D> half;
    const auto lines = static_cast<std::int64_t>(hn::Lanes(half));
    return hn::Combine(tag, load_fourth_lines(half, from + lines * pitch, pitch),
                       load_fourth_lines(half, from, pitch));
  }
}

/// Stores words as one row, or their bytes as four rows of floats.
template <class From, class D, class T>
HWY_INLINE void store_words(D tag, hn::Vec<D> words, T* to, std::int64_t pitch) {
  const hn::Rebind<T, D> stored;
  if constexpr (sizeof(From) == 4) {
    hn::StoreU(hn::BitCast(stored, words), stored, to);
  } else {
    for (int byte = 0; byte < 4; ++byte, words = hn::ShiftRight<8>(words)) {
      hn::StoreU(hn::ConvertTo(stored, hn::And(words, hn::Set(tag, 255))), stored,
                 to + byte * pitch);
    }
  }
}

/// Turns sixteen bytes of each of as many lines as a vector has words.
template <class D, class T, class From>
HWY_INLINE void transpose_words(D tag, T* to, std::int64_t to_pitch, const From* from,
                                std::int64_t from_pitch) {
  const auto line0 = load_fourth_lines(tag, from, from_pitch);
  const auto line1 = load_fourth_lines(tag, from + from_pitch, from_pitch);
  const auto line2 = load_fourth_lines(tag, from + 2 * from_pitch, from_pitch);
  const auto line3 = load_fourth_lines(tag, from + 3 * from_pitch, from_pitch);
  const auto even_low = hn::InterleaveLower(tag, line0, line2);
  const auto even_high = hn::InterleaveUpper(tag, line0, line2);
  const auto odd_low = hn::InterleaveLower(tag, line1, line3);
  const auto odd_high = hn::InterleaveUpper(tag, line1, line3);
  const std::int64_t word = to_pitch * 4 / std::int64_t{sizeof(From)};
  store_words<From>(tag, hn::InterleaveLower(tag, even_low, odd_low), to, to_pitch);
  store_words<From>(tag, hn::InterleaveUpper(tag, even_low, odd_low), to + word, to_pitch);
  store_words<From>(tag, hn::InterleaveLower(tag, even_high, odd_high), to + 2 * word, to_pitch);
  store_words<From>(tag, hn::InterleaveUpper(tag, even_high, odd_high), to + 3 * word, to_pitch);
}

/// The last blocks overlap those before them. The side whose lines are further apart is the one out
/// of cache, so few of its lines are in hand at a time.
template <class D, class T, class From>
HWY_NOINLINE void transpose_by_words(D tag, T* to, std::int64_t to_pitch, const From* from,
                                     std::int64_t from_pitch, std::int64_t rows,
                                     std::int64_t columns) {
  constexpr std::int64_t kLanes = hn::MaxLanes(D());
  constexpr std::int64_t kStep = 16 / sizeof(From);
  const bool follows_source = from_pitch >= to_pitch;
  const std::int64_t band = follows_source ? 16 : 128;
  // A whole cache line of each source line is used at once.
  const std::int64_t height = follows_source ? 4 * kStep : kStep;
  for (std::int64_t first = 0; first < columns; first += band) {
    const std::int64_t end = std::min(columns, first + band);
    for (std::int64_t top = 0; top < rows; top += height) {
      const std::int64_t bottom = std::min(top + height, rows);
      // The processor does not fetch ahead across so many short lines.
      if (follows_source) {
        for (std::int64_t line = first; line < end; ++line) {
          __builtin_prefetch(
              from + line * from_pitch + top + std::clamp<std::int64_t>(rows, 16, 128), 0, 2);
        }
      } else {
        for (std::int64_t line = top + 8; line < std::min(rows, bottom + 8); ++line) {
          for (std::int64_t at = first; at < end; at += 16)
            __builtin_prefetch(to + line * to_pitch + at, 1);
        }
      }
      for (std::int64_t left = first; left < end; left += kLanes) {
        const std::int64_t column = std::min(left, columns - kLanes);
        for (std::int64_t next = top; next < bottom; next += kStep) {
          const std::int64_t row = std::min(next, rows - kStep);
          transpose_words(tag, to + row * to_pitch + column, to_pitch,
                          from + column * from_pitch + row, from_pitch);
        }
      }
    }
  }
}
#endif

/// For elements of four bytes, or from bytes to floats. False for others, and for a small matrix.
template <class T, class From>
HWY_INLINE bool transpose_in_vectors([[maybe_unused]] T* to, [[maybe_unused]] std::int64_t to_pitch,
                                     [[maybe_unused]] const From* from,
                                     [[maybe_unused]] std::int64_t from_pitch,
                                     [[maybe_unused]] std::int64_t rows,
                                     [[maybe_unused]] std::int64_t columns) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(T) == 4) {
    const hn::ScalableTag<std::int32_t> tag;
    if (rows * std::int64_t{sizeof(From)} < 16 || columns < 4) return false;
    if (columns >= static_cast<std::int64_t>(hn::Lanes(tag))) {
      transpose_by_words(tag, to, to_pitch, from, from_pitch, rows, columns);
    } else {
      transpose_by_words(hn::Full128<std::int32_t>(), to, to_pitch, from, from_pitch, rows,
                         columns);
    }
    return true;
  }
#endif
  return false;
}

/// `to[row * to_pitch + column] = from[column * from_pitch + row]`.
template <class T>
HWY_INLINE void transpose(T* to, std::int64_t to_pitch, const T* from, std::int64_t from_pitch,
                          std::int64_t rows, std::int64_t columns) {
  if (transpose_in_vectors(to, to_pitch, from, from_pitch, rows, columns)) return;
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
