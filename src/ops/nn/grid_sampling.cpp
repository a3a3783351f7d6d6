#include <algorithm>
#include <array>
#include <vector>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "kernel/primitives/resampling.h"
#include "ndloom/creation.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/resampling.h"
#include "ops/nn/images.h"
#include "ops/support/primitive.h"
#include "ops/support/selection.h"
#include "ops/support/submit.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using kernel::GridSample;

/// The pixels that points read. Each tensor has the axes (batch, 1, point, tap).
struct GridTaps {
  /// Zero where `inside` is false.
  Tensor places;
  Tensor inside;
  Tensor weights;
  /// The weights' derivatives along each axis of the image.
  std::vector<Tensor> slopes;
};

GridTaps grid_taps_along(const Tensor& coordinates, std::int64_t length, const GridSample& how) {
  const double margin = how.align_corners ? 0 : 0.5;
  const auto last = static_cast<double>(length - 1);
  const double extent = last + 2 * margin;
  const bool reflects = how.outside == GridSample::Outside::Reflection && extent > 0;
  Tensor at = (coordinates + 1) * (extent / 2) - margin;
  Tensor rate = full_like(at, extent / 2);
  if (reflects) {
    const Tensor within = fmod(abs(at + margin), 2 * extent);
    rate = where((at + margin < 0) != (within > extent), -rate, rate);
    at = where(within > extent, 2 * extent - within, within) - margin;
  }
  // Three pixels out, every tap is outside; a cubic's taps are kept inside one by one.
  const double slack = how.outside == GridSample::Outside::Zeros || how.taps == 4 ? 3 : 0;
  const Tensor held = (at <= -slack) | (at >= last + slack);
  at = where(held, clamp(at.detach(), -slack, last + slack), at);
  rate = where(held, 0, rate);

  const Tensor below = how.taps == 1 ? round(at.detach()) : floor(at.detach());
  const Tensor t = at - below;
  Tensor weights = where(isnan(t), t.detach(), 1);
  Tensor slopes = zeros_like(t);
  if (how.taps == 2) {
    weights = concat({1 - t, t}, -1);
    slopes = concat({-rate, rate}, -1);
  } else if (how.taps == 4) {
    constexpr double kA = kernel::kCubicSharpness;
    weights = concat({kernel::far_cubic_weight(1 + t, kA), kernel::near_cubic_weight(t, kA),
                      kernel::near_cubic_weight(1 - t, kA), kernel::far_cubic_weight(2 - t, kA)},
                     -1);
    slopes =
        rate * concat({kernel::far_cubic_slope(1 + t, kA), kernel::near_cubic_slope(t, kA),
                       -kernel::near_cubic_slope(1 - t, kA), -kernel::far_cubic_slope(2 - t, kA)},
                      -1);
  }
  const int first = how.taps == 4 ? -1 : 0;
  Tensor places = below.astype(DType::Int64) + arange(first, first + how.taps, 1, {}, t.device());
  if (how.taps == 4 && reflects) {
    const auto period = static_cast<std::int64_t>(2 * extent);
    places = minimum(places % period, ((how.align_corners ? 0 : -1) - places) % period);
  } else if (how.taps == 4 && how.outside != GridSample::Outside::Zeros) {
    places = clamp(places, 0, length - 1);
  }
  const Tensor inside = (places >= 0) & (places < length);
  return {where(inside, places, 0), inside, weights, {slopes}};
}

