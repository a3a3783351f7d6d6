#pragma once

#include "ndloom/tensor.h"

namespace ndloom::ops {

/// `matmul` of checked operands, left in `computed`, which is no half type. Where that is float32,
/// half operands are read as they are: neither the call nor the tape keeps a wider copy.
Tensor unrounded_product(const Tensor& a, const Tensor& b, DType computed);

}  // namespace ndloom::ops
