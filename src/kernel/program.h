#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/element.h"
#include "core/storage.h"
#include "kernel/op.h"
#include "ndloom/shape.h"

namespace ndloom::kernel {

/// The index of the step that computes a value.
using Value = std::int16_t;

/// Where a program reads or writes, with one stride for each axis of its shape.
struct Access {
  /// Null for an input that reads as its own element offsets.
  Storage* storage;
  DType dtype;
  std::int64_t offset;
  Strides strides;
};

struct Step {
  enum class Kind : std::uint8_t { Load, Constant, Cast, Apply };

  Kind kind;
  Op op;
  DType dtype;
  /// The dtype cast from, or that `op` computes in. `op` never computes in a half type.
  DType source_dtype;
  /// Earlier values; for a load or a constant, its index among the inputs or constants.
  std::array<Value, kMaxArity> arguments;

  std::size_t value_arguments() const {
    if (kind == Kind::Apply) return info(op).arity;
    return kind == Kind::Cast ? 1 : 0;
  }
};

struct Output {
  Access access;
  Value value;
  /// How many parts like this one are written before any is read, if the program is one of a
  /// series.
  std::int64_t parts = 1;
};

/// Sees the program's positions as `outer x length x inner`, and reduces the middle axis.
struct ReducedOutput {
  ReduceOp op;
  /// float32, float64, int64 or complex for sums; never a half type.
  Value value;
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
  /// The `outer * inner` results have a shape of their own, which `access` refers to.
  Shape shape;
  Access access;
};

/// One pass over memory, for any device: at each position of `shape`, run the steps and store the
/// outputs. Row-major order is the best one to visit positions in. An output overlaps an input
/// only if they have the same element at every position.
struct Program {
  Shape shape;
  std::int64_t size = 0;
  /// Some input runs fastest along the second-to-last axis, so the last two are best tiled.
  bool transposes = false;
  /// It is one band of a series, and the next band's inputs are best fetched while it runs.
  bool is_band = false;
  SmallVector<Access, 4> inputs;
  SmallVector<Element, 4> constants;
  SmallVector<Step, 16> steps;
  SmallVector<Output, 2> outputs;
  std::optional<ReducedOutput> reduced;
};

/// Drops axes of length one, and merges neighbours that every set of strides crosses evenly.
void merge_axes(Shape& shape, const SmallVector<Strides*, 8>& strides);

/// The dtype that a reduction accumulates values of `dtype` in.
constexpr DType accumulator_dtype(ReduceOp op, DType dtype) {
  if (!accumulates(op) || !is_inexact(dtype)) return dtype;
  return is_complex(dtype) ? DType::Complex128 : DType::Float64;
}

}  // namespace ndloom::kernel
