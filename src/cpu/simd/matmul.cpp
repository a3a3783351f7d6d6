// Matrix products. Within one routine an element's order of summation does not depend on how the
// product was tiled, and so not on the thread count. One row times columns that lie in order has a
// routine of its own, whose last bits differ from those of the same row in a larger product.

#include <algorithm>
#include <array>
#include <complex>
#include <concepts>
#include <cstring>
#include <optional>

#include "core/element.h"
#include "core/geometry.h"
#include "cpu/kernels.h"
#include "cpu/scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/matmul.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/loops-inl.h"
#include "cpu/simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

constexpr std::int64_t kDepth = 256;
/// The packed block of `b` is `kDepth` rows of this many bytes, and stays in L2.
constexpr std::int64_t kBlockBytes = 1024;
constexpr std::int64_t kRows = kMatmulRowUnit;
/// With `kRows`, as many accumulators as the registers hold.
constexpr std::int64_t kVectors =
    (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) || HWY_ARCH_ARM_A64 ? 4 : 2;
/// Rows of a strided `a` that are packed at a time.
constexpr std::int64_t kPackedRows = 16 * kRows;
/// The odd pitch keeps packed rows in different cache sets.
constexpr std::int64_t kPitch = kDepth + 16;
constexpr std::int64_t kFewRows = 4 * kRows;
/// With more rows, waiting for each block of `b` is a small part of the time.
constexpr std::int64_t kMostStreamingRows = 48 * kRows;
constexpr std::int64_t kCacheLine = 64;
/// A core reads memory far faster from several distant places at once than from one.
constexpr std::int64_t kDistantPlaces = 4;
/// A `b` this small is read in place.
constexpr std::int64_t kUnpackedBytes = 16 << 10;

template <class T>
HWY_INLINE auto widened(T value) {
  if constexpr (kIsHalf<T>) {
    return value.to_float();
  } else {
    return value;
  }
}

template <class Tag, class S>
HWY_INLINE hn::Vec<Tag> load_widened(Tag tag, const S* from) {
  if constexpr (!kIsHalf<S>) {
    return hn::LoadU(tag, from);
  } else if constexpr (std::same_as<S, BFloat16>) {
    const auto bits = hn::LoadU(hn::Rebind<std::uint16_t, Tag>(), &from->bits);
    return hn::BitCast(tag, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<Tag>(), bits)));
  } else {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<hwy::float16_t, Tag>(),
                                        reinterpret_cast<const hwy::float16_t*>(from)));
#else
    // Highway's portable conversion loses infinities.
    std::array<float, hn::MaxLanes(Tag())> lanes;
    for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] = from[i].to_float();
    return hn::LoadU(tag, lanes.data());
#endif
  }
}

/// Widens `lines` lines of `length` half elements into rows that are `pitch` apart.
template <class S>
HWY_NOINLINE void widen_lines(float* to, std::int64_t pitch, const S* from,
                              std::int64_t line_stride, std::int64_t stride, std::int64_t lines,
                              std::int64_t length) {
  const hn::ScalableTag<float> tag;
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(tag));
  for (std::int64_t line = 0; line < lines; ++line, to += pitch, from += line_stride) {
    std::int64_t i = 0;
    for (; stride == 1 && i + kLanes <= length; i += kLanes) {
      hn::StoreU(load_widened(tag, from + i), tag, to + i);
    }
    for (; i < length; ++i) to[i] = from[i * stride].to_float();
  }
}

/// Calls `visit` with a null pointer to the type that an operand is stored in.
template <class T, class Visitor>
HWY_INLINE void with_stored_type(std::optional<DType> half, const Visitor& visit) {
  if (!half) {
    visit(static_cast<const T*>(nullptr));
  } else if constexpr (std::same_as<T, float>) {
    if (half == DType::Float16) visit(static_cast<const Float16*>(nullptr));
    if (half == DType::BFloat16) visit(static_cast<const BFloat16*>(nullptr));
  }
}

/// An operand of a product, in `T` or, for float32, in a half type.
template <class T>
struct Operand {
  const void* data;
  std::optional<DType> half;