GridTaps grid_taps(const Tensor& grid, const Dims& lengths, const GridSample& how) {
  const std::int64_t rank = std::ssize(lengths);
  const Tensor points = reshape(grid, {grid.shape(0), 1, -1, rank});
  const auto along = [&](std::int64_t axis) {
    return grid_taps_along(points(ellipsis, Slice{rank - 1 - axis, rank - axis}), lengths[axis],
                           how);
  };
  const auto pairs = [&](Tensor (*combine)(const Operand&, const Operand&), const Tensor& slow,
                         const Tensor& fast) {
    return reshape(combine(expand_dims(slow, -1), expand_dims(fast, -2)),
                   {points.shape(0), 1, points.shape(2), -1});
  };
  GridTaps all = along(0);
  for (std::int64_t axis = 1; axis < rank; ++axis) {
    const GridTaps next = along(axis);
    all.places = pairs(add, all.places * lengths[axis], next.places);
    all.inside = pairs(logical_and, all.inside, next.inside);
    for (Tensor& slopes : all.slopes) slopes = pairs(multiply, slopes, next.weights);
    all.slopes.push_back(pairs(multiply, all.weights, next.slopes[0]));
    all.weights = pairs(multiply, all.weights, next.weights);
  }
  return all;
}

ops::Selection grid_selection(const Shape& shape, const GridTaps& taps) {
  const auto counted = [&](std::int64_t length) {
    return arange(0, length, 1, {}, taps.places.device());
  };
  return {0,
          {reshape(counted(shape[0]), {-1, 1, 1, 1}), reshape(counted(shape[1]), {-1, 1, 1}),
           taps.places}};
}

/// `first` and `g` are as the primitive takes them. Operations that are recorded do the work.
Tensor composed_grid_output(const GridSample& how, const Tensor& first, const Tensor& grid,
                            const Tensor& g, const Shape& images) {
  const Dims lengths(images.begin() + 2, images.end());
  const GridTaps taps = grid_taps(grid, lengths, how);
  const ops::Selection selection = grid_selection(images, taps);
  const Tensor flat = ops::ImageLayout::flatten(first);
  if (how.output == GridSample::Output::ImageGradient) {
    Tensor sums = zeros({images[0], images[1], product(lengths)}, first.dtype(), first.device());
    ops::scatter_selected(sums, selection,
                          where(taps.inside, expand_dims(flat, -1) * taps.weights, 0), true,
                          "grid_sample");
    return sums;
  }
  const Tensor pixels = where(taps.inside, ops::gather_selected(flat, selection), 0);
  if (how.output == GridSample::Output::Samples) return sum(pixels * taps.weights, -1);
  const Tensor shares = sum(pixels * expand_dims(ops::ImageLayout::flatten(g), -1), 1, true);
  std::vector<Tensor> parts;
  for (const Tensor& slopes : taps.slopes) parts.insert(parts.begin(), sum(shares * slopes, -1));
  return stack(parts, -1);
}

/// The samples or one of their gradients, which has `shape`.
Tensor grid_output(const GridSample& how, const Tensor& first, const Tensor& grid, const Tensor& g,
                   const Shape& images, const Shape& shape) {
  const bool is_flat = how.taps == 1 && how.output == GridSample::Output::GridGradient;
  if (first.size() == 0 || grid.size() == 0 || is_flat) {
    return zeros(shape, first.dtype(), first.device());
  }
  const Dims lengths(images.begin() + 2, images.end());
  // Further out, float32 cannot tell a pixel from the next.
  const DType computed = std::ranges::max(lengths) >> 22 > 0
                             ? DType::Float64
                             : compute_dtype(promote(first.dtype(), grid.dtype(), "grid_sample"));
  const std::array inputs{contiguous(first.astype(computed)), contiguous(grid.astype(computed)),
                          g.defined() ? contiguous(g.astype(computed)) : g};
  ops::TensorList given{&inputs[0], &inputs[1]};
  if (g.defined()) given.push_back(&inputs[2]);
  if (!ops::has_kernel<GridSample>(first.device()) || product(lengths) >> 31 > 0 ||
      std::ranges::any_of(given, [](const Tensor* input) { return is_tracked(*input); })) {
    return reshape(composed_grid_output(how, inputs[0], inputs[1], inputs[2], images), shape);
  }
  Tensor result = new_tensor(shape, computed, first.device(), "grid_sample");
  ops::submit(how, given, {&result});
  return result;
}

