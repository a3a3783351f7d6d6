#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "kernel/op.h"

namespace ndloom::kernel {
struct Random;
}

// The precompiled loops, as chosen for this CPU. cpu/simd/ builds them once per instruction set.
namespace ndloom::cpu {

/// Loops advance this many elements at a time.
inline constexpr std::size_t kGroup = 32;
inline constexpr std::size_t kWidestElement = 16;

/// Consecutive elements, or one value repeated.
struct Stream {
  static constexpr std::size_t kAdvancing = ~std::size_t{0};
  static constexpr std::size_t kRepeating = 0;

  /// A repeating stream holds `kGroup` copies, or as many as the loop has elements if fewer.
  const void* data;
  /// ANDed with a group's starting index, so that one loop serves both kinds.
  std::size_t mask;
};

/// `out` may be one of the advancing inputs if their elements have the same size.
using Loop = void (*)(void* out, const Stream* inputs, std::size_t count);

/// What one operation of a chain does to the running value `x`. `SubtractFrom` and `DivideInto` put
/// their operand first.
enum class Link : std::uint8_t {
  None,
  Square,
  Relu,
  Add,
  Subtract,
  Multiply,
  Divide,
  SubtractFrom,
  DivideInto,
  Clamp
};
constexpr std::size_t operands_of(Link link) {
  return link == Link::Clamp ? 2 : link >= Link::Add ? 1 : 0;
}
inline constexpr std::size_t kLinkKinds = 10;
inline constexpr std::size_t kMostLinks = 3;
/// The links are the index's digits in base `kLinkKinds`, the last one lowest. A loop's inputs are
/// the first `x` and then the operands. Null where there is no such loop.
using ChainLoops = std::array<Loop, kLinkKinds * kLinkKinds * kLinkKinds>;

/// A 2-D copy. Strides are in elements.
struct CopyShape {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t to_row;
  std::int64_t to_column;
  std::int64_t from_row;
  std::int64_t from_column;
};
using Copy = void (*)(void* to, const void* from, const CopyShape& shape);

struct Accumulators {
  std::byte* values;
  /// Used by argmax and argmin alone.
  std::int64_t* positions;
};

/// `first` is the position, along the reduced axis, of the first value given.
struct Reducer {
  void (*clear)(Accumulators into, std::size_t count);
  /// Folds each row into its own accumulator. Giving a row in parts of a multiple of 1,024
  /// elements has the same result as giving it whole.
  void (*rows)(Accumulators into, const void* values, std::size_t rows, std::size_t length,
               std::int64_t first);
  /// Folds each column into its own accumulator, row by row. Rows are `pitch` elements apart.
  void (*columns)(Accumulators into, const void* values, std::size_t rows, std::size_t width,
                  std::size_t pitch, std::int64_t first);
  void (*merge)(Accumulators into, Accumulators from, std::size_t count);
};

/// `c = a b` for one rectangle of a product. Strides are in elements; `c`'s columns are adjacent.
struct MatmulTile {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  const void* a;
  std::int64_t a_row;
  std::int64_t a_column;
  const void* b;
  std::int64_t b_row;
  std::int64_t b_column;
  void* c;
  std::int64_t c_row;
  /// The operands of a float32 product may be stored in a half type.
  std::optional<DType> a_half = std::nullopt;
  std::optional<DType> b_half = std::nullopt;
  /// Set by `Panels`, in place of `b`'s strides. Not for `vector_matmul`.
  bool b_in_panels = false;
  /// `c -= a b`, for `matmul` in float32 and float64 without panels.
  bool subtracts = false;
};
inline std::optional<DType> half_type(DType dtype) {
  return dtype == DType::Float16 || dtype == DType::BFloat16 ? std::optional(dtype) : std::nullopt;
}
/// An element's result does not depend on which tile it falls in.
using Matmul = void (*)(const MatmulTile& tile);
/// Tiles are best cut at multiples of these.
inline constexpr std::int64_t kMatmulRowUnit = 6;
inline constexpr std::int64_t kMatmulColumnUnit = 64;

/// Strips of `kMatmulRowUnit` rows, each column by column up to the diagonal, and the last one
/// padded from the identity. An upper triangle has its rows and columns reversed, to look lower.
struct PackedTriangle {
  const void* strips;
  bool is_upper;
};
/// Solves for the columns of `b` in place, with each triangle in turn.
struct Substitution {
  std::span<const PackedTriangle> triangles;
  std::int64_t side;
  std::int64_t columns;
  void* b;
  std::int64_t b_row;
  std::int64_t b_column;
  /// If set, `b` is not read: it stands for the identity's columns from this one on.
  std::optional<std::int64_t> first_one = std::nullopt;
};

/// Philox4x32-10: four words for each of `count` counters, a multiple of `kGroup`.
using Philox = void (*)(std::uint32_t* words, std::uint64_t key, std::uint64_t counter,
                        std::size_t count);

/// Fills a range of `out` with float draws. It starts at a multiple of `kDrawBlock`.
using Draw = void (*)(const kernel::Random& random, void* out, std::int64_t begin,
                      std::int64_t end);
inline constexpr std::int64_t kDrawBlock = 1024;

struct Sifted {
  std::int64_t below;
  std::int64_t between;
};

/// Keys are unsigned, of 64 bits for elements of that size and otherwise of 32.
struct Sorter {
  /// False if a key would not give its element back, as that of a negative zero does not.
  bool (*make_keys)(void* keys, const void* elements, std::size_t count, bool descending);
  void (*restore)(void* elements, const void* keys, std::size_t count, bool descending);
  /// Lists the indices of the keys from `low` to `high`, inclusive, and counts those below.
  Sifted (*sift)(std::uint16_t* found, const void* keys, std::size_t count, std::uint64_t low,
                 std::uint64_t high);
  /// `(clamp(key, low, high) - low) >> shift`.
  void (*find_cells)(std::uint16_t* cells, const void* keys, std::size_t count, std::uint64_t low,
                     std::uint64_t high, int shift);
};
/// Stable, by 32-bit keys. Returns whichever of the two arrays holds the result.
using RadixSort = void* (*)(void* entries, void* spare, std::size_t count);

template <class T>
struct ByDType : std::array<T, kDTypeCount> {
  T& operator[](DType dtype) { return this->data()[static_cast<std::size_t>(dtype)]; }
  const T& operator[](DType dtype) const { return this->data()[static_cast<std::size_t>(dtype)]; }
};

/// Each family of layers describes its own loops, beside its primitive.
struct ConvolutionKernels;
struct PoolingKernels;
struct RowKernels;
struct AttentionKernels;
struct FftKernels;

struct Kernels {
  std::array<ByDType<Loop>, kernel::kOps.size()> elementwise;
  /// By source, then destination. A cast to the same dtype is a copy.
  ByDType<ByDType<Loop>> cast;
  ByDType<Copy> copy;
  /// A copy that bypasses the cache; `fence` makes its stores visible.
  void (*stream)(void* to, const void* from, std::size_t bytes);
  void (*fence)();
  /// For float32 and float64.
  ByDType<const ChainLoops*> chains;
  std::array<ByDType<Reducer>, kernel::kReduceNames.size()> reducers;
  ByDType<Matmul> matmul;
  /// For one row times a `b` whose columns lie in order, which no packing would repay.
  ByDType<Matmul> vector_matmul;
  /// The width of a panel of `b`, for float32 and float64.
  ByDType<std::int64_t> panel_columns;
  /// For float32 and float64.
  ByDType<void (*)(const Substitution& call)> substitute;
  Philox philox;
  ByDType<Draw> draw;
  ByDType<Sorter> sorters;
  RadixSort sort_keys;
  RadixSort sort_by_high_half;
  const ConvolutionKernels* convolution;
  const PoolingKernels* pooling;
  const RowKernels* rows;
  const AttentionKernels* attention;
  const FftKernels* fft;

  Loop loop(kernel::Op op, DType dtype) const {
    return elementwise[static_cast<std::size_t>(op)][dtype];
  }
};

const Kernels& kernels();

/// Each fills in its part for the instruction set that Highway has chosen.
void add_elementwise_kernels(Kernels& table);
void add_chain_kernels(Kernels& table);
void add_cast_kernels(Kernels& table);
void add_copy_kernels(Kernels& table);
void add_reduce_kernels(Kernels& table);
void add_matmul_kernels(Kernels& table);
void add_substitution_kernels(Kernels& table);
void add_random_kernels(Kernels& table);
void add_sort_kernels(Kernels& table);
void add_convolution_kernels(Kernels& table);
void add_pooling_kernels(Kernels& table);
void add_row_kernels(Kernels& table);
void add_attention_kernels(Kernels& table);
void add_fft_kernels(Kernels& table);

}  // namespace ndloom::cpu
