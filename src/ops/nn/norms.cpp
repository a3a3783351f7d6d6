// Rescaling by a tensor's own moments.

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/geometry.h"
#include "engine/engine.h"
#include "ndloom/creation.h"
#include "ndloom/layers.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/nn/deviations.h"
#include "ops/nn/rescaling.h"
#include "ops/nn/standardize.h"
#include "ops/support/axes.h"
#include "ops/support/checks.h"
#include "ops/support/dense.h"
#include "ops/support/primitive.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"
#include "ops/support/write.h"

namespace ndloom {
namespace {

using ops::Deviations;
using ops::Geometry;
using ops::Widening;

/// A parameter is repeated for each element of a channel's runs if those are no longer than this.
constexpr std::int64_t kShortChannel = 64;

bool has_norm_kernel(const Tensor& x) {
  return x.size() > 0 && ops::has_kernel<kernel::Norm>(x.device());
}

/// A parameter as the kernel reads it.
std::optional<Tensor> packed_parameter(const std::optional<Tensor>& given,
                                       const Widening& widening) {
  if (!given) return std::nullopt;
  return contiguous(widening.widened(*given));
}

/// Whether a parameter, once packed, has an element for each of a row of `x`, in the same order.
bool follows_rows(const std::optional<Tensor>& given, const Tensor& x, const Geometry& geometry) {
  if (!given) return true;
  const Strides steps =
      broadcast_strides(given->shape(), row_major_strides(given->shape()), x.shape());
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    const std::int64_t wanted = contains(geometry.axes, axis) ? array_of(x).strides[axis] : 0;
    if (x.shape()[axis] > 1 && steps[axis] != wanted) return false;
  }
  return true;
}

/// `x * weight + bias`, rounded.
Tensor affine(Tensor x, const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
              const Widening& widening) {
  if (weight) x = x * widening.widened(*weight);
  return widening.rounded(bias ? x + widening.widened(*bias) : x);
}

Tensor normalized(const Tensor& given, const Axes& axes, bool centres,
                  const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                  double eps, std::string_view operation) {
  const Geometry geometry(given, axes, operation);
  ops::require_number(eps, "eps", operation);
  if (weight) ops::require_fits(*weight, given.shape(), "weight", operation);
  if (bias) ops::require_fits(*bias, given.shape(), "bias", operation);
  const Widening widening(operation, {given});
  Tensor x = widening.widened(given);
  if (has_norm_kernel(x)) x = ops::without_gaps(x);
  if (!has_norm_kernel(x) || !ops::slices_are_rows(x, geometry)) {
    return affine(Deviations(x, geometry, centres, eps).standardized(), weight, bias, widening);
  }
  const std::int64_t length = geometry.length;
  // Programs go on with `x += f(layer_norm(x))`.
  const bool copies = centres && array_of(x).storage == array_of(given).storage;
  const kernel::Norm norm{{x.size() / length, 1, length, length, 1, centres}, eps, copies};
  if (!follows_rows(weight, x, geometry) || !follows_rows(bias, x, geometry)) {
    return affine(ops::standardize(norm, x, {}, {}, false, operation).values, weight, bias,
                  widening);
  }
  return widening.rounded(ops::standardize(norm, x, packed_parameter(weight, widening),
                                           packed_parameter(bias, widening), false, operation)
                              .values);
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
    ops::require_number(eps, "eps", operation);
    if (weight) weight_ = per_channel(*weight, "weight");
    if (bias) bias_ = per_channel(*bias, "bias");
  }

  Tensor by_groups(std::int64_t groups) const {
    if (groups < 1 || channels() % groups != 0) {
      fail(ErrorKind::Shape, "{}: {} channels do not make {} equal groups", operation_, channels(),
           groups);
    }
    if (has_norm_kernel(x_)) return by_kernel(x_.shape(0), groups, false).values;
    const std::int64_t length = product({x_.shape().begin() + 1, x_.shape().end()}) / groups;
    const Tensor rows = x_.reshape({x_.shape(0), groups, length});
    const Tensor standard = Deviations(rows, {rows, -1, operation_}, true, eps_).standardized();
    return scaled_and_shifted(standard.reshape(x_.shape()));
  }

  /// By the moments of each channel: over each sample alone, or else over the whole batch.
  Tensor by_own_moments(bool of_each_sample, const RunningStatistics& running) const {
    Dims axes;
    for (std::int64_t axis = of_each_sample ? 1 : 0; axis < x_.ndim(); ++axis) {
      if (axis != axis_) axes.push_back(axis);
    }
    const Geometry geometry(x_, axes, operation_);
    check(running, geometry.length);
    const std::int64_t samples = of_each_sample ? x_.shape(0) : 1;
    const bool follows = (running.mean || running.variance) && x_.size() > 0;
    const auto [result, moments] = has_norm_kernel(x_) ? by_kernel(samples, channels(), follows)
                                                       : composed(geometry, samples, follows);
    if (!follows) return result;
    const NoGrad unrecorded;
    const Tensor seen = samples == 1 ? moments : mean(moments, 1);
    if (running.mean) follow(*running.mean, seen[0], running.momentum);
    if (running.variance) {
      follow(*running.variance,
             seen[1] / (static_cast<double>(geometry.length) - running.correction),
             running.momentum);
    }
    return result;
  }

