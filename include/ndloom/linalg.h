#pragma once

#include "ndloom/tensor.h"

namespace ndloom {

/// The matrix product, as NumPy has it: leading axes broadcast, and a vector counts as a row on
/// the left or a column on the right.
Tensor matmul(const Tensor& a, const Tensor& b);
/// The same, written into `out`, which is returned.
Tensor matmul(const Tensor& a, const Tensor& b, const Tensor& out);

}  // namespace ndloom
