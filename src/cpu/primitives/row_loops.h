#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/kernels.h"

// What the norms and softmax ask of each instruction set. A coefficient is a number for a whole
// patch, or a pointer to one for each column.
namespace ndloom::cpu {

/// How many pieces of `size` elements make a thread's portion.
inline std::int64_t row_grain(std::int64_t size) {
  return std::max<std::int64_t>(1, (32 << 10) / size);
}

/// The same rectangle of an input, of a result's gradient, and of an output.
template <class T>
struct RowPatch {
  const T* x;
  /// Null on the way forward.
  const T* g;
  T* out;
  std::int64_t rows;
  std::int64_t length;
  std::int64_t pitch;
};

/// A standardized value is `(x * scale - centre) * factor + offset`. The scale is a power of two
/// that keeps squares in range, and the offset makes up for the rounding of the centre.
template <class Coefficient>
struct NormFrame {
  Coefficient scale;
  Coefficient centre;
  Coefficient factor;
  Coefficient offset;
};

/// The sums of some terms, and of their products with the standardized values. The terms are the
/// gradients, or on the way forward those values themselves.
struct NormSums {
  double plain = 0;
  double products = 0;

  void add(const NormSums& more, double weight = 1) {
    plain += more.plain * weight;
    products += more.products * weight;
  }
};

/// With `z` for the standardized values. A null weight is one, and a null bias zero.
template <class T, class OfGroup, class OfChannel>
struct NormWriters {
  /// `z * weight + bias`.
  void (*result)(RowPatch<T> patch, NormFrame<OfGroup> frame, OfChannel weight, OfChannel bias);
  /// `(g * weight - level - z * trend) * factor * scale`.
  void (*gradient)(RowPatch<T> patch, NormFrame<OfGroup> frame, OfChannel weight, OfGroup level,
                   OfGroup trend);
};

/// A row's shares are `exp(x - peak) / total`.
struct Exponentials {
  double peak;
  double total;
};

template <class T>
struct RowLoops {
  NormSums (*sums)(RowPatch<T> patch, NormFrame<T> frame);
  /// Adds each column's sums to its place in `plain` and `products`.
  void (*column_sums)(RowPatch<T> patch, NormFrame<const T*> frame, T* plain, T* products);
  /// Does that too, for one row of gradients, and returns the sums of them times their weights.
  NormSums (*weighted_sums)(RowPatch<T> patch, NormFrame<T> frame, const T* weight, T* plain,
                            T* products);
  NormWriters<T, T, T> runs;
  NormWriters<T, T, const T*> rows;
  NormWriters<T, const T*, const T*> columns;

  /// Writes the shares too, if given where.
  Exponentials (*softmax)(const T* x, T* shares, std::int64_t length);
  /// `(x - first) - second`.
  void (*lower)(const T* x, T* out, std::int64_t length, T first, T second);
  void (*softmax_gradient)(const T* shares, const T* g, T* out, std::int64_t length);
  void (*log_softmax_gradient)(const T* shares, const T* g, T* out, std::int64_t length);
};

struct RowKernels {
  RowLoops<float> float32;
  RowLoops<double> float64;
};

/// Calls `body` with the loops for float32 or float64.
template <class Body>
void with_row_loops(DType dtype, const Body& body) {
  if (dtype == DType::Float32) {
    body(kernels().rows->float32);
  } else {
    body(kernels().rows->float64);
  }
}

}  // namespace ndloom::cpu
