#pragma once

#include "ndloom/tensor.h"

// Activations of the form `x * gate(x)`.
namespace ndloom::ops {

/// This far from zero every gate is exactly zero or one, and flat.
inline constexpr double kSaturated = 1e4;

/// The second derivatives of those that are rows of the table.
Tensor gelu_curvature(const Tensor& x);
Tensor tanh_gelu_curvature(const Tensor& x);
Tensor silu_curvature(const Tensor& x);

}  // namespace ndloom::ops
