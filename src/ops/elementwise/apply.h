#pragma once

#include <span>

#include "kernel/op.h"
#include "ndloom/tensor.h"

// Any row of the elementwise table, chosen at run time.
namespace ndloom::ops {

using Operands = std::span<const Operand>;

Tensor apply(kernel::Op op, Operands operands);
/// Writes the result into `out`, whose shape the operands must broadcast to.
void apply_into(kernel::Op op, Operands operands, const Tensor& out);

/// Records `result` as `op` of `operands`, which met in `dtype`.
void record_elementwise(kernel::Op op, Operands operands, DType dtype, const Tensor& result);

}  // namespace ndloom::ops
