#pragma once

#include <concepts>
#include <cstdint>

#include "cpu/kernels.h"
#include "kernel/primitives/recurrence.h"

// What attention and recurrence ask of each instruction set, for float and double.
namespace ndloom::cpu {

/// A matrix with adjacent columns.
template <class T>
struct Rows {
  T* data;
  std::int64_t pitch;

  T* operator[](std::int64_t row) const { return data + row * pitch; }
};

/// `c = a b`, or `c += a b`, read where it lies. `columns` is a whole number of vectors.
template <class T>
struct SmallProduct {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  const T* a;
  std::int64_t a_row;
  std::int64_t a_column;
  Rows<T> b;
  Rows<T> c;
  bool accumulate;
};

/// Numbers that belong to a few queries, in lines of whole vectors with no gaps. A query has a lane
/// of every line, so that nothing is summed across lanes; or a line, if they are too few for that.
template <class T>
struct QueryTile {
  T* data;
  std::int64_t lines;
  std::int64_t length;
  bool by_lines;

  std::int64_t size() const { return lines * length; }
  Rows<T> rows() const { return {data, length}; }
  std::int64_t query_stride() const { return by_lines ? length : 1; }
  std::int64_t item_stride() const { return by_lines ? 1 : length; }
};

/// A pointer to a value for each query of a tile is padded as the tile is.
template <class T>
struct AttentionLoops {
  std::int64_t lanes;
  /// The columns of a product whose sums the registers hold.
  std::int64_t panel;
  void (*multiply)(const SmallProduct<T>& product);
  /// The products of `a` with `count` rows of `b`. `width` is a whole number of vectors.
  void (*dots)(T* to, const T* a, Rows<T> b, std::int64_t count, std::int64_t width);
  void (*scale)(const QueryTile<T>& tile, const T* factors);
  std::int64_t (*count_equal)(const T* x, std::int64_t count, T value);
  /// Adds the mask, unless it stands for bools. Where it equals `closed`, a score becomes -inf.
  void (*apply_mask)(const QueryTile<T>& scores, const T* mask, T closed);
  /// One step of a running softmax: the scores become `exp(score - largest)`, and `decay` is the
  /// factor by which earlier terms shrink.
  void (*soften)(const QueryTile<T>& scores, T* largest, T* total, T* decay);
  /// Turns scores into weights, and the weights' gradient `slopes` into the scores'. `expected` is
  /// that gradient's mean under the weights. `kept` is dropout's factors, or null.
  void (*differentiate)(const QueryTile<T>& scores, T* slopes, const T* kept, const T* largest,
                        const T* reciprocal, const T* expected);
};

/// One step of one sequence.
template <class T>
struct CellStep {
  const T* terms;
  const T* bias;
  /// The hidden state times its weight, which becomes what a trace holds after the state.
  T* gates;
  /// Updated, except for a hidden state that is yet to be projected.
  T* state;
};

template <class T>
struct CellGradient {
  const T* trace;
  /// The gradient of the hidden state before any projection.
  const T* of_hidden;
  /// That of the state, which becomes that of the state before, without the hidden weight's part.
  T* of_state;
  T* of_terms;
  /// Written for a GRU alone.
  T* of_hidden_terms;
};

template <class T>
struct SequenceLoops {
  AttentionLoops<T> attention;
  void (*step_cell)(const kernel::RecurrentLayer& layer, const CellStep<T>& step);
  void (*differentiate_cell)(const kernel::RecurrentLayer& layer, const CellGradient<T>& step);
};

struct AttentionKernels {
  SequenceLoops<float> of_float;
  SequenceLoops<double> of_double;
};

template <class T>
const SequenceLoops<T>& sequence_loops() {
  if constexpr (std::same_as<T, float>) {
    return kernels().attention->of_float;
  } else {
    return kernels().attention->of_double;
  }
}

}  // namespace ndloom::cpu
