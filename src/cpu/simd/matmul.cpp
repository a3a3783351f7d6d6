// Matrix products. Within one routine an element's order of summation does not depend on how the
// product was tiled, and so not on the thread count. Products with one row or one column have
// routines of their own, whose last bits differ from those of the same row in a larger product.

#include <algorithm>
#include <array>
#include <complex>
#include <concepts>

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
/// A `b` this small is read in place.
constexpr std::int64_t kUnpackedBytes = 16 << 10;

template <class T>
struct Gemm {
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  static constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(Tag()));
  static constexpr std::int64_t kPanel = kVectors * kLanes;
  static constexpr auto kBlockColumns = static_cast<std::int64_t>(kBlockBytes / sizeof(T));

  /// At most `kRows` by `kPanel` elements of `c`, over one block of k.
  struct Patch {
    const T* a;
    std::int64_t a_row;
    std::int64_t a_column;
    const T* b;
    std::int64_t b_row;
    T* c;
    std::int64_t c_row;
    std::int64_t depth;
    std::int64_t columns;
    bool accumulate;
  };

  static HWY_INLINE void store(Vector sum, T* c, std::int64_t columns, bool accumulate) {
    const Tag tag;
    if (HWY_LIKELY(columns >= kLanes)) {
      hn::StoreU(accumulate ? hn::Add(hn::LoadU(tag, c), sum) : sum, tag, c);
      return;
    }
    std::array<T, kLanes> lanes;
    hn::StoreU(sum, tag, lanes.data());
    for (std::int64_t i = 0; i < columns; ++i) c[i] = accumulate ? c[i] + lanes[i] : lanes[i];
  }

  /// The accumulators are a parameter pack, so that they stay in registers.
  template <std::int64_t kWidth, std::int64_t... I, class... Sums>
  static HWY_INLINE void multiply_into(const Patch& patch,
                                       std::integer_sequence<std::int64_t, I...> /*indices*/,
                                       Sums... sums) {
    const Tag tag;
    const T* a = patch.a;
    const T* b = patch.b;
    const std::int64_t a_row = patch.a_row;
    const std::int64_t a_column = patch.a_column;
    const std::int64_t b_row = patch.b_row;
    T* c = patch.c;
    const std::int64_t c_row = patch.c_row;
    (__builtin_prefetch(c + I / kWidth * c_row + I % kWidth * kLanes, 1), ...);
    HWY_UNROLL(4)
    for (std::int64_t left = patch.depth; left > 0; --left, a += a_column, b += b_row) {
      ((sums = hn::MulAdd(hn::Set(tag, a[I / kWidth * a_row]),
                          hn::LoadU(tag, b + I % kWidth * kLanes), sums)),
       ...);
    }
    const std::int64_t columns = patch.columns;
    const bool accumulate = patch.accumulate;
    (store(sums, c + I / kWidth * c_row + I % kWidth * kLanes, columns - I % kWidth * kLanes,
           accumulate),
     ...);
  }

  template <std::int64_t kWidth, std::int64_t... I>
  static HWY_INLINE void multiply_from_zero(const Patch& patch,
                                            std::integer_sequence<std::int64_t, I...> indices) {
    multiply_into<kWidth>(patch, indices, (static_cast<void>(I), hn::Zero(Tag()))...);
  }

  template <std::int64_t kHeight, std::int64_t kWidth>
  static HWY_NOINLINE void multiply_patch(const Patch& patch) {
    multiply_from_zero<kWidth>(patch, std::make_integer_sequence<std::int64_t, kHeight * kWidth>());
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

  /// Sweeps strips of `a`, which stay in L1, across the panels of `b`.
  static void sweep(Patch patch, std::int64_t rows, std::int64_t panel_pitch) {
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
        kRoutines[(height - 1) * kVectors + (patch.columns - 1) / kLanes](patch);
        patch.b += panel_pitch;
      }
    }
  }

  static void multiply_block(Patch block, std::int64_t rows, std::int64_t panel_pitch,
                             T* packed_a) {
    if (packed_a == nullptr) {
      sweep(block, rows, panel_pitch);
      return;
    }
    // The odd pitch keeps the rows of a strip in different cache sets.
    constexpr std::int64_t kPitch = kDepth + 16;
    for (std::int64_t row = 0; row < rows; row += kPackedRows) {
      const std::int64_t height = std::min(kPackedRows, rows - row);
      kernels().copy[dtype_of<T>()](packed_a, block.a + row * block.a_row,
                                    {height, block.depth, kPitch, 1, block.a_row, block.a_column});
      Patch part = block;
      part.a = packed_a;
      part.a_row = kPitch;
      part.a_column = 1;
      part.c += row * block.c_row;
      sweep(part, height, panel_pitch);
    }
  }

  static void matrix_times_matrix(const MatmulTile& tile) {
    constexpr auto kSize = static_cast<std::int64_t>(sizeof(T));
    const bool b_in_place =
        tile.b_column == 1 && tile.n % kLanes == 0 && tile.k * tile.b_row * kSize <= kUnpackedBytes;
    const bool a_in_place =
        tile.a_column == 1 || tile.n <= kPanel || tile.k * tile.a_column * kSize <= kUnpackedBytes;
    T* packed_b = reinterpret_cast<T*>(
        scratch(ScratchUse::Tiles, kDepth * kBlockBytes + kPackedRows * (kDepth + 16) * kSize));
    T* packed_a = a_in_place ? nullptr : packed_b + kDepth * kBlockColumns;
    const std::int64_t width = round_up(ceil_div(tile.n, ceil_div(tile.n, kBlockColumns)), kPanel);
    for (std::int64_t column = 0; column < tile.n; column += width) {
      for (std::int64_t k = 0; k < tile.k; k += kDepth) {
        Patch block{static_cast<const T*>(tile.a) + k * tile.a_column,
                    tile.a_row,
                    tile.a_column,
                    static_cast<const T*>(tile.b) + k * tile.b_row + column * tile.b_column,
                    tile.b_row,
                    static_cast<T*>(tile.c) + column,
                    tile.c_row,
                    std::min(kDepth, tile.k - k),
                    std::min(width, tile.n - column),
                    k > 0};
        if (!b_in_place) {
          pack(packed_b, block.b, tile.b_row, tile.b_column, block.depth, block.columns);
          block.b = packed_b;
          block.b_row = kPanel;
        }
        multiply_block(block, tile.m, b_in_place ? kPanel : kPanel * block.depth, packed_a);
      }
    }
  }

  static HWY_INLINE T dot(const T* a, const T* b, std::int64_t length) {
    const Tag tag;
    double total = 0;
    std::int64_t i = 0;
    while (i + kLanes <= length) {
      const std::int64_t end = std::min(length, i + kDepth * kLanes);
      Vector even = hn::Zero(tag);
      Vector odd = even;
      Vector third = even;
      Vector fourth = even;
      for (; i + 4 * kLanes <= end; i += 4 * kLanes) {
        even = hn::MulAdd(hn::LoadU(tag, a + i), hn::LoadU(tag, b + i), even);
        odd = hn::MulAdd(hn::LoadU(tag, a + i + kLanes), hn::LoadU(tag, b + i + kLanes), odd);
        third = hn::MulAdd(hn::LoadU(tag, a + i + 2 * kLanes), hn::LoadU(tag, b + i + 2 * kLanes),
                           third);
        fourth = hn::MulAdd(hn::LoadU(tag, a + i + 3 * kLanes), hn::LoadU(tag, b + i + 3 * kLanes),
                            fourth);
      }
      for (; i + kLanes <= end; i += kLanes) {
        even = hn::MulAdd(hn::LoadU(tag, a + i), hn::LoadU(tag, b + i), even);
      }
      total +=
          hn::GetLane(hn::SumOfLanes(tag, hn::Add(hn::Add(even, odd), hn::Add(third, fourth))));
    }
    for (; i < length; ++i) total += static_cast<double>(a[i]) * b[i];
    return static_cast<T>(total);
  }
};