GridSample grid_settings(const GridSampling& sampling) {
  const auto place_of = [](std::string_view given, std::string_view role,
                           const std::array<std::string_view, 3>& names) {
    const auto place = std::ranges::find(names, given) - names.begin();
    if (place == 3) {
      fail(ErrorKind::Value, "grid_sample: {} must be '{}', '{}' or '{}', not '{}'", role, names[0],
           names[1], names[2], given);
    }
    return place;
  };
  return {1 << place_of(sampling.mode, "mode", {"nearest", "bilinear", "bicubic"}),
          static_cast<GridSample::Outside>(
              place_of(sampling.padding_mode, "padding_mode", {"zeros", "border", "reflection"})),
          sampling.align_corners};
}

}  // namespace

Tensor grid_sample(const Tensor& x, const Tensor& grid, const GridSampling& sampling) {
  const GridSample how = grid_settings(sampling);
  const Shape& images = x.shape();
  if (x.ndim() < 4 || x.ndim() > 5 || grid.ndim() != x.ndim() || grid.shape(0) != images[0] ||
      grid.shape(-1) != x.ndim() - 2 || product({images.begin() + 2, images.end()}) == 0) {
    fail(ErrorKind::Shape,
         "grid_sample: expected images with pixels along 2 or 3 axes, and a grid of shape (batch, "
         "as many lengths, as many coordinates), not shapes {} and {}",
         images, grid.shape());
  }
  if (!is_float(x.dtype()) || !is_float(grid.dtype())) {
    fail(ErrorKind::DType, "grid_sample: not defined for {} and {}", x.dtype(), grid.dtype());
  }
  ops::check_same_device(x.device(), grid.device(), "grid_sample");
  Shape shape = images;
  std::copy(grid.shape().begin() + 1, grid.shape().end() - 1, shape.begin() + 2);
  Tensor result =
      grid_output(how, x.detach(), grid.detach(), {}, images, shape).astype(x.dtype()).detach();
  if (!is_tracked(x) && !is_tracked(grid)) return result;
  Node& node =
      record("grid_sample", result, {&x, &grid},
             [how, images](Node& self, std::size_t input, const Tensor& g) {
               GridSample wanted = how;
               const Tensor points = self.saved(1);
               if (input == 0) {
                 wanted.output = GridSample::Output::ImageGradient;
                 return grid_output(wanted, g, points, {}, images, images).astype(g.dtype());
               }
               wanted.output = GridSample::Output::GridGradient;
               return grid_output(wanted, self.saved(0), points, g, images, points.shape())
                   .astype(points.dtype());
             });
  node.save(grid.requires_grad() ? x : Tensor());
  node.save(grid);
  return result;
}

Tensor affine_grid(const Tensor& theta, const Shape& shape, bool align_corners) {
  const std::int64_t rank = std::ssize(shape) - 2;
  if (rank < 2 || rank > 3 || theta.shape() != Shape{shape[0], rank, rank + 1}) {
    fail(ErrorKind::Shape,
         "affine_grid: expected a 2x3 or 3x4 matrix for each image, not shape {} for images of "
         "shape {}",
         theta.shape(), shape);
  }
  if (!is_float(theta.dtype())) {
    fail(ErrorKind::DType, "affine_grid: not defined for {}", theta.dtype());
  }
  checked_size(shape, "affine_grid");
  // (batch, 1..., coordinate, column), so that each column broadcasts over the pixels.
  Shape spread(rank + 1, 1);
  spread[0] = shape[0];
  spread.push_back(rank);
  spread.push_back(rank + 1);
  const Tensor columns = reshape(theta.astype(compute_dtype(theta.dtype())), spread);
  Tensor grid = columns(ellipsis, rank);
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const std::int64_t length = shape[axis + 2];
    Shape line(rank + 1 - axis, 1);
    line[0] = length;
    const Tensor centres = arange(0, length, 1, columns.dtype(), theta.device()) * 2 - (length - 1);
    const std::int64_t extent = std::max<std::int64_t>(length - (align_corners ? 1 : 0), 1);
    grid = grid + reshape(centres / extent, line) * columns(ellipsis, rank - 1 - axis);
  }
  return contiguous(grid.astype(theta.dtype()));
}

}  // namespace ndloom
