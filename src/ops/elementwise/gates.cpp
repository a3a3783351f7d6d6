#include "ops/elementwise/gates.h"

#include "core/promotion.h"
#include "kernel/gelu.h"
#include "ndloom/operators.h"

namespace ndloom::ops {
namespace {

Tensor unsaturated(const Tensor& x) {
  return clamp(x.astype(compute_dtype(x.dtype())), -kSaturated, kSaturated);
}

/// Of `x * sigmoid(u)`, given `u` and its first two derivatives.
Tensor logistic_curvature(const Tensor& x, const Tensor& u, const Operand& slope,
                          const Operand& bend) {
  const Tensor open = sigmoid(u);
  const Tensor shut = sigmoid(-u);
  const Tensor spread = open * shut;
  return spread * slope * (2 + x * (shut - open) * slope) + spread * x * bend;
}

}  // namespace

Tensor gelu_curvature(const Tensor& x) {
  const Tensor squares = square(unsaturated(x));
  return exp(-0.5 * squares) * kernel::kNormalPeak * (2 - squares);
}

Tensor tanh_gelu_curvature(const Tensor& x) {
  using kernel::kGeluCubic;
  using kernel::kGeluLinear;
  const Tensor v = unsaturated(x);
  return logistic_curvature(v, v * (kGeluLinear + kGeluCubic * square(v)),
                            kGeluLinear + 3 * kGeluCubic * square(v), 6 * kGeluCubic * v);
}

Tensor silu_curvature(const Tensor& x) {
  const Tensor v = unsaturated(x);
  return logistic_curvature(v, v, 1, 0);
}

}  // namespace ndloom::ops