  Operand operator+(std::int64_t elements) const {
    const std::int64_t size = half ? 2 : std::int64_t{sizeof(T)};
    return {static_cast<const std::byte*>(data) + elements * size, half};
  }
  /// Unless it is half.
  const T* elements() const { return static_cast<const T*>(data); }

  void copy_lines(T* to, std::int64_t pitch, std::int64_t line_stride, std::int64_t stride,
                  std::int64_t lines, std::int64_t length) const {
    with_stored_type<T>(half, [&]<class S>(const S* /*type*/) {
      if constexpr (kIsHalf<S>) {
        widen_lines(to, pitch, static_cast<const S*>(data), line_stride, stride, lines, length);
      } else {
        kernels().copy[dtype_of<T>()](to, data, {lines, length, pitch, 1, line_stride, stride});
      }
    });
  }
};

template <class T>
struct Gemm {
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  static constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(Tag()));
  static constexpr std::int64_t kPanel = kVectors * kLanes;
  static constexpr auto kSize = static_cast<std::int64_t>(sizeof(T));
  static constexpr auto kBlockColumns = static_cast<std::int64_t>(kBlockBytes / sizeof(T));

  /// As many elements of `c` as the registers hold, over one block of k.
  struct Patch {
    const T* a;
    std::int64_t a_row;
    std::int64_t a_column;
    const void* b;
    std::int64_t b_row;
    T* c;
    std::int64_t c_row;
    std::int64_t depth;
    std::int64_t columns;
    bool accumulate;
    /// For a patch that is several panels wide.
    std::int64_t panel_pitch = 0;
    /// What a patch that streams fetches meanwhile, and how far that moves with each fetch.
    const void* ahead = nullptr;
    std::int64_t ahead_step = 0;
    /// Of the sums, where they accumulate.
    T sign = 1;

    /// Makes this the `strip`-th of `strips` that between them fetch a panel's block from `next`.
    template <class S>
    void fetch_share(const S* next, std::int64_t strip, std::int64_t strips) {
      constexpr std::int64_t kBytes = kPanel * sizeof(S);
      ahead_step = ceil_div(std::min(kBytes, kCacheLine), strips);
      ahead = reinterpret_cast<const std::byte*>(next) +
              strip * ahead_step * depth * ceil_div(kBytes, kCacheLine);
    }
  };

  static HWY_INLINE void store(Vector sum, T* c, std::int64_t columns, bool accumulate, T sign) {
    const Tag tag;
    if (HWY_LIKELY(columns >= kLanes)) {
      hn::StoreU(accumulate ? hn::MulAdd(sum, hn::Set(tag, sign), hn::LoadU(tag, c)) : sum, tag, c);
      return;
    }
    std::array<T, kLanes> lanes;
    hn::StoreU(sum, tag, lanes.data());
    for (std::int64_t i = 0; i < columns; ++i)
      c[i] = accumulate ? c[i] + sign * lanes[i] : lanes[i];
  }

  /// The accumulators are a parameter pack, so that they stay in registers. `b` is of type `S`, and
  /// with `kStreams` a whole panel.
  template <class S, bool kStreams, std::int64_t kWidth, std::int64_t... I, class... Sums>
  static HWY_INLINE void multiply_into(const Patch& patch,
                                       std::integer_sequence<std::int64_t, I...> /*indices*/,
                                       Sums... sums) {
    const Tag tag;
    const T* a = patch.a;
    const S* b = static_cast<const S*>(patch.b);
    const std::int64_t a_row = patch.a_row;
    const std::int64_t a_column = patch.a_column;
    const std::int64_t b_row = patch.b_row;
    const std::int64_t panel_pitch = patch.panel_pitch;
    const auto* ahead = static_cast<const std::byte*>(patch.ahead);
    const std::int64_t ahead_step = patch.ahead_step;
    T* c = patch.c;
    const std::int64_t c_row = patch.c_row;
    (__builtin_prefetch(c + I / kWidth * c_row + I % kWidth * kLanes, 1), ...);
    HWY_UNROLL(4)
    for (std::int64_t left = patch.depth; left > 0; --left, a += a_column, b += b_row) {
      for (std::size_t byte = 0; kStreams && byte < kPanel * sizeof(S); byte += kCacheLine) {
        __builtin_prefetch(ahead, 0, 2);
        ahead += ahead_step;
      }
      ((sums = hn::MulAdd(hn::Set(tag, a[I / kWidth * a_row]),
                          load_widened(tag, b + I % kWidth / kVectors * panel_pitch +
                                                I % kWidth % kVectors * kLanes),
                          sums)),
       ...);
    }
    const std::int64_t columns = patch.columns;
    const bool accumulate = patch.accumulate;
    const T sign = patch.sign;
    (store(sums, c + I / kWidth * c_row + I % kWidth * kLanes, columns - I % kWidth * kLanes,
           accumulate, sign),
     ...);
  }

  template <class S, bool kStreams, std::int64_t kWidth, std::int64_t... I>
  static HWY_INLINE void multiply_from_zero(const Patch& patch,
                                            std::integer_sequence<std::int64_t, I...> indices) {
    multiply_into<S, kStreams, kWidth>(patch, indices, (static_cast<void>(I), hn::Zero(Tag()))...);
  }

  template <std::int64_t kHeight, std::int64_t kWidth, class S = T, bool kStreams = false>
  static HWY_NOINLINE void multiply_patch(const Patch& patch) {
    multiply_from_zero<S, kStreams, kWidth>(
        patch, std::make_integer_sequence<std::int64_t, kHeight * kWidth>());
  }

  template <std::int64_t... I>
  static constexpr auto patch_routines(std::integer_sequence<std::int64_t, I...> /*indices*/) {
    return std::array{&multiply_patch<I / kVectors + 1, I % kVectors + 1>...};
  }

  /// Lays a block of `b` out as panels of `kPanel` columns, the last one padded with zeros.
  static void pack(T* packed, const T* b, std::int64_t b_row, std::int64_t b_column,
                   std::int64_t depth, std::int64_t columns) {
    const std::int64_t whole = columns - columns % kPanel;
    if (whole < columns) std::fill_n(packed + whole * depth, kPanel * depth, T{0});
    if (b_row == 1 && b_column != 1) {
      for (std::int64_t column = 0; column < columns; column += kPanel) {
        transpose(packed + column * depth, kPanel, b + column * b_column, b_column, depth,
                  std::min(kPanel, columns - column));
      }
      return;
    }
    const Tag tag;
    for (std::int64_t k = 0; k < depth; ++k, b += b_row, packed += kPanel) {
      std::int64_t column = 0;
      for (; b_column == 1 && column < whole; column += kPanel) {
        for (std::int64_t i = 0; i < kPanel; i += kLanes) {
          hn::Store(hn::LoadU(tag, b + column + i), tag, packed + column * depth + i);
        }
      }
      for (; column < columns; column += kPanel) {
        for (std::int64_t i = 0; i < std::min(kPanel, columns - column); ++i) {
          packed[column * depth + i] = b[(column + i) * b_column];
        }
      }
    }
  }

  /// Sweeps strips of `a`, which stay in L1, across the panels of `b`. Panels that come from memory
  /// have their next blocks `next_block` elements further on; for others that is zero.
  static void sweep(Patch patch, std::int64_t rows, std::int64_t panel_pitch,
                    std::int64_t next_block) {
    static constexpr auto kRoutines =
        patch_routines(std::make_integer_sequence<std::int64_t, kRows * kVectors>());
    const Patch origin = patch;
    for (std::int64_t row = 0; row < rows; row += kRows) {
      const std::int64_t height = std::min(kRows, rows - row);
      patch.a = origin.a + row * origin.a_row;
      patch.b = origin.b;
      // The next strip's rows are too short for the processor to fetch ahead on its own.
      const T* next = patch.a + kRows * origin.a_row;
      std::int64_t unfetched = origin.a_column == 1 && origin.a_row > kDepth ? kRows : 0;
      for (std::int64_t column = 0; column < origin.columns; column += kPanel) {
        patch.c = origin.c + row * origin.c_row + column;
        patch.columns = std::min(kPanel, origin.columns - column);
        for (int turn = 0; turn < 2 && unfetched > 0; ++turn, --unfetched, next += origin.a_row) {
          for (std::int64_t k = 0; k < origin.depth; k += 64 / sizeof(T)) {
            __builtin_prefetch(next + k, 0, 2);
          }
        }
        if (next_block != 0 && height == kRows && patch.columns == kPanel) {
          patch.fetch_share(static_cast<const T*>(patch.b) + next_block, row / kRows, rows / kRows);
          multiply_patch<kRows, kVectors, T, true>(patch);
        } else {
          kRoutines[(height - 1) * kVectors + (patch.columns - 1) / kLanes](patch);
        }
        patch.b = static_cast<const T*>(patch.b) + panel_pitch;
      }
    }
  }

  /// `pack`, for a half `b`. `spare` holds a panel.
  static void pack_widened(T* packed, T* spare, Operand<T> b, std::int64_t b_row,
                           std::int64_t b_column, std::int64_t depth, std::int64_t columns) {
    for (std::int64_t column = 0; column < columns; column += kPanel, packed += kPanel * depth) {
      const std::int64_t width = std::min(kPanel, columns - column);
      const Operand<T> panel = b + column * b_column;
      if (b_row == 1 && b_column != 1) {
        panel.copy_lines(spare, kPitch, b_column, 1, width, depth);
        pack(packed, spare, 1, kPitch, depth, width);
        continue;
      }
      if (width < kPanel) std::fill_n(packed, kPanel * depth, T{0});
      panel.copy_lines(packed, kPanel, b_row, b_column, depth, width);
    }
  }

  /// Points the block at its part of `b`, and returns how far apart the panels are.
  static std::int64_t place_b(Patch& block, const MatmulTile& tile, std::int64_t k,
                              std::int64_t column, T* packed, T* spare) {
    const Operand<T> b{tile.b, tile.b_half};
    const std::int64_t packed_pitch = kPanel * block.depth;
    block.b = packed;
    block.b_row = kPanel;
    if (tile.b_in_panels) {
      const Operand<T> part = b + (column * tile.k + k * kPanel);
      if (!b.half) {
        block.b = part.elements();
        return kPanel * tile.k;
      }
      part.copy_lines(packed, packed_pitch, kPanel * tile.k, 1, ceil_div(block.columns, kPanel),
                      packed_pitch);
      return packed_pitch;
    }
    const Operand<T> part = b + (k * tile.b_row + column * tile.b_column);
    if (b.half) {
      pack_widened(packed, spare, part, tile.b_row, tile.b_column, block.depth, block.columns);
    } else if (tile.b_column == 1 && tile.n % kLanes == 0 &&
               tile.k * tile.b_row * kSize <= kUnpackedBytes) {
      block.b = part.elements();
      block.b_row = tile.b_row;
      return kPanel;
    } else {
      pack(packed, part.elements(), tile.b_row, tile.b_column, block.depth, block.columns);
    }
    return packed_pitch;
  }

  /// Few rows wait for `b`, whose panels are then best read as they are, from end to end: several
  /// at once if the registers allow, or else fetched ahead.
  template <class S, std::int64_t... I>
  static void stream_panels(const MatmulTile& tile,
                            std::integer_sequence<std::int64_t, I...> /*heights*/) {
    static constexpr std::array kNarrow{&multiply_patch<I + 1, kVectors, S, true>...};
    static constexpr std::array kWide{&multiply_patch<1, 4 * kVectors, S>,
                                      &multiply_patch<2, 3 * kVectors, S>,
                                      &multiply_patch<3, 2 * kVectors, S>};
    const std::int64_t pitch = tile.k + 16;
    T* a = reinterpret_cast<T*>(scratch(ScratchUse::Tiles, tile.m * pitch * kSize));
    Operand<T>{tile.a, tile.a_half}.copy_lines(a, pitch, tile.a_row, tile.a_column, tile.m, tile.k);
    const std::int64_t height = ceil_div(tile.m, ceil_div(tile.m, kRows));
    const std::int64_t wide = (kDistantPlaces + 1 - tile.m) * kPanel;
    for (std::int64_t column = 0, width = 0; column < tile.n; column += width) {
      const bool is_wide = wide > kPanel && column + wide <= tile.n;
      width = is_wide ? wide : kPanel;
      for (std::int64_t k = 0; k < tile.k; k += kDepth) {
        for (std::int64_t row = 0; row < tile.m; row += height) {
          const S* b = static_cast<const S*>(tile.b) + column * tile.k + k * kPanel;
          Patch patch{a + row * pitch + k,
                      pitch,
                      1,
                      b,
                      kPanel,
                      static_cast<T*>(tile.c) + row * tile.c_row + column,
                      tile.c_row,
                      std::min(kDepth, tile.k - k),
                      std::min(width, tile.n - column),
                      k > 0,
                      kPanel * tile.k};
          patch.fetch_share(b + kDepth * kPanel, row / height, ceil_div(tile.m, height));
          (is_wide ? kWide[height - 1] : kNarrow[std::min(height, tile.m - row) - 1])(patch);
        }
      }
    }
  }

  /// Adds multiples of `kCount` rows of `b` to `sums`, one after the other.
  template <std::int64_t kCount, class S>
  static HWY_INLINE void add_rows(T* sums, const T* a, const S* b, std::int64_t b_row,
                                  std::int64_t width) {
    const Tag tag;
    for (std::int64_t i = 0; i < width; i += kLanes) {
      Vector sum = hn::Load(tag, sums + i);
      // The last vector overlaps the one before.
      const S* from = b + std::min(i, width - kLanes);
      for (std::int64_t k = 0; k < kCount; ++k) {
        sum = hn::MulAdd(hn::Set(tag, a[k]), load_widened(tag, from + k * b_row), sum);
      }
      hn::Store(sum, tag, sums + i);
    }
  }

  /// One row would not repay packing `b`, whose rows are read in place. At least a vector wide.
  template <class S>
  static void row_times_rows(const MatmulTile& tile) {
    constexpr std::int64_t kAtOnce = 8;
    const std::int64_t padded = round_up(tile.n, kLanes);
    T* sums = reinterpret_cast<T*>(scratch(ScratchUse::Tiles, (padded + tile.k) * kSize));
    T* a = sums + padded;
    T* c = static_cast<T*>(tile.c);
    const S* b = static_cast<const S*>(tile.b);
    Operand<T>{tile.a, tile.a_half}.copy_lines(a, tile.k, 0, tile.a_column, 1, tile.k);
    for (std::int64_t first = 0; first < tile.k; first += kDepth) {
      std::fill_n(sums, padded, T{0});
      const std::int64_t end = std::min(tile.k, first + kDepth);
      std::int64_t k = first;
      for (; k + kAtOnce <= end; k += kAtOnce) {
        add_rows<kAtOnce>(sums, a + k, b + k * tile.b_row, tile.b_row, tile.n);
      }
      for (; k < end; ++k) add_rows<1>(sums, a + k, b + k * tile.b_row, tile.b_row, tile.n);
      std::memmove(sums + tile.n - kLanes, sums + padded - kLanes, kLanes * kSize);
      for (std::int64_t i = 0; i < tile.n; ++i) c[i] = first == 0 ? sums[i] : c[i] + sums[i];
    }
  }

  static void matrix_times_matrix(const MatmulTile& tile) {
    if (tile.b_in_panels && tile.m <= kFewRows) {
      with_stored_type<T>(tile.b_half, [&]<class S>(const S* /*type*/) {
        stream_panels<S>(tile, std::make_integer_sequence<std::int64_t, kRows>());
      });
      return;
    }
    if (tile.m == 1 && tile.b_column == 1 && tile.n >= kLanes && !tile.subtracts) {
      with_stored_type<T>(tile.b_half,
                          [&]<class S>(const S* /*type*/) { row_times_rows<S>(tile); });
      return;
    }
    const bool a_in_place = !tile.a_half && (tile.a_column == 1 || tile.n <= kPanel ||
                                             tile.k * tile.a_column * kSize <= kUnpackedBytes);
    T* packed_b = reinterpret_cast<T*>(
        scratch(ScratchUse::Tiles, kDepth * kBlockBytes + kPackedRows * kPitch * kSize));
    T* packed_a = packed_b + kDepth * kBlockColumns;
    const std::int64_t width = round_up(ceil_div(tile.n, ceil_div(tile.n, kBlockColumns)), kPanel);
    for (std::int64_t column = 0; column < tile.n; column += width) {
      for (std::int64_t k = 0; k < tile.k; k += kDepth) {
        Patch block{.c = static_cast<T*>(tile.c) + column,
                    .c_row = tile.c_row,
                    .depth = std::min(kDepth, tile.k - k),
                    .columns = std::min(width, tile.n - column),
                    .accumulate = k > 0 || tile.subtracts,
                    .sign = tile.subtracts ? T{-1} : T{1}};
        const std::int64_t panel_pitch = place_b(block, tile, k, column, packed_b, packed_a);
        const Operand<T> a = Operand<T>{tile.a, tile.a_half} + k * tile.a_column;
        block.a = a_in_place ? a.elements() : packed_a;
        block.a_row = a_in_place ? tile.a_row : kPitch;
        block.a_column = a_in_place ? tile.a_column : 1;
        const bool streams =
            tile.b_in_panels && !tile.b_half && a_in_place && tile.m <= kMostStreamingRows;
        const std::int64_t next_block =
            k + kDepth < tile.k ? kDepth * kPanel : width * tile.k - k * kPanel;
        const std::int64_t most = a_in_place ? tile.m : kPackedRows;
        for (std::int64_t row = 0; row < tile.m; row += most, block.c += most * tile.c_row) {
          const std::int64_t height = std::min(most, tile.m - row);
          if (!a_in_place) {
            (a + row * tile.a_row)
                .copy_lines(packed_a, kPitch, tile.a_row, tile.a_column, height, block.depth);
          }
          sweep(block, height, panel_pitch, streams ? next_block : 0);
        }
      }
    }
  }

  /// The products of `a` with some columns of `b`, which are `pitch` apart, as their places in `c`
  /// are `gap`.
  template <class S, std::int64_t... I>
  static HWY_INLINE void dots(T* c, std::int64_t gap, const T* a, const S* b, std::int64_t pitch,
                              std::int64_t length,
                              std::integer_sequence<std::int64_t, I...> /*columns*/) {
    const Tag tag;
    std::array<double, sizeof...(I)> totals{};
    std::int64_t i = 0;
    while (i + kLanes <= length) {
      const std::int64_t end = std::min(length, i + kDepth * kLanes / 2);
      std::array even{(static_cast<void>(I), hn::Zero(tag))...};
      std::array odd = even;
      const auto add = [&](auto& sums) HWY_ATTR {
        const Vector factor = hn::LoadU(tag, a + i);
        ((sums[I] = hn::MulAdd(factor, load_widened(tag, b + I * pitch + i), sums[I])), ...);
        i += kLanes;
      };
      while (i + 2 * kLanes <= end) {
        add(even);
        add(odd);
      }
      if (i + kLanes <= end) add(even);
      ((totals[I] += hn::GetLane(hn::SumOfLanes(tag, hn::Add(even[I], odd[I])))), ...);
    }
    for (; i < length; ++i)
      ((totals[I] += static_cast<double>(a[i]) * widened(b[I * pitch + i])), ...);
    ((c[I * gap] = static_cast<T>(totals[I])), ...);
  }

  template <class S>
  static HWY_FLATTEN void row_times_columns(const MatmulTile& tile, const T* a) {
    T* c = static_cast<T*>(tile.c);
    const S* b = static_cast<const S*>(tile.b);
    const std::int64_t gap = tile.n / kDistantPlaces;
    for (std::int64_t i = 0; i < gap; ++i) {
      dots(c + i, gap, a, b + i * tile.b_column, gap * tile.b_column, tile.k,
           std::make_integer_sequence<std::int64_t, kDistantPlaces>());
    }
    for (std::int64_t i = gap * kDistantPlaces; i < tile.n; ++i) {
      dots(c + i, 0, a, b + i * tile.b_column, 0, tile.k,
           std::make_integer_sequence<std::int64_t, 1>());
    }
  }

  static void vector_times_matrix(const MatmulTile& tile) {
    const Operand<T> a{tile.a, tile.a_half};
    const T* row = a.elements();
    if (a.half || tile.a_column != 1) {
      T* copied = reinterpret_cast<T*>(scratch(ScratchUse::Tiles, tile.k * sizeof(T)));
      a.copy_lines(copied, tile.k, 0, tile.a_column, 1, tile.k);
      row = copied;
    }
    with_stored_type<T>(tile.b_half,
                        [&]<class S>(const S* /*type*/) { row_times_columns<S>(tile, row); });
  }
};

