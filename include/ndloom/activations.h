#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ndloom/tensor.h"

/// The functions between a network's layers. Bools and integers give float32, half types compute
/// in float32 and round once, and an infinite input gives the function's limit.
namespace ndloom {

/// `x` above zero, else `slope * x`. A tensor of slopes broadcasts, and gets a gradient.
Tensor leaky_relu(const Tensor& x, const Operand& slope = 0.01);
/// `x` above zero, else `alpha * expm1(x)`.
Tensor elu(const Tensor& x, double alpha = 1);
/// `x` above zero, else `alpha * expm1(x / alpha)`.
Tensor celu(const Tensor& x, double alpha = 1);
/// `elu`, scaled so that a standard normal input keeps its mean and variance.
Tensor selu(const Tensor& x);
/// `x` times the normal distribution function. `approximate` is `none` or `tanh`.
Tensor gelu(const Tensor& x, std::string_view approximate = "none");
/// `x * sigmoid(1.702 * x)`, which is near `gelu`.
Tensor quick_gelu(const Tensor& x);
/// `x * sigmoid(x)`.
Tensor silu(const Tensor& x);
/// `x * tanh(softplus(x))`.
Tensor mish(const Tensor& x);
/// `log(1 + exp(beta * x)) / beta`, or `x` itself where `beta * x` exceeds `threshold`.
Tensor softplus(const Tensor& x, double beta = 1, std::optional<double> threshold = {});
/// `x / (1 + abs(x))`.
Tensor softsign(const Tensor& x);
/// `log(sigmoid(x))`, accurate for large negative `x`.
Tensor log_sigmoid(const Tensor& x);
/// `slope * x + offset`, limited to the range from zero to one.
Tensor hard_sigmoid(const Tensor& x, double slope = 1.0 / 6, double offset = 0.5);
/// `x * hard_sigmoid(x)`.
Tensor hard_swish(const Tensor& x);
/// `clip`, but with no gradient at the bounds. Integers keep their dtype, and truncate the bounds.
Tensor hard_tanh(const Tensor& x, const Scalar& low = -1, const Scalar& high = 1);
/// Zero where `abs(x)` is at most `threshold`. The soft form moves the rest that far toward zero.
Tensor hard_shrink(const Tensor& x, double threshold = 0.5);
Tensor soft_shrink(const Tensor& x, double threshold = 0.5);
/// `x - tanh(x)`.
Tensor tanh_shrink(const Tensor& x);
/// `value` in the place of each element up to `limit`. Integers keep their dtype.
Tensor threshold(const Tensor& x, const Operand& limit, const Scalar& value);
/// The first half along `axis`, times the sigmoid of the second.
Tensor glu(const Tensor& x, std::int64_t axis = -1);

/// `(x - mean) / sqrt(var + eps) * weight + bias` over `axes`. The last two broadcast to `x`.
Tensor layer_norm(const Tensor& x, const Axes& axes = -1, const std::optional<Tensor>& weight = {},
                  const std::optional<Tensor>& bias = {}, double eps = 1e-5);
/// `x / sqrt(mean(x * x) + eps) * weight` over `axes`.
Tensor rms_norm(const Tensor& x, const Axes& axes = -1, const std::optional<Tensor>& weight = {},
                double eps = 1e-5);
/// Shortens each slice along `axis` whose `ord`-norm exceeds `limit`, by `limit / (norm + eps)`.
Tensor renorm(const Tensor& x, std::int64_t axis, double limit, double ord = 2, double eps = 0);

}  // namespace ndloom
