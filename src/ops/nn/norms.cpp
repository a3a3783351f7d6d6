// Rescaling by a tensor's own moments.

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/layers.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/nn/rescaling.h"
#include "ops/support/axes.h"
#include "ops/support/checks.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"
#include "ops/support/write.h"

namespace ndloom {
namespace {

using ops::Geometry;
using ops::Widening;

/// The deviations of `x` from its mean, or from zero, scaled so that neither they nor their norm
/// can leave the range. `x` is float32 or float64.
class Deviations {
 public:
  Deviations(const Tensor& x, const Geometry& geometry, bool centres, double eps)
      : x_(x),
        axes_(geometry.listed()),
        count_(static_cast<double>(geometry.length)),
        padding_(std::sqrt(count_ * eps)) {
    ops::require_not_negative(eps, "eps", geometry.operation);
    // A usual eps hides all underflow, so one constant serves, and costs no pass of its own.
    if (x.dtype() == DType::Float32 && eps >= 1e-30 && eps <= 1e30) {
      scale_all(centres);
    } else {
      scale_each(centres, eps);
    }
    norms_ = norm(scaled_, axes_, true);
  }

  /// The deviations over `sqrt(var + eps)`.
  Tensor standardized() const {
    if (scales_.defined()) return (scaled_ * (std::sqrt(count_) / padded())).astype(x_.dtype());
    return centre_.defined() ? over_padded(scaled_, 1) : over_padded(x_, scale_);
  }
  /// The statistics are float64, with length one on the reduced axes.
  Tensor mean() const { return unscaled(ops::widest(centre_)); }
  Tensor deviation() const { return unscaled(padded() / std::sqrt(count_)); }
  Tensor variance(double correction) const {
    // Not from the norms, whose roots are rounded.
    const Tensor squares = sum(square(ops::widest(scaled_)), axes_, true);
    return unscaled(unscaled(squares / (count_ - correction)));
  }

 private:
  void scale_all(bool centres) {
    scale_ = std::exp2(-1 - std::ceil(std::log2(count_ + 1) / 2));
    if (centres) centre_ = ndloom::mean(x_, axes_, true) * scale_;
    scaled_ = centres ? x_ * scale_ - centre_ : x_ * scale_;
  }

  void scale_each(bool centres, double eps) {
    const Tensor wide = ops::widest(x_);
    scales_ = ops::unit_scales(wide, axes_, std::sqrt(eps));
    scaled_ = wide * scales_;
    if (!centres) return;
    centre_ = ndloom::mean(scaled_, axes_, true);
    // The mean's rounding error would pass for the spread of a large constant.
    const Tensor rough = scaled_ - centre_;
    scaled_ = rough - ndloom::mean(rough, axes_, true);
  }

  Tensor unscaled(const Tensor& x) const { return scales_.defined() ? x / scales_ : x / scale_; }

  /// The norms in float64, as if each square had `eps` added.
  Tensor padded() const {
    if (scales_.defined()) return hypot(norms_, scales_ * padding_);
    return hypot(ops::widest(norms_), scale_ * padding_);
  }

  /// The standardized values in float32, given that `values * rate` are the scaled deviations.
  /// It has a gradient of its own, since that of a quotient would underflow.
  Tensor over_padded(const Tensor& values, double rate) const {
    const double numerator = std::sqrt(count_) * rate;
    const double padding = scale_ * padding_;
    if (!is_tracked(values)) return values * (numerator / hypot(norms_, padding));
    const Tensor factors = numerator / hypot(norms_.detach(), padding);
    Tensor result = values.detach() * factors;
    const auto rule = [=, axes = axes_](Node& node, std::size_t /*input*/, const Tensor& g) {
      const Tensor v = node.saved(0);
      Tensor r = node.saved(1);
      if (is_tracked(v)) {  // A higher derivative must see how the factors vary.
        r = (numerator / hypot(ops::widest(norm(v * rate, axes, true)), padding)).astype(v.dtype());
      }
      return (g - v * r * ndloom::mean(v * r * g, axes, true)) * r;
    };
    Node& node = record("standardize", result, {&values}, rule);
    node.save(values);
    node.save(factors);
    return result;
  }

