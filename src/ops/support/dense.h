#pragma once

#include "ndloom/tensor.h"
#include "ops/support/axes.h"

// Operands for kernels that walk memory in its own order.
namespace ndloom::ops {

/// `x` with no gaps and its axes in their order. It is copied only if need be.
Tensor without_gaps(const Tensor& x);
/// Whether each slice of `x`, which has no gaps, is one run of memory.
bool slices_are_rows(const Tensor& x, const Geometry& geometry);
/// Room for a result with the shape, strides and dtype of `like`, which has no gaps.
Tensor new_like(const Tensor& like, std::string_view operation);
/// A gradient with the strides and dtype of `like`. Nothing is recorded.
Tensor laid_out_like(const Tensor& g, const Tensor& like, std::string_view operation);

}  // namespace ndloom::ops
