// Limits on the size of gradients.

#include <cmath>

#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/optimizers.h"
#include "ndloom/reduction.h"
#include "ops/support/write.h"

namespace ndloom::optim {
namespace {

void require_not_negative(double value, std::string_view name, std::string_view operation) {
  if (value >= 0) return;
  fail(ErrorKind::Value, "{}: {} is {}, but must be 0 or more", operation, name, value);
}

Tensor widened(const Tensor& x) { return x.astype(compute_dtype(x.dtype())); }

/// What brings a norm down to `max_norm`.
Tensor factor_for(const Tensor& norm, double max_norm, double epsilon) {
  if (max_norm == HUGE_VAL) return ones_like(norm);
  const Tensor size = norm + epsilon;
  const Tensor is_within = size <= max_norm;
  return where(is_within, 1, max_norm / where(is_within, 1, size));
}

/// Floats keep their dtype.
Tensor scaled(const Tensor& x, const Tensor& factor) {
  const DType dtype = is_inexact(x.dtype()) ? x.dtype() : factor.dtype();
  const DType wide = compute_dtype(dtype);
  return (x.astype(wide) * factor.astype(real_dtype(wide)).to(x.device())).astype(dtype);
}

void check_gradients(const std::vector<Tensor>& gradients, bool (*accepts)(DType),
                     std::string_view operation) {
  for (const Tensor& gradient : gradients) {
    if (!accepts(gradient.dtype())) {
      fail(ErrorKind::DType, "{}: not defined for {}", operation, gradient.dtype());
    }
    ops::check_writable(gradient, false, operation);
  }
}

}  // namespace

Tensor global_norm(const std::vector<Tensor>& tensors, double ord) {
  const Device device = tensors.empty() ? Device() : tensors[0].device();
  std::vector<Tensor> norms;
  for (const Tensor& x : tensors) {
    if (x.size() > 0) norms.push_back(norm(widened(x), {}, false, ord).to(device));
  }
  return norms.empty() ? zeros({}, DType::Float32, device) : norm(stack(norms), {}, false, ord);
}

std::vector<Tensor> clip_by_global_norm(const std::vector<Tensor>& tensors, double max_norm,
                                        double ord, double epsilon) {
  const Tensor factor = factor_for(global_norm(tensors, ord), max_norm, epsilon);
  std::vector<Tensor> clipped;
  clipped.reserve(tensors.size());
  for (const Tensor& x : tensors) clipped.push_back(scaled(x, factor));
  return clipped;
}

Tensor clip_by_norm(const Tensor& x, double max_norm, const Axes& axes, double ord) {
  return scaled(x, factor_for(norm(widened(x), axes, true, ord), max_norm, 0));
}

Tensor clip_gradient_norm(const std::vector<Tensor>& gradients, double max_norm, double ord,
                          double epsilon) {
  constexpr std::string_view kName = "clip_gradient_norm";
  const NoGrad unrecorded;
  require_not_negative(max_norm, "max_norm", kName);
  require_not_negative(epsilon, "epsilon", kName);
  if (std::isnan(ord)) fail(ErrorKind::Value, "{}: the order cannot be nan", kName);
  check_gradients(gradients, is_inexact, kName);
  Tensor total = global_norm(gradients, ord);
  const Tensor factor = factor_for(total, max_norm, epsilon);
  for (const Tensor& gradient : gradients) ops::assign(gradient, scaled(gradient, factor), kName);
  return total;
}

void clip_gradient_values(const std::vector<Tensor>& gradients, double limit) {
  constexpr std::string_view kName = "clip_gradient_values";
  const NoGrad unrecorded;
  require_not_negative(limit, "limit", kName);
  check_gradients(gradients, is_float, kName);
  for (const Tensor& gradient : gradients) clamp(gradient, -limit, limit, gradient);
}

}  // namespace ndloom::optim
