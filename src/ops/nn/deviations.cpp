#include "ops/nn/deviations.h"

#include <cmath>

#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/nn/rescaling.h"
#include "ops/support/widening.h"

namespace ndloom::ops {

Deviations::Deviations(const Tensor& x, const Geometry& geometry, bool centres, double eps)
    : x_(x),
      axes_(geometry.listed()),
      count_(static_cast<double>(geometry.length)),
      padding_(std::copysign(std::sqrt(count_ * std::abs(eps)), eps)) {
  // A usual eps hides all underflow, so one constant serves, and costs no pass of its own.
  if (x.dtype() == DType::Float32 && eps >= 1e-30 && eps <= 1e30) {
    scale_all(centres);
  } else {
    scale_each(centres, eps);
  }
  norms_ = norm(scaled_, axes_, true);
}

Tensor Deviations::standardized() const {
  if (scales_.defined()) return (scaled_ * (std::sqrt(count_) / padded())).astype(x_.dtype());
  return centre_.defined() ? over_padded(scaled_, 1) : over_padded(x_, scale_);
}

Tensor Deviations::mean() const { return unscaled(widest(centre_)); }

Tensor Deviations::deviation() const { return unscaled(padded() / std::sqrt(count_)); }

Tensor Deviations::squares() const {
  // Not from the norms, whose roots are rounded.
  return unscaled(unscaled(sum(square(widest(scaled_)), axes_, true)));
}

void Deviations::scale_all(bool centres) {
  scale_ = std::exp2(-1 - std::ceil(std::log2(count_ + 1) / 2));
  if (centres) centre_ = ndloom::mean(x_, axes_, true) * scale_;
  scaled_ = centres ? x_ * scale_ - centre_ : x_ * scale_;
}

void Deviations::scale_each(bool centres, double eps) {
  const Tensor wide = widest(x_);
  scales_ = unit_scales(wide, axes_, std::sqrt(std::abs(eps)));
  scaled_ = wide * scales_;
  if (!centres) return;
  centre_ = ndloom::mean(scaled_, axes_, true);
  // The mean's rounding error would pass for the spread of a large constant.
  const Tensor rough = scaled_ - centre_;
  scaled_ = rough - ndloom::mean(rough, axes_, true);
}

Tensor Deviations::unscaled(const Tensor& x) const {
  return scales_.defined() ? x / scales_ : x / scale_;
}

/// The norms in float64, as if each square had `eps` added.
Tensor Deviations::padded() const {
  if (scales_.defined()) return padded_norms(norms_, scales_, padding_);
  return hypot(widest(norms_), scale_ * padding_);
}

/// The standardized values in float32, given that `values * rate` are the scaled deviations.
/// It has a gradient of its own, since that of a quotient would underflow.
Tensor Deviations::over_padded(const Tensor& values, double rate) const {
  const double numerator = std::sqrt(count_) * rate;
  const double padding = scale_ * padding_;
  if (!is_tracked(values)) return values * (numerator / hypot(norms_, padding));
  const Tensor factors = numerator / hypot(norms_.detach(), padding);
  Tensor result = values.detach() * factors;
  const auto rule = [=, axes = axes_](Node& node, std::size_t /*input*/, const Tensor& g) {
    const Tensor v = node.saved(0);
    Tensor r = node.saved(1);
    if (is_tracked(v)) {  // A higher derivative must see how the factors vary.
      r = (numerator / hypot(widest(norm(v * rate, axes, true)), padding)).astype(v.dtype());
    }
    return (g - v * r * ndloom::mean(v * r * g, axes, true)) * r;
  };
  Node& node = record("standardize", result, {&values}, rule);
  node.save(values);
  node.save(factors);
  return result;
}

}  // namespace ndloom::ops
