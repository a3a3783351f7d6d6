#pragma once

#include <vector>

#include "kernel/primitives/resampling.h"
#include "ops/nn/images.h"

namespace ndloom::ops {

/// Applies a matrix along each axis of space of `x`, which has `layout`, and records the gradient.
/// `x` holds floats or uint8, or else each band copies one element.
Tensor weighted_sums(const Tensor& x, const ImageLayout& layout,
                     std::vector<kernel::AxisWeights> axes);

/// The means of `count` windows that cover a length, as adaptive pooling chooses them.
kernel::AxisWeights adaptive_means(std::int64_t length, std::int64_t count);

}  // namespace ndloom::ops
