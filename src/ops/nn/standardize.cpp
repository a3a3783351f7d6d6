#include "ops/nn/standardize.h"

#include <string>

#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/nn/deviations.h"
#include "ops/support/dense.h"
#include "ops/support/primitive.h"
#include "tensor/node.h"

namespace ndloom::ops {
namespace {

/// Each way gives the gradients of `x`, the weight and the bias. `saved` holds `x`, its frames and
/// the weight.
Tensors kernel_norm_gradients(const kernel::Norm& norm, const Tensors& saved, const Tensor& given) {
  constexpr std::string_view kName = kernel::NormGradient::kName;
  const Tensor& x = saved[0];
  const Tensor g = laid_out_like(given, x, kName);
  Tensors results{new_like(x, kName)};
  if (norm.has_weight || norm.has_bias) {
    for (int i = 0; i < 2; ++i) {
      results.push_back(new_tensor({norm.channels()}, x.dtype(), x.device(), kName));
    }
  }
  TensorList inputs{&x, &saved[1], &g};
  if (norm.has_weight) inputs.push_back(&saved[2]);
  TensorList outputs;
  for (const Tensor& result : results) outputs.push_back(&result);
  submit(kernel::NormGradient{norm}, inputs, outputs);
  return results;
}

Tensors composed_norm_gradients(const kernel::Norm& norm, const Tensors& saved,
                                const Tensor& given) {
  const Shape& shape = saved[0].shape();
  const Dims order = memory_order(shape, array_of(saved[0]).strides);
  const Shape of_weight{norm.groups(), norm.span / norm.repeat, 1};
  const Shape grouped{norm.samples, norm.rows, of_weight[0], of_weight[1], norm.repeat};
  const Tensor x = permute_dims(saved[0], order).reshape(grouped);
  const Tensor g = permute_dims(given, order).reshape(grouped);
  const Axes within{1, 3, 4};
  const Deviations deviations(x, {x, within, kernel::NormGradient::kName}, norm.centres, norm.eps);
  const Tensor z = deviations.standardized();
  const Tensor terms = norm.has_weight ? g * saved[2].reshape(of_weight) : g;
  const Tensor centred = norm.centres ? terms - mean(terms, within, true) : terms;
  const Tensor slopes = (centred - z * mean(terms * z, within, true)) / deviations.deviation();
  Dims inverse = order;
  for (std::int64_t i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return {permute_dims(slopes.astype(x.dtype()).reshape(permuted(shape, order)), inverse),
          sum(g * z, {0, 1, 4}), sum(g, {0, 1, 4})};
}

}  // namespace

Standardized standardize(kernel::Norm norm, const Tensor& x, const std::optional<Tensor>& weight,
                         const std::optional<Tensor>& bias, bool with_moments,
                         std::string_view operation) {
  norm.has_weight = weight.has_value();
  norm.has_bias = bias.has_value();
  if (!weight && !bias) norm.repeat = norm.span;
  TensorList inputs{&x};
  if (weight) inputs.push_back(&*weight);
  if (bias) inputs.push_back(&*bias);
  const bool tracked =
      is_tracked(x) || (weight && is_tracked(*weight)) || (bias && is_tracked(*bias));

  Standardized result{new_like(x, operation)};
  Tensor frames;
  TensorList outputs{&result.values};
  if (tracked || with_moments) {
    frames = new_tensor({norm.samples, norm.groups(), kernel::Norm::kFrameSize}, x.dtype(),
                        x.device(), operation);
    outputs.push_back(&frames);
  }
  if (with_moments) {
    result.moments =
        new_tensor({2, norm.samples, norm.groups()}, DType::Float64, x.device(), operation);
    outputs.push_back(&result.moments);
  }
  norm.copies_input &= tracked;
  const Tensor kept_x = norm.copies_input ? new_like(x, operation) : x;
  if (norm.copies_input) outputs.push_back(&kept_x);
  submit(norm, inputs, outputs);
  if (!tracked) return result;

  if (norm.copies_input) kept_x.impl().node = node_of(x);
  Tensors sources;
  for (const Tensor* input : inputs) sources.push_back(*input);
  Tensors kept{kept_x, frames};
  if (weight) kept.push_back(*weight);
  const auto backward = [norm, of_bias = bias ? bias->shape() : Shape()](const Tensors& saved,
                                                                         const Tensors& g) {
    const Tensors all =
        (is_grad_enabled() ? composed_norm_gradients : kernel_norm_gradients)(norm, saved, g[0]);
    const auto shaped = [](const Tensor& part, const Shape& shape) {
      return part.shape() == shape ? part : part.reshape(shape);
    };
    Tensors wanted{all[0]};
    if (norm.has_weight) wanted.push_back(shaped(all[1], saved[2].shape()));
    if (norm.has_bias) wanted.push_back(shaped(all[2], of_bias));
    return wanted;
  };
  JointNode::record(std::string(operation), sources, {result.values}, kept, backward);
  return result;
}

}  // namespace ndloom::ops