  Tensor x_;
  Axes axes_;
  double count_;
  double padding_;
  /// One scale for all, unless each slice has its own.
  double scale_ = 1;
  Tensor scales_;
  Tensor centre_;
  Tensor scaled_;
  Tensor norms_;
};

/// `x * weight + bias`, rounded.
Tensor affine(Tensor x, const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
              const Widening& widening) {
  if (weight) x = x * widening.widened(*weight);
  return widening.rounded(bias ? x + widening.widened(*bias) : x);
}

Tensor normalized(const Tensor& x, const Axes& axes, bool centres,
                  const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                  double eps, std::string_view operation) {
  const Geometry geometry(x, axes, operation);
  if (weight) ops::require_fits(*weight, x.shape(), "weight", operation);
  if (bias) ops::require_fits(*bias, x.shape(), "bias", operation);
  const Widening widening(operation, {x});
  const Tensor standard = Deviations(widening.widened(x), geometry, centres, eps).standardized();
  return affine(standard, weight, bias, widening);
}

/// A norm whose parameters and running statistics have an element for each channel of `x`.
class ChannelNorm {
 public:
  ChannelNorm(const Tensor& x, std::int64_t axis, const std::optional<Tensor>& weight,
              const std::optional<Tensor>& bias, double eps, std::string_view operation)
      : operation_(operation),
        widening_(operation, {x}),
        x_(widening_.widened(x)),
        axis_(static_cast<std::int64_t>(normalize_axis(axis, x.shape().size(), operation))),
        eps_(eps) {
    if (weight) weight_ = per_channel(*weight, "weight");
    if (bias) bias_ = per_channel(*bias, "bias");
  }

  Tensor by_groups(std::int64_t groups) const {
    if (groups < 1 || channels() % groups != 0) {
      fail(ErrorKind::Shape, "{}: {} channels do not make {} equal groups", operation_, channels(),
           groups);
    }
    const std::int64_t length = product({x_.shape().begin() + 1, x_.shape().end()}) / groups;
    const Tensor rows = contiguous(x_).reshape({x_.shape(0), groups, length});
    const Tensor standard = Deviations(rows, {rows, -1, operation_}, true, eps_).standardized();
    return affine(standard.reshape(x_.shape()), weight_, bias_, widening_);
  }

  /// By the moments over the axes from `first` on, but for that of the channels.
  Tensor by_own_moments(std::int64_t first, const RunningStatistics& running) const {
    Dims axes;
    for (std::int64_t axis = first; axis < x_.ndim(); ++axis) {
      if (axis != axis_) axes.push_back(axis);
    }
    const Geometry geometry(x_, axes, operation_);
    check(running, geometry.length);
    const Deviations deviations(x_, geometry, true, eps_);
    Tensor result = affine(deviations.standardized(), weight_, bias_, widening_);
    if (x_.size() == 0) return result;
    const NoGrad unrecorded;
    if (running.mean) follow(*running.mean, deviations.mean(), running.momentum);
    if (running.variance) {
      follow(*running.variance, deviations.variance(running.correction), running.momentum);
    }
    return result;
  }

  Tensor by_running_moments(const RunningStatistics& running) const {
    if (!running.mean || !running.variance) {
      fail(ErrorKind::Value, "{}: outside training, it needs a running mean and variance",
           operation_);
    }
    ops::require_not_negative(eps_, "eps", operation_);
    const Tensor centre = widening_.widened(per_channel(*running.mean, "running mean"));
    const Tensor variance =
        widening_.converted(per_channel(*running.variance, "running variance"), DType::Float64);
    // The difference of two halves cannot overflow.
    const Tensor factor = widening_.widened(2 * rsqrt(variance + eps_));
    return affine((x_ * 0.5 - centre * 0.5) * factor, weight_, bias_, widening_);
  }

 private:
  std::int64_t channels() const { return x_.shape(axis_); }

  Tensor per_channel(const Tensor& values, std::string_view role) const {
    ops::check_same_device(x_.device(), values.device(), operation_);
    if (values.size() != channels()) {
      fail(ErrorKind::Shape, "{}: a {} of shape {} does not suit {} channels", operation_, role,
           values.shape(), channels());
    }
    Shape shape(static_cast<std::size_t>(x_.ndim() - axis_), 1);
    shape[0] = channels();
    return values.reshape(shape);
  }

