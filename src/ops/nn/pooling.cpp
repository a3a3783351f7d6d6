#include "ndloom/pooling.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "kernel/primitives/pooling.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/nn/images.h"
#include "ops/nn/weighted_sums.h"
#include "ops/support/checks.h"
#include "ops/support/primitive.h"
#include "ops/support/selection.h"
#include "ops/support/submit.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using PoolWindows = std::vector<kernel::AxisWindows>;

void require_float_images(const Tensor& x, std::string_view operation) {
  if (!is_float(x.dtype())) fail(ErrorKind::DType, "{}: not defined for {}", operation, x.dtype());
}

/// The part of a window that lies within the image.
kernel::AxisWindows::Span span_at_stop(const ops::SlidingAxis& axis, std::int64_t stop) {
  const std::int64_t start = stop * axis.stride - axis.before;
  const auto places_before = [&](std::int64_t limit) {
    return std::min(ceil_div(std::max<std::int64_t>(limit - start, 0), axis.dilation), axis.size);
  };
  const std::int64_t skipped = places_before(0);
  return {std::clamp<std::int64_t>(start + skipped * axis.dilation, 0, axis.length),
          places_before(axis.length) - skipped};
}

Dims adaptive_lengths(const ops::ImageLayout& layout, const Dims& size) {
  const Dims lengths = layout.lengths();
  if (product(lengths) == 0) {
    fail(ErrorKind::Shape, "{}: the images of shape {} have no pixels", layout.operation,
         layout.shape);
  }
  return ops::for_each_image_axis(size, lengths.size(), 0, "size", layout.operation);
}

Scalar least_pooled_value(DType dtype) {
  if (is_float(dtype)) return -std::numeric_limits<double>::infinity();
  if (dtype == DType::Bool || is_unsigned(dtype)) return false;
  return std::numeric_limits<std::int64_t>::min() >> (64 - 8 * itemsize(dtype));
}

PooledMaxima composed_maxima(const Tensor& x, const ops::ImageLayout& to, const PoolWindows& axes) {
  const Device device = x.device();
  const Scalar least = least_pooled_value(x.dtype());
  if (x.size() == 0 || product(to.shape) == 0) {
    return {full(to.shape, least, x.dtype(), device), full(to.shape, -1, DType::Int64, device)};
  }
  // These have the axes (stops..., places in a window...). A short window repeats its last place.
  Tensor places = zeros({}, DType::Int64, device);
  Tensor filled = ones({}, DType::Bool, device);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    Shape shape(2 * axes.size(), 1);
    shape[i] = std::ssize(axes[i].spans);
    const Tensor spans = from_data(axes[i].spans.data(), {shape[i], 2}, DType::Int64, device);
    const Tensor counts = reshape(spans(Slice{}, 1), shape);
    const Tensor firsts = reshape(spans(Slice{}, 0), shape);
    shape[i] = 1;
    const std::int64_t widest = shape[axes.size() + i] =
        std::max<std::int64_t>(axes[i].widest(), 1);
    const Tensor taps = minimum(reshape(arange(0, widest, 1, {}, device), shape), counts - 1);
    places = places * x.shape()[i + 2] + where(counts > 0, firsts + taps * axes[i].step, 0);
    filled = filled & (counts > 0);
  }
  const std::int64_t stops = product(to.lengths());
  places = reshape(places, {stops, -1});
  filled = reshape(filled, {stops});
  const Tensor flat = ops::ImageLayout::flatten(x);
  const Tensor windows = ops::gather_selected(flat, {2, {places}});
  const Tensor first = min(where(windows == max(windows, -1, true), places, flat.shape(2)), -1);
  const Tensor last_nan = max(where(windows != windows, places, -1), -1);
  const Tensor chosen = where(last_nan >= 0, last_nan, first);
  const Tensor values = ops::gather_selected(flat, ops::lines_along(flat, 2, chosen));
  return {reshape(where(filled, values, least), to.shape),
          reshape(where(filled, chosen, -1), to.shape)};
}

