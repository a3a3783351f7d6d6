#include <algorithm>
#include <limits>
#include <utility>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/layers.h"
#include "ndloom/nn/norms.h"
#include "ndloom/operators.h"
#include "nn/layers_support.h"

namespace ndloom::nn {
namespace {

Dims normalized_axes(const Tensor& x, const Shape& last, std::string_view layer) {
  const Shape& shape = x.shape();
  if (shape.size() < last.size() ||
      !std::equal(last.begin(), last.end(), shape.end() - last.size())) {
    fail(ErrorKind::Shape, "{}: the input's shape {} must end with {}", layer, shape, last);
  }
  Dims axes;
  for (std::int64_t axis = -std::ssize(last); axis < 0; ++axis) axes.push_back(axis);
  return axes;
}

void require_norm_channels(const Tensor& x, std::int64_t channels, std::string_view layer) {
  if (x.ndim() >= 2 && x.shape(1) == channels) return;
  fail(ErrorKind::Shape, "{}: it has {} channels, but the batch has shape {}", layer, channels,
       x.shape());
}

}  // namespace

Norm::Norm(Shape shape, NormSettings settings, const std::string& layer)
    : shape_(std::move(shape)), eps_(settings.eps) {
  checked_size(shape_, layer);
  if (shape_.empty()) fail(ErrorKind::Shape, "{}: the shape needs one or more axes", layer);
  if (!(eps_ >= 0)) fail(ErrorKind::Value, "{}: eps is {}, but must be 0 or more", layer, eps_);
  if (settings.affine) weight = constant_parameter(shape_, 1, layer);
  if (settings.affine && settings.bias) bias = constant_parameter(shape_, 0, layer);
}

LayerNorm::LayerNorm(const PerAxis& shape, NormSettings settings)
    : Norm(shape, settings, "LayerNorm") {}

Tensor LayerNorm::operator()(const Tensor& x) const {
  return layer_norm(x, normalized_axes(x, shape(), "LayerNorm"), weight, bias, eps());
}

std::string LayerNorm::describe() const { return text("LayerNorm({})", shape()); }

RMSNorm::RMSNorm(const PerAxis& shape, RMSNormSettings settings)
    : Norm(shape, {settings.eps.value_or(0), settings.affine, false}, "RMSNorm"),
      has_eps_(settings.eps.has_value()) {}

Tensor RMSNorm::operator()(const Tensor& x) const {
  const double usual = x.dtype() == DType::Float64 ? std::numeric_limits<double>::epsilon()
                                                   : std::numeric_limits<float>::epsilon();
  return rms_norm(x, normalized_axes(x, shape(), "RMSNorm"), weight, has_eps_ ? eps() : usual);
}

std::string RMSNorm::describe() const { return text("RMSNorm({})", shape()); }

GroupNorm::GroupNorm(std::int64_t groups, std::int64_t channels, NormSettings settings)
    : Norm({channels}, settings, "GroupNorm"), groups_(groups) {
  require_equal_parts(channels, "channels", groups, "groups", "GroupNorm");
}

Tensor GroupNorm::operator()(const Tensor& x) const {
  require_norm_channels(x, shape()[0], "GroupNorm");
  return group_norm(x, groups_, weight, bias, eps());
}

std::string GroupNorm::describe() const { return text("GroupNorm({}, {})", groups_, shape()[0]); }

RunningNorm::RunningNorm(std::int64_t channels, NormSettings settings, bool tracks,
                         const std::string& layer)
    : Norm({channels}, settings, layer) {
  if (!tracks) return;
  running_mean = zeros({channels});
  running_var = ones({channels});
  num_batches_tracked = zeros({}, DType::Int64);
}

Members RunningNorm::members() {
  return {{"weight", weight},
          {"bias", bias},
          buffer({"running_mean", running_mean}),
          buffer({"running_var", running_var}),
          buffer({"num_batches_tracked", num_batches_tracked})};
}

template <int Rank>
BatchNorm<Rank>::BatchNorm(std::int64_t channels, BatchNormSettings settings)
    : RunningNorm(channels, {settings.eps, settings.affine}, settings.track_running_stats,
                  ranked_name("BatchNorm", Rank)),
      momentum_(settings.momentum) {}

template <int Rank>
Tensor BatchNorm<Rank>::operator()(const Tensor& x) const {
  if ((x.ndim() != Rank + 2 && (Rank != 1 || x.ndim() != 2)) || x.shape(1) != shape()[0]) {
    fail(ErrorKind::Shape, "{}: it needs {}{} axes and {} channels, but the batch has shape {}",
         ranked_name("BatchNorm", Rank), Rank == 1 ? "2 or " : "", Rank + 2, shape()[0], x.shape());
  }
  RunningStatistics running{running_mean, running_var, momentum_.value_or(0)};
  if (!is_training() || !num_batches_tracked) {
    return batch_norm(x, running, is_training() || !running_mean, weight, bias, eps());
  }
  const Tensor& count = *num_batches_tracked;
  if (!momentum_) running.momentum = 1 / (count.item<double>() + 1);
  Tensor y = batch_norm(x, running, true, weight, bias, eps());
  count += 1;
  return y;
}

template <int Rank>
std::string BatchNorm<Rank>::describe() const {
  return text("BatchNorm{}d({})", Rank, shape()[0]);
}

template <int Rank>
InstanceNorm<Rank>::InstanceNorm(std::int64_t channels, InstanceNormSettings settings)
    : RunningNorm(channels, {settings.eps, settings.affine}, settings.track_running_stats,
                  ranked_name("InstanceNorm", Rank)),
      momentum_(settings.momentum) {}

template <int Rank>
Tensor InstanceNorm<Rank>::operator()(const Tensor& x) const {
  return on_image_batch(x, Rank, "InstanceNorm", [&](const Tensor& batch) {
    require_norm_channels(batch, shape()[0], "InstanceNorm");
    const RunningStatistics running{running_mean, running_var, momentum_};
    if (is_training() || !running_mean) return instance_norm(batch, weight, bias, eps(), running);
    return batch_norm(batch, running, false, weight, bias, eps());
  });
}

template <int Rank>
std::string InstanceNorm<Rank>::describe() const {
  return text("InstanceNorm{}d({})", Rank, shape()[0]);
}

template class BatchNorm<1>;
template class BatchNorm<2>;
template class BatchNorm<3>;
template class InstanceNorm<1>;
template class InstanceNorm<2>;
template class InstanceNorm<3>;

}  // namespace ndloom::nn