  /// Throws now if either update would, so that a failed call changes neither.
  void check(const RunningStatistics& running, std::int64_t count) const {
    for (const std::optional<Tensor>& average : {running.mean, running.variance}) {
      if (!average) continue;
      per_channel(average->detach(), "running statistic");
      ops::check_writable(average->detach(), false, operation_);
      if (!is_float(average->dtype())) {
        fail(ErrorKind::DType, "{}: running statistics are floats, not {}", operation_,
             average->dtype());
      }
    }
    if (running.variance && x_.size() > 0 && !(static_cast<double>(count) > running.correction)) {
      fail(ErrorKind::Value, "{}: shape {} has too few values per channel for a variance",
           operation_, x_.shape());
    }
  }

  void follow(const Tensor& average, const Tensor& seen, double momentum) const {
    const Tensor batch = (axis_ == 0 ? seen : mean(seen, 0)).reshape(average.shape());
    ops::assign(average.detach(), ops::widest(average) * (1 - momentum) + batch * momentum,
                operation_);
  }

  std::string_view operation_;
  Widening widening_;
  Tensor x_;
  std::int64_t axis_;
  double eps_;
  std::optional<Tensor> weight_;
  std::optional<Tensor> bias_;
};

}  // namespace

Tensor layer_norm(const Tensor& x, const Axes& axes, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, double eps) {
  return normalized(x, axes, true, weight, bias, eps, "layer_norm");
}

Tensor rms_norm(const Tensor& x, const Axes& axes, const std::optional<Tensor>& weight,
                double eps) {
  return normalized(x, axes, false, weight, {}, eps, "rms_norm");
}

Moments moments(const Tensor& x, const Axes& axes, double eps) {
  const Widening widening("moments", {x});
  const Deviations deviations(widening.widened(x), {x, axes, "moments"}, true, eps);
  return {widening.rounded(deviations.mean()), widening.rounded(deviations.deviation())};
}

Tensor group_norm(const Tensor& x, std::int64_t groups, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, double eps) {
  return ChannelNorm(x, 1, weight, bias, eps, "group_norm").by_groups(groups);
}

Tensor batch_norm(const Tensor& x, const RunningStatistics& running, bool training,
                  const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                  double eps, std::int64_t axis) {
  const ChannelNorm layer(x, axis, weight, bias, eps, "batch_norm");
  return training ? layer.by_own_moments(0, running) : layer.by_running_moments(running);
}

Tensor instance_norm(const Tensor& x, const std::optional<Tensor>& weight,
                     const std::optional<Tensor>& bias, double eps,
                     const RunningStatistics& running) {
  return ChannelNorm(x, 1, weight, bias, eps, "instance_norm").by_own_moments(2, running);
}

Tensor local_response_norm(const Tensor& x, std::int64_t size, double alpha, double beta,
                           double k) {
  constexpr std::string_view kName = "local_response_norm";
  const std::int64_t channels = x.shape()[normalize_axis(1, x.shape().size(), kName)];
  if (size < 1) fail(ErrorKind::Value, "{}: size is {}, but must be one or more", kName, size);
  ops::require_not_negative(alpha, "alpha", kName);
  ops::require_not_negative(k, "k", kName);
  const Widening widening(kName, {x});
  const Tensor wide = widening.widened(x);
  std::vector<std::pair<std::int64_t, std::int64_t>> widths(x.shape().size());
  widths[1] = {std::min(size / 2, channels), std::min((size - 1) / 2, channels)};
  const Tensor padded = pad(wide, widths);
  Tensors neighbours;
  Tensor peak = widening.widened(0);
  for (std::int64_t first = 0; first + channels <= padded.shape(1); ++first) {
    neighbours.push_back(ops::along(padded, 1, Slice{first, first + channels}));
    peak = maximum(peak, abs(neighbours.back().detach()));
  }
  // The base may not fit, so it is measured in squares of a unit near the root of its largest term.
  const double share = alpha / static_cast<double>(size);
  const Tensor largest = maximum(peak * std::min(std::sqrt(share), 1.0), std::sqrt(k));
  const Tensor unit = where(isinf(largest), 1, largest);
  Tensor base = square(std::sqrt(k) / unit);
  for (const Tensor& neighbour : neighbours)
    base = base + square(neighbour / unit * std::sqrt(share));
  const Tensor factor = pow(unit, -beta);
  return widening.rounded(wide * factor * pow(base, -beta) * factor);
}

}  // namespace ndloom
