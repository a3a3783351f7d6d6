#pragma once

#include "ndloom/tensor.h"
#include "tensor/node.h"

namespace ndloom::ops {

/// Whether the operations that made the matrices of `node` shrink the gradient `part` to within
/// `tolerance` of what they make of `whole`. So `x.T @ x` does with one that lies among its null
/// vectors. Only a few steps are tried, and none that runs a user's code.
bool is_negligible_upstream(Node& node, const Tensor& part, const Tensor& whole, double tolerance);

}  // namespace ndloom::ops