Tensor maxima_gradient(const Tensor& g, const Tensor& indices, const ops::ImageLayout& from) {
  const DType computed = compute_dtype(g.dtype());
  if (!is_tracked(g) && ops::has_kernel<kernel::MaxPoolGradient>(g.device())) {
    const Tensor input =
        from.resized({g.shape().begin() + 2, g.shape().end()}).arrange(g.astype(computed));
    const Tensor result = from.allocate(computed);
    ops::submit(kernel::MaxPoolGradient{from.channels_last}, {&input, &indices}, {&result});
    return result.astype(g.dtype());
  }
  // Windows of padding alone land in a spare first place.
  const Tensor sums =
      zeros({from.shape[0], from.shape[1], product(from.lengths()) + 1}, computed, g.device());
  const Tensor places = ops::ImageLayout::flatten(indices).astype(DType::Int64) + 1;
  ops::Selection selection = ops::lines_along(sums, 2, places);
  ops::scatter_selected(sums, selection, ops::ImageLayout::flatten(g).astype(computed), true,
                        from.operation);
  return reshape(sums(ellipsis, Slice{.start = 1}), from.shape).astype(g.dtype());
}

PooledMaxima pooled_maxima(const Tensor& x, const ops::ImageLayout& from,
                           const ops::ImageLayout& to, PoolWindows axes, bool wants_indices) {
  if (is_complex(x.dtype())) {
    fail(ErrorKind::DType, "{}: not defined for {}", from.operation, x.dtype());
  }
  const bool tracked = is_tracked(x);
  const Tensor plain = tracked ? x.detach() : x;
  PooledMaxima result;
  if (ops::has_kernel<kernel::MaxPool>(x.device()) && is_float(x.dtype()) && axes.size() <= 3 &&
      x.size() > 0 && product(from.lengths()) >> 31 == 0) {
    const Tensor input = from.arrange(plain);
    result.values = to.allocate(x.dtype());
    ops::TensorList outputs{&result.values};
    if (wants_indices || tracked) {
      result.indices = to.allocate(wants_indices ? DType::Int64 : DType::Int32);
      outputs.push_back(&result.indices);
    }
    ops::submit(kernel::MaxPool{std::make_shared<PoolWindows>(std::move(axes)), to.channels_last},
                {&input}, outputs);
  } else {
    const auto [values, indices] = composed_maxima(plain, to, axes);
    result = {to.arrange(values).detach(), to.arrange(indices)};
  }
  if (tracked) {
    record(from.operation, result.values, {&x}, [from](Node& node, std::size_t, const Tensor& g) {
      return maxima_gradient(g, node.saved(0), from);
    }).save(result.indices);
  }
  return result;
}

PooledMaxima sliding_maxima(const Tensor& x, const PoolWindow& window, const Dims& dilation,
                            bool wants_indices) {
  const ops::ImageLayout from(x, "max_pool");
  const auto sliding = ops::sliding_axes(from.lengths(), window, dilation, from.operation);
  const ops::ImageLayout to = from.resized(ops::stops_of(sliding));
  PoolWindows axes;
  for (const ops::SlidingAxis& axis : sliding) {
    axes.push_back({{}, axis.dilation});
    for (std::int64_t stop = 0; stop < axis.stops; ++stop) {
      axes.back().spans.push_back(span_at_stop(axis, stop));
    }
  }
  return pooled_maxima(x, from, to, std::move(axes), wants_indices);
}

PooledMaxima adaptive_maxima(const Tensor& x, const Dims& size, bool wants_indices) {
  const ops::ImageLayout from(x, "adaptive_max_pool");
  const ops::ImageLayout to = from.resized(adaptive_lengths(from, size));
  PoolWindows axes(from.shape.size() - 2);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    for (const auto& band : ops::adaptive_means(from.shape[i + 2], to.shape[i + 2]).bands) {
      axes[i].spans.push_back({band.first, band.count});
    }
  }
  return pooled_maxima(x, from, to, std::move(axes), wants_indices);
}

Tensor sliding_means(const Tensor& x, const PoolWindow& window, bool count_padding,
                     std::optional<std::int64_t> divisor, std::string_view operation) {
  const ops::ImageLayout from(x, operation);
  const auto sliding = ops::sliding_axes(from.lengths(), window, {1}, operation);
  from.resized(ops::stops_of(sliding));
  std::vector<kernel::AxisWeights> axes;
  for (const ops::SlidingAxis& axis : sliding) {
    kernel::AxisWeights means{.length = axis.length, .weight_step = 0};
    for (std::int64_t stop = 0; stop < axis.stops; ++stop) {
      const auto [first, count] = span_at_stop(axis, stop);
      const std::int64_t room = axis.before + axis.length + axis.after - stop * axis.stride;
      std::int64_t share =
          std::max<std::int64_t>(count_padding ? std::min(axis.size, room) : count, 1);
      if (divisor) share = axes.empty() ? *divisor : 1;
      means.bands.push_back({first, count, stop});
      means.weights.push_back(1 / static_cast<double>(share));
    }
    axes.push_back(std::move(means));
  }
  return ops::weighted_sums(x, from, std::move(axes));
}

}  // namespace

