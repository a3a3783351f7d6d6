#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/resampling.h"
#include "ops/nn/images.h"
#include "ops/nn/weighted_sums.h"

namespace ndloom {
namespace {

enum class ResizeFilter : std::uint8_t { Nearest, NearestExact, Area, Linear, Cubic };

ResizeFilter resize_filter(std::string_view mode, std::size_t rank) {
  if (mode == "nearest") return ResizeFilter::Nearest;
  if (mode == "nearest-exact") return ResizeFilter::NearestExact;
  if (mode == "area") return ResizeFilter::Area;
  if (mode == "linear" || (mode == "bilinear" && rank == 2) || (mode == "trilinear" && rank == 3)) {
    return ResizeFilter::Linear;
  }
  if (mode == "cubic" || (mode == "bicubic" && rank == 2)) return ResizeFilter::Cubic;
  fail(ErrorKind::Value,
       "interpolate: mode '{}' does not suit {} axes of space; 'nearest', 'nearest-exact', "
       "'linear', 'cubic' and 'area' suit any",
       mode, rank);
}

struct ResizedAxis {
  std::int64_t length;
  std::int64_t results;
  /// Pixels read for each that is written.
  double step;
};

kernel::AxisWeights nearest_weights(const ResizedAxis& axis, bool by_centres) {
  kernel::AxisWeights copies{.length = axis.length, .weights = {1}, .weight_step = 0};
  // Models were trained on the ties as float32 breaks them, but it cannot count a long axis.
  const bool in_float = std::max(axis.length, axis.results) < 1 << 20;
  const double step = in_float ? static_cast<float>(axis.step) : axis.step;
  copies.bands.reserve(axis.results);
  for (std::int64_t i = 0; i < axis.results; ++i) {
    double at = (static_cast<double>(i) + (by_centres ? 0.5 : 0)) * step;
    if (in_float) at = static_cast<float>(at);
    at = std::min(at, static_cast<double>(axis.length - 1));
    copies.bands.push_back({static_cast<std::int64_t>(at), 1, 0});
  }
  return copies;
}

double resize_weight(ResizeFilter filter, double distance, double sharpness) {
  if (filter == ResizeFilter::Linear) return std::max(1 - distance, 0.0);
  if (distance <= 1) return kernel::near_cubic_weight(distance, sharpness);
  return distance < 2 ? kernel::far_cubic_weight(distance, sharpness) : 0;
}

/// Beyond its ends the image repeats its outer pixels.
kernel::AxisWeights plain_weights(const ResizedAxis& axis, ResizeFilter filter,
                                  bool align_corners) {
  kernel::AxisWeights matrix{axis.length};
  const std::int64_t radius = filter == ResizeFilter::Linear ? 1 : 2;
  const auto inside = [&](std::int64_t at) {
    return std::clamp<std::int64_t>(at, 0, axis.length - 1);
  };
  const double shift = align_corners ? 0 : 0.5;
  matrix.bands.reserve(axis.results);
  matrix.weights.reserve(2 * radius * axis.results);
  for (std::int64_t i = 0; i < axis.results; ++i) {
    const double at = std::min((static_cast<double>(i) + shift) * axis.step - shift,
                               static_cast<double>(axis.length + 1));
    const auto below = static_cast<std::int64_t>(std::floor(at));
    const std::int64_t first = inside(below - radius + 1);
    const std::int64_t start = std::ssize(matrix.weights);
    matrix.bands.push_back({first, inside(below + radius) - first + 1, start});
    matrix.weights.resize(start + matrix.bands.back().count);
    for (std::int64_t tap = below - radius + 1; tap <= below + radius; ++tap) {
      matrix.weights[start + inside(tap) - first] +=
          resize_weight(filter, std::abs(static_cast<double>(tap) - at), kernel::kCubicSharpness);
    }
  }
  return matrix;
}

/// The part of the filter that lies within the image is scaled to a sum of one.
kernel::AxisWeights antialiased_weights(const ResizedAxis& axis, ResizeFilter filter) {
  kernel::AxisWeights matrix{axis.length};
  const auto length = static_cast<double>(axis.length);
  const double width = std::max(axis.step, 1.0);
  const double radius = width * (filter == ResizeFilter::Linear ? 1 : 2);
  const double farthest = std::max(length, length - 1 + width / 2);
  for (std::int64_t i = 0; i < axis.results; ++i) {
    const double centre = std::min((static_cast<double>(i) + 0.5) * axis.step, farthest);
    const auto first = static_cast<std::int64_t>(std::max(centre - radius + 0.5, 0.0));
    const auto end = static_cast<std::int64_t>(std::min(centre + radius + 0.5, length));
    const std::int64_t start = std::ssize(matrix.weights);
    matrix.bands.push_back({first, end - first, start});
    double total = 0;
    for (std::int64_t tap = first; tap < end; ++tap) {
      const double distance = std::abs(static_cast<double>(tap) + 0.5 - centre) / width;
      total += matrix.weights.emplace_back(resize_weight(filter, distance, -0.5));
    }
    for (std::int64_t tap = 0; tap < end - first; ++tap) matrix.weights[start + tap] /= total;
  }
  return matrix;
}

/// Image libraries hold the weights for bytes in 16 bits, with as many after the point as fit.
void round_to_fixed_point(kernel::AxisWeights& matrix) {
  const double greatest = std::ranges::max(matrix.weights);
  double unit = 1;
  while (unit < 0x1p22 && std::round(2 * unit * greatest) < 0x1p15) unit *= 2;
  for (double& weight : matrix.weights) weight = std::round(weight * unit) / unit;
}

std::vector<ResizedAxis> resized_axes(const ops::ImageLayout& layout, const Resizing& resizing) {
  const Dims lengths = layout.lengths();
  std::vector<double> scales = resizing.scale;
  if (scales.size() == 1) scales.resize(lengths.size(), resizing.scale[0]);
  if (scales.empty() ? resizing.size.empty() : scales.size() != lengths.size()) {
    fail(ErrorKind::Value,
         "interpolate: needs a size or a scale for each axis of space of shape {}", layout.shape);
  }
  Dims size = resizing.size;
  for (std::size_t i = 0; i < scales.size(); ++i) {
    if (!(scales[i] > 0x1p-60 && scales[i] < 0x1p31)) {
      fail(ErrorKind::Value, "interpolate: the scale {} is out of range", scales[i]);
    }
    const double scaled = std::min(static_cast<double>(lengths[i]) * scales[i], 0x1p62);
    if (resizing.size.empty()) size.push_back(static_cast<std::int64_t>(scaled));
  }
  size = ops::for_each_image_axis(size, lengths.size(), 0, "size", "interpolate");
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if ((lengths[i] == 0) == (size[i] == 0)) continue;
    fail(ErrorKind::Shape, "interpolate: cannot resize the lengths {} to {}", lengths, size);
  }
  layout.resized(size);
  std::vector<ResizedAxis> axes;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    const auto from = static_cast<double>(lengths[i]);
    const auto to = static_cast<double>(size[i]);
    double step = scales.empty() ? from / to : 1 / scales[i];
    if (resizing.align_corners) step = to > 1 ? (from - 1) / (to - 1) : 0;
    axes.push_back({lengths[i], size[i], step});
  }
  return axes;
}