/// Signed integers use the unsigned type of their size, whose wrapped products have the same bits.
template <class T>
HWY_INLINE T multiply_add(T a, T b, T sum) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(sum + 1U * a * b);
  } else {
    // Fused on purpose: a vectoriser may fuse this pattern in some iterations and not in others.
    return {std::fma(a.real(), b.real(), std::fma(-a.imag(), b.imag(), sum.real())),
            std::fma(a.real(), b.imag(), std::fma(a.imag(), b.real(), sum.imag()))};
  }
}

/// Adds multiples of the rows of `b`, reading it in place. For integers and complex numbers.
template <class T>
void multiply_by_rows(const MatmulTile& given) {
  constexpr std::int64_t kWidth = 4096 / sizeof(T);
  const MatmulTile tile = given;
  std::array<T, kWidth> sums;
  for (std::int64_t column = 0; column < tile.n; column += kWidth) {
    const std::int64_t width = std::min(kWidth, tile.n - column);
    for (std::int64_t first = 0; first < tile.k; first += kDepth) {
      for (std::int64_t row = 0; row < tile.m; ++row) {
        std::fill_n(sums.data(), width, T{});
        for (std::int64_t k = first; k < std::min(tile.k, first + kDepth); ++k) {
          const T a = static_cast<const T*>(tile.a)[row * tile.a_row + k * tile.a_column];
          const T* b = static_cast<const T*>(tile.b) + k * tile.b_row + column * tile.b_column;
          if (tile.b_column == 1) {
            for (std::int64_t i = 0; i < width; ++i) sums[i] = multiply_add(a, b[i], sums[i]);
          } else {
            for (std::int64_t i = 0; i < width; ++i) {
              sums[i] = multiply_add(a, b[i * tile.b_column], sums[i]);
            }
          }
        }
        T* c = static_cast<T*>(tile.c) + row * tile.c_row + column;
        for (std::int64_t i = 0; i < width; ++i) {
          c[i] = first == 0 ? sums[i] : static_cast<T>(c[i] + sums[i]);
        }
      }
    }
  }
}

template <class T>
void add_type(Kernels& table) {
  constexpr DType kDType = dtype_of<T>();
  if constexpr (std::floating_point<T>) {
    table.matmul[kDType] = Gemm<T>::matrix_times_matrix;
    table.vector_matmul[kDType] = Gemm<T>::vector_times_matrix;
    table.panel_columns[kDType] = Gemm<T>::kPanel;
  } else if constexpr (is_integer(kDType)) {
    table.matmul[kDType] = table.vector_matmul[kDType] = multiply_by_rows<std::make_unsigned_t<T>>;
  } else if constexpr (kIsComplex<T>) {
    table.matmul[kDType] = table.vector_matmul[kDType] = multiply_by_rows<T>;
  }
}

template <class... T>
void add_all(Kernels& table, std::type_identity<std::tuple<T...>> /*types*/) {
  (add_type<T>(table), ...);
}

}  // namespace

void add_matmul(Kernels& table) { add_all(table, std::type_identity<ElementTypes>()); }

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_matmul);
void add_matmul_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_matmul)(table); }
}  // namespace ndloom::cpu
#endif
