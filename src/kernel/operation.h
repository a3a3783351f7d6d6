#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/array.h"
#include "core/element.h"
#include "core/geometry.h"
#include "kernel/op.h"

namespace ndloom::kernel {

struct Argument {
  /// Null for a constant. An array with no storage reads as its own element offsets, in int64.
  const Array* array = nullptr;
  Element constant;

  Storage* storage() const { return array == nullptr ? nullptr : array->storage; }
  DType dtype() const { return array == nullptr ? constant.dtype : array->dtype; }
};

struct Reduction {
  ReduceOp op;
  AxisSet axes;
  /// The input's axes from slowest to fastest in memory, which fixes the order of accumulation.
  Dims order;
};

/// One checked call, in the form that can be fused. It borrows its arrays.
///
/// The arguments are converted to `dtype` and broadcast, and `op`'s result is converted to the
/// dtype of `out`. An argument never overlaps `out` unless it has exactly the same elements.
struct Operation {
  Op op = Op::Positive;
  DType dtype = DType::Float32;
  std::array<Argument, kMaxArity> arguments;
  /// For a reduction, `out` has the first argument's rank, with length one on the reduced axes.
  const Array* out = nullptr;
  const Reduction* reduction = nullptr;

  std::size_t arity() const { return info(op).arity; }
  /// The array whose positions the operation visits.
  const Array& domain() const { return reduction == nullptr ? *out : *arguments[0].array; }
};

}  // namespace ndloom::kernel
