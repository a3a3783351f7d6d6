#include <algorithm>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/convolution.h"
#include "ndloom/nn/images.h"
#include "ndloom/pooling.h"
#include "ndloom/resampling.h"
#include "nn/layers_support.h"

namespace ndloom::nn {
namespace {

/// `numbers`, with one for each of `rank` axes.
Dims for_each_image_axis(const Dims& numbers, std::string_view what, std::int64_t least, int rank,
                         std::string_view layer) {
  if ((numbers.size() != 1 && std::ssize(numbers) != rank) ||
      *std::min_element(numbers.begin(), numbers.end()) < least) {
    fail(ErrorKind::Value,
         "{}: the {} is {}, but needs a number of {} or more, or one for each axis of space", layer,
         what, numbers, least);
  }
  return numbers.size() == 1 ? Dims(rank, numbers[0]) : numbers;
}

/// Checks a window and its steps, and returns its size along each axis.
Dims checked_layer_window(const Dims& size, const Dims& stride, const Dims& padding,
                          const Dims& dilation, int rank, std::string_view layer) {
  if (!stride.empty()) for_each_image_axis(stride, "stride", 1, rank, layer);
  for_each_image_axis(padding, "padding", 0, rank, layer);
  for_each_image_axis(dilation, "dilation", 1, rank, layer);
  return for_each_image_axis(size, "size", 1, rank, layer);
}

/// A weight of shape `(rows, columns / groups, size...)`, and a bias for `outputs` if it is wanted.
template <class Settings>
void draw_filters(std::int64_t rows, std::int64_t columns, std::int64_t outputs, const Dims& size,
                  const Settings& settings, int rank, std::string_view layer, Tensor& weight,
                  std::optional<Tensor>& bias) {
  const Dims window =
      checked_layer_window(size, settings.stride, settings.padding, settings.dilation, rank, layer);
  require_equal_parts(rows, "channels", settings.groups, "groups", layer);
  require_equal_parts(columns, "channels", settings.groups, "groups", layer);
  Shape shape{rows, columns / settings.groups};
  for (const std::int64_t length : window) shape.push_back(length);
  const std::int64_t fan = checked_size({shape.begin() + 1, shape.end()}, layer);
  weight = fan_parameter(shape, fan, layer);
  if (settings.bias) bias = fan_parameter({outputs}, fan, layer);
}

/// The window's size, and those of its steps that are not the usual ones.
std::string describe_layer_window(const Dims& size, const Dims& stride, const Dims& padding,
                                  const Dims& dilation) {
  std::string words = to_string(size);
  const auto add = [&](std::string_view name, const Dims& numbers, bool is_usual) {
    if (is_usual) return;
    words +=
        numbers.size() == 1 ? text(", {} {}", name, numbers[0]) : text(", {} {}", name, numbers);
  };
  add("stride", stride, stride.empty());
  add("padding", padding, padding == Dims{0});
  add("dilation", dilation, dilation == Dims{1});
  return words;
}

template <class Settings>
std::string describe_filters(const std::string& layer, std::int64_t inputs, std::int64_t outputs,
                             const Tensor& weight, const Settings& settings) {
  const Dims size(weight.shape().begin() + 2, weight.shape().end());
  const Dims& stride = settings.stride;
  return text("{}({}, {}, {}{}{})", layer, inputs, outputs,
              describe_layer_window(size, stride == Dims{1} ? Dims() : stride, settings.padding,
                                    settings.dilation),
              settings.groups == 1 ? "" : text(", groups {}", settings.groups),
              settings.bias ? "" : ", no bias");
}

constexpr std::string_view adaptive_pool_family(bool takes_maxima) {
  return takes_maxima ? "AdaptiveMaxPool" : "AdaptiveAvgPool";
}

}  // namespace

template <int Rank>
Conv<Rank>::Conv(std::int64_t inputs, std::int64_t outputs, const PerAxis& size,
                 ConvSettings settings)
    : settings_(std::move(settings)) {
  draw_filters(outputs, inputs, outputs, size, settings_, Rank, ranked_name("Conv", Rank), weight,
               bias);
}

template <int Rank>
Tensor Conv<Rank>::operator()(const Tensor& x) const {
  return conv(x, weight, bias,
              {.stride = settings_.stride,
               .padding = settings_.padding,
               .same = settings_.same,
               .padding_mode = settings_.padding_mode,
               .dilation = settings_.dilation,
               .groups = settings_.groups});
}

template <int Rank>
std::string Conv<Rank>::describe() const {
  return describe_filters(ranked_name("Conv", Rank), weight.shape(1) * settings_.groups,
                          weight.shape(0), weight, settings_);
}

template <int Rank>
ConvTranspose<Rank>::ConvTranspose(std::int64_t inputs, std::int64_t outputs, const PerAxis& size,
                                   ConvTransposeSettings settings)
    : settings_(std::move(settings)) {
  draw_filters(inputs, outputs, outputs, size, settings_, Rank, ranked_name("ConvTranspose", Rank),
               weight, bias);
}

template <int Rank>
Tensor ConvTranspose<Rank>::operator()(const Tensor& x) const {
  return conv_transpose(x, weight, bias,
                        {.stride = settings_.stride,
                         .padding = settings_.padding,
                         .output_padding = settings_.output_padding,
                         .dilation = settings_.dilation,
                         .groups = settings_.groups});
}

template <int Rank>
std::string ConvTranspose<Rank>::describe() const {
  return describe_filters(ranked_name("ConvTranspose", Rank), weight.shape(0),
                          weight.shape(1) * settings_.groups, weight, settings_);
}

template <int Rank>
MaxPool<Rank>::MaxPool(const PerAxis& size, MaxPoolSettings settings)
    : size_(checked_layer_window(size, settings.stride, settings.padding, settings.dilation, Rank,
                                 ranked_name("MaxPool", Rank))),
      settings_(std::move(settings)) {}

template <int Rank>
Tensor MaxPool<Rank>::operator()(const Tensor& x) const {
  const PoolWindow window{.size = size_,
                          .stride = settings_.stride,
                          .padding = settings_.padding,
                          .ceil_mode = settings_.ceil_mode};
  return on_image_batch(x, Rank, "MaxPool", [&](const Tensor& batch) {
    return max_pool(batch, window, settings_.dilation);
  });
}

template <int Rank>
std::string MaxPool<Rank>::describe() const {
  return text(
      "MaxPool{}d({})", Rank,
      describe_layer_window(size_, settings_.stride, settings_.padding, settings_.dilation));
}

template <int Rank>
AvgPool<Rank>::AvgPool(const PerAxis& size, AvgPoolSettings settings)
    : size_(checked_layer_window(size, settings.stride, settings.padding, {1}, Rank,
                                 ranked_name("AvgPool", Rank))),
      settings_(std::move(settings)) {}

template <int Rank>
Tensor AvgPool<Rank>::operator()(const Tensor& x) const {
  const PoolWindow window{.size = size_,
                          .stride = settings_.stride,
                          .padding = settings_.padding,
                          .ceil_mode = settings_.ceil_mode};
  return on_image_batch(x, Rank, "AvgPool", [&](const Tensor& batch) {
    return avg_pool(batch, window, settings_.count_padding);
  });
}

template <int Rank>
std::string AvgPool<Rank>::describe() const {
  return text("AvgPool{}d({})", Rank,
              describe_layer_window(size_, settings_.stride, settings_.padding, {1}));
}

template <int Rank, bool TakesMaxima>
AdaptivePool<Rank, TakesMaxima>::AdaptivePool(const PerAxis& size)
    : size_(for_each_image_axis(size, "size", 0, Rank,
                                ranked_name(adaptive_pool_family(TakesMaxima), Rank))) {}

template <int Rank, bool TakesMaxima>
Tensor AdaptivePool<Rank, TakesMaxima>::operator()(const Tensor& x) const {
  return on_image_batch(x, Rank, adaptive_pool_family(TakesMaxima), [&](const Tensor& batch) {
    return TakesMaxima ? adaptive_max_pool(batch, size_) : adaptive_avg_pool(batch, size_);
  });
}

template <int Rank, bool TakesMaxima>
std::string AdaptivePool<Rank, TakesMaxima>::describe() const {
  return text("{}{}d({})", adaptive_pool_family(TakesMaxima), Rank, size_);
}

Tensor Upsample::operator()(const Tensor& x) const {
  return interpolate(x, {.size = settings_.size,
                         .scale = settings_.scale,
                         .mode = settings_.mode,
                         .align_corners = settings_.align_corners});
}

#define NDLOOM_IMAGE_LAYERS(rank)          \
  template class Conv<rank>;               \
  template class ConvTranspose<rank>;      \
  template class MaxPool<rank>;            \
  template class AvgPool<rank>;            \
  template class AdaptivePool<rank, true>; \
  template class AdaptivePool<rank, false>
NDLOOM_IMAGE_LAYERS(1);
NDLOOM_IMAGE_LAYERS(2);
NDLOOM_IMAGE_LAYERS(3);
#undef NDLOOM_IMAGE_LAYERS

}  // namespace ndloom::nn