  /// Elementwise work alone, which can finish the tiles of a convolution.
  Tensor by_running_moments(const RunningStatistics& running) const {
    if (!running.mean || !running.variance) {
      fail(ErrorKind::Value, "{}: outside training, it needs a running mean and variance",
           operation_);
    }
    const Tensor centre = widening_.widened(per_channel(*running.mean, "running mean"));
    const Tensor variance =
        widening_.converted(per_channel(*running.variance, "running variance"), DType::Float64);
    // The difference of two halves cannot overflow.
    Tensor factor = widening_.widened(2 / sqrt(variance + eps_));
    if (weight_) factor = factor * widening_.widened(*weight_);
    const Shape of_sample(x_.shape().begin() + axis_, x_.shape().end());
    const std::int64_t size = product(of_sample);
    const bool repeats = size > channels() && size <= kShortChannel * channels() &&
                         size < engine::kInlineWork && x_.size() >= 4 * size && x_.is_contiguous();
    const auto spread = [&](const Tensor& vector) {
      const Tensor column = along_channels(vector);
      return repeats ? copy(broadcast_to(column, of_sample)) : column;
    };
    const Tensor half_centre = spread(centre * 0.5);
    const std::optional<Tensor> shift = bias_ ? std::optional(spread(*bias_)) : std::nullopt;
    factor = spread(factor);
    return affine(x_ * 0.5 - half_centre, factor, shift, widening_);
  }

 private:
  std::int64_t channels() const { return x_.shape(axis_); }

  /// `values` as a vector.
  Tensor per_channel(const Tensor& values, std::string_view role) const {
    ops::check_same_device(x_.device(), values.device(), operation_);
    if (values.size() != channels()) {
      fail(ErrorKind::Shape, "{}: a {} of shape {} does not suit {} channels", operation_, role,
           values.shape(), channels());
    }
    return values.ndim() == 1 ? values : values.reshape({channels()});
  }

  Tensor along_channels(const Tensor& vector) const {
    Shape shape(static_cast<std::size_t>(x_.ndim() - axis_), 1);
    shape[0] = channels();
    return shape.size() == 1 ? vector : vector.reshape(shape);
  }
  std::optional<Tensor> along_channels(const std::optional<Tensor>& vector) const {
    return vector ? std::optional(along_channels(*vector)) : std::nullopt;
  }

  Tensor scaled_and_shifted(const Tensor& standard) const {
    return affine(standard, along_channels(weight_), along_channels(bias_), widening_);
  }

  ops::Standardized composed(const Geometry& geometry, std::int64_t samples,
                             bool with_moments) const {
    const Deviations deviations(x_, geometry, true, eps_);
    const Tensor result = scaled_and_shifted(deviations.standardized());
    if (!with_moments) return {result};
    const NoGrad unrecorded;
    return {result,
            stack({deviations.mean(), deviations.squares()}).reshape({2, samples, channels()})};
  }

  /// The kernel takes the axes in any order, as long as each sample's elements lie together.
  ops::Standardized by_kernel(std::int64_t samples, std::int64_t groups, bool with_moments) const {
    const std::int64_t sample_size = x_.size() / samples;
    Tensor x = ops::without_gaps(x_);
    if (samples > 1 && array_of(x).strides[0] != sample_size) x = contiguous(x);
    const std::int64_t repeat = channels() == 1 ? sample_size : array_of(x).strides[axis_];
    const std::int64_t width = channels() * repeat;
    kernel::Norm norm{{samples, sample_size / width, width, width / groups, repeat}, eps_};
    const bool repeats = norm.rows == 1 && repeat > 1 && repeat <= kShortChannel;
    if (repeats) norm.repeat = 1;
    const auto packed = [&](std::optional<Tensor> vector) {
      if (vector && repeats) vector = broadcast_to(expand_dims(*vector, 1), {channels(), repeat});
      return packed_parameter(vector, widening_);
    };
    const auto [values, moments] =
        ops::standardize(norm, x, packed(weight_), packed(bias_), with_moments, operation_);
    return {widening_.rounded(values), moments};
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
    const Tensor batch = seen.reshape(average.shape());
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
  ops::require_number(eps, "eps", "moments");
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
  return training ? layer.by_own_moments(false, running) : layer.by_running_moments(running);
}

Tensor instance_norm(const Tensor& x, const std::optional<Tensor>& weight,
                     const std::optional<Tensor>& bias, double eps,
                     const RunningStatistics& running) {
  return ChannelNorm(x, 1, weight, bias, eps, "instance_norm").by_own_moments(true, running);
}

Tensor local_response_norm(const Tensor& x, std::int64_t size, double alpha, double beta,
                           double k) {
  constexpr std::string_view kName = "local_response_norm";
  const std::int64_t channels = x.shape()[normalize_axis(1, x.shape().size(), kName)];
  if (size < 1) fail(ErrorKind::Value, "{}: size is {}, but must be one or more", kName, size);
  ops::require_number(alpha, "alpha", kName);
  ops::require_number(k, "k", kName);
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
  const double share = std::sqrt(std::abs(alpha) / static_cast<double>(size));
  const double floor = std::sqrt(std::abs(k));
  const Tensor largest = maximum(peak * std::min(share, 1.0), floor);
  const Tensor unit = where(isinf(largest), 1, largest);
  Tensor base = square(floor / unit) * (k < 0 ? -1 : 1);
  for (const Tensor& neighbour : neighbours) {
    const Tensor term = square(neighbour / unit * share);
    base = alpha < 0 ? base - term : base + term;
  }
  const Tensor factor = pow(unit, -beta);
  return widening.rounded(wide * factor * pow(base, -beta) * factor);
}

}  // namespace ndloom