/// Signed integers use the unsigned type of their size, whose wrapped products have the same bits.
template <class T>
HWY_INLINE T multiply_add(T a, T b, T sum) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(sum + 1U * a * b);
  } else if constexpr (kIsComplex<T>) {
    // Fused on purpose: a vectoriser may fuse this pattern in some iterations and not in others.
    return {std::fma(a.real(), b.real(), std::fma(-a.imag(), b.imag(), sum.real())),
            std::fma(a.real(), b.imag(), std::fma(a.imag(), b.real(), sum.imag()))};
  } else {
    return sum + a * b;
  }
}

/// Adds multiples of the rows of `b`, reading it in place. For any dtype and strides.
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
void vector_times_matrix(const MatmulTile& tile) {
  if (tile.b_row != 1) {
    multiply_by_rows<T>(tile);
    return;
  }
  const T* a = static_cast<const T*>(tile.a);
  if (tile.a_column != 1) {
    T* packed = reinterpret_cast<T*>(scratch(ScratchUse::Tiles, tile.k * sizeof(T)));
    for (std::int64_t k = 0; k < tile.k; ++k) packed[k] = a[k * tile.a_column];
    a = packed;
  }
  for (std::int64_t i = 0; i < tile.n; ++i) {
    static_cast<T*>(tile.c)[i] =
        Gemm<T>::dot(a, static_cast<const T*>(tile.b) + i * tile.b_column, tile.k);
  }
}

template <class T>
void add_type(Kernels& table) {
  constexpr DType kDType = dtype_of<T>();
  if constexpr (std::floating_point<T>) {
    table.matmul[kDType] = Gemm<T>::matrix_times_matrix;
    table.vector_matmul[kDType] = vector_times_matrix<T>;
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