Tensor max_pool(const Tensor& x, const PoolWindow& window, const Dims& dilation) {
  return sliding_maxima(x, window, dilation, false).values;
}

PooledMaxima max_pool_with_indices(const Tensor& x, const PoolWindow& window,
                                   const Dims& dilation) {
  return sliding_maxima(x, window, dilation, true);
}

Tensor adaptive_max_pool(const Tensor& x, const Dims& size) {
  return adaptive_maxima(x, size, false).values;
}

PooledMaxima adaptive_max_pool_with_indices(const Tensor& x, const Dims& size) {
  return adaptive_maxima(x, size, true);
}

Tensor max_unpool(const Tensor& x, const Tensor& indices, const Dims& size) {
  const ops::ImageLayout from(x, "max_unpool");
  const ops::ImageLayout to = from.resized(
      ops::for_each_image_axis(size, from.shape.size() - 2, 0, "size", from.operation));
  ops::check_same_device(x.device(), indices.device(), from.operation);
  if (indices.shape() != x.shape()) {
    fail(ErrorKind::Shape, "max_unpool: indices of shape {} do not match shape {}", indices.shape(),
         x.shape());
  }
  if (!is_integer(indices.dtype())) {
    fail(ErrorKind::DType, "max_unpool: the indices must be integers, not {}", indices.dtype());
  }
  const std::int64_t pixels = product(to.lengths());
  const Tensor places = ops::ImageLayout::flatten(indices).astype(DType::Int64);
  ops::require_all((places >= 0) & (places < pixels), places,
                   text("an index must lie within the lengths {}", to.lengths()), from.operation,
                   ErrorKind::Index);
  Tensor result = to.allocate(x.dtype());
  result.assign(false);
  const Tensor flat = ops::ImageLayout::flatten(result);
  ops::scatter_selected(flat, ops::lines_along(flat, 2, places), ops::ImageLayout::flatten(x),
                        false, from.operation);
  return result;
}

Tensor avg_pool(const Tensor& x, const PoolWindow& window, bool count_padding,
                std::optional<std::int64_t> divisor) {
  require_float_images(x, "avg_pool");
  if (divisor == 0) fail(ErrorKind::Value, "avg_pool: the divisor cannot be zero");
  return sliding_means(x, window, count_padding, divisor, "avg_pool");
}

Tensor lp_pool(const Tensor& x, const PoolWindow& window, double p) {
  require_float_images(x, "lp_pool");
  if (!std::isfinite(p) || p <= 0) {
    fail(ErrorKind::Value, "lp_pool: p must be positive and finite, not {}", p);
  }
  if (p == 1) return sliding_means(x, window, true, 1, "lp_pool");
  // In float64, where the powers have room.
  const Tensor wide = x.astype(DType::Float64);
  const Tensor sums =
      sliding_means(p == 2 ? square(wide) : pow(wide, p), window, true, 1, "lp_pool");
  // The root is infinitely steep at zero, where the gradient is taken to be zero.
  const Tensor sizes = where(sums == 0, 1, abs(sums));
  return (sign(sums.detach()) * (p == 2 ? sqrt(sizes) : pow(sizes, 1 / p))).astype(x.dtype());
}

Tensor adaptive_avg_pool(const Tensor& x, const Dims& size) {
  require_float_images(x, "adaptive_avg_pool");
  const ops::ImageLayout from(x, "adaptive_avg_pool");
  const ops::ImageLayout to = from.resized(adaptive_lengths(from, size));
  std::vector<kernel::AxisWeights> axes;
  for (std::size_t axis = 2; axis < from.shape.size(); ++axis) {
    axes.push_back(ops::adaptive_means(from.shape[axis], to.shape[axis]));
  }
  return ops::weighted_sums(x, from, std::move(axes));
}

}  // namespace ndloom
