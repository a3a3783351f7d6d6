#pragma once

#include <cstdint>

#include "ndloom/tensor.h"

namespace ndloom::ops {

/// Whether `row_cross_entropies` can take these logits.
bool has_cross_entropy_kernel(const Tensor& logits);

/// Minus the `log_softmax`, along the last axis, of each row's class; zero where that is `ignored`.
/// The logits are float32 or float64. The classes are row-major int64, and are not checked.
Tensor row_cross_entropies(const Tensor& logits, const Tensor& classes, std::int64_t ignored);

}  // namespace ndloom::ops
