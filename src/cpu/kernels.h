#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernel/backend.h"
#include "kernel/op.h"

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
  /// Folds each row into its own accumulator.
  void (*rows)(Accumulators into, const void* values, std::size_t rows, std::size_t length,
               std::int64_t first);
  /// Folds each column into its own accumulator.
  void (*columns)(Accumulators into, const void* values, std::size_t rows, std::size_t width,
                  std::int64_t first);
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
};
/// An element's result does not depend on which tile it falls in.
using Matmul = void (*)(const MatmulTile& tile);
/// Tiles are best cut at multiples of these.
inline constexpr std::int64_t kMatmulRowUnit = 6;
inline constexpr std::int64_t kMatmulColumnUnit = 64;

/// Philox4x32-10: four words for each of `count` counters, a multiple of `kGroup`.
using Philox = void (*)(std::uint32_t* words, std::uint64_t key, std::uint64_t counter,
                        std::size_t count);

template <class T>
struct ByDType : std::array<T, kDTypeCount> {
  T& operator[](DType dtype) { return this->data()[static_cast<std::size_t>(dtype)]; }
  const T& operator[](DType dtype) const { return this->data()[static_cast<std::size_t>(dtype)]; }
};

struct Kernels {
  std::array<ByDType<Loop>, kernel::kOps.size()> elementwise;
  /// By source, then destination. A cast to the same dtype is a copy.
  ByDType<ByDType<Loop>> cast;
  ByDType<Copy> copy;
  /// A copy that bypasses the cache; `fence` makes its stores visible.
  void (*stream)(void* to, const void* from, std::size_t bytes);
  void (*fence)();
  std::array<ByDType<Reducer>, kernel::kReduceNames.size()> reducers;
  ByDType<Matmul> matmul;
  /// For a product with one row, which no packing would repay.
  ByDType<Matmul> vector_matmul;
  Philox philox;

  Loop loop(kernel::Op op, DType dtype) const {
    return elementwise[static_cast<std::size_t>(op)][dtype];
  }
};

const Kernels& kernels();

/// Each fills in its part for the instruction set that Highway has chosen.
void add_elementwise_kernels(Kernels& table);
void add_cast_kernels(Kernels& table);
void add_copy_kernels(Kernels& table);
void add_reduce_kernels(Kernels& table);
void add_matmul_kernels(Kernels& table);
void add_random_kernels(Kernels& table);

}  // namespace ndloom::cpu
