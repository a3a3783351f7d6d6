#pragma once

#include "ndloom/tensor.h"

namespace ndloom::ops {

/// The mean in float64 or complex128, with the reduced axes kept.
Tensor wide_mean(const Tensor& x, const Axes& axes);

}  // namespace ndloom::ops