kernel::AxisWeights unchanged_axis(std::int64_t length) {
  return nearest_weights({length, length, 1}, false);
}

kernel::AxisWeights resize_weights(const ResizedAxis& axis, ResizeFilter filter,
                                   const Resizing& resizing) {
  if (axis.length == 0) return unchanged_axis(0);
  if (filter == ResizeFilter::Area) return ops::adaptive_means(axis.length, axis.results);
  if (filter < ResizeFilter::Area) return nearest_weights(axis, filter != ResizeFilter::Nearest);
  // As in PyTorch, only a plain cubic heeds a scale that is too near one to change the length.
  const bool heeds_scale = filter == ResizeFilter::Cubic && !resizing.antialias && axis.step != 1;
  if (axis.results == axis.length && !heeds_scale) return unchanged_axis(axis.length);
  return resizing.antialias ? antialiased_weights(axis, filter)
                            : plain_weights(axis, filter, resizing.align_corners);
}

}  // namespace

Tensor interpolate(const Tensor& x, const Resizing& resizing) {
  const ops::ImageLayout layout(x, "interpolate");
  const ResizeFilter filter = resize_filter(resizing.mode, layout.shape.size() - 2);
  if (filter < ResizeFilter::Linear && (resizing.align_corners || resizing.antialias)) {
    fail(ErrorKind::Value, "interpolate: mode '{}' takes neither align_corners nor antialias",
         resizing.mode);
  }
  const bool blends = filter >= ResizeFilter::Area;
  if (blends && !is_float(x.dtype()) && x.dtype() != DType::UInt8) {
    fail(ErrorKind::DType, "interpolate: mode '{}' is not defined for {}", resizing.mode,
         x.dtype());
  }
  std::vector<kernel::AxisWeights> axes;
  for (const ResizedAxis& axis : resized_axes(layout, resizing)) {
    axes.push_back(resize_weights(axis, filter, resizing));
  }
  if (filter < ResizeFilter::Linear || is_float(x.dtype())) {
    return ops::weighted_sums(x, layout, std::move(axes));
  }
  Tensor result = x;
  for (std::size_t i = axes.size(); i-- > 0;) {
    ops::ImageLayout from = layout;
    from.shape = result.shape();
    std::vector<kernel::AxisWeights> one;
    for (const std::int64_t length : from.lengths()) one.push_back(unchanged_axis(length));
    one[i] = std::move(axes[i]);
    round_to_fixed_point(one[i]);
    result = ops::weighted_sums(result, from, std::move(one));
  }
  return result;
}

}  // namespace ndloom
