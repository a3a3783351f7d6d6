// Views that are composed of others, and the sum that undoes a broadcast.

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/manipulation.h"
#include "ndloom/reduction.h"
#include "ops/support/axes.h"
#include "tensor/impl.h"

namespace ndloom {

Tensor rot90(const Tensor& x, std::int64_t k, const Dims& axes) {
  if (axes.size() != 2) fail(ErrorKind::Axis, "rot90: expected two axes, not {}", axes);
  normalize_axes(axes, x.shape().size(), "rot90");
  switch ((k % 4 + 4) % 4) {
    case 1: return swapaxes(flip(x, axes[1]), axes[0], axes[1]);
    case 2: return flip(x, axes);
    case 3: return swapaxes(flip(x, axes[0]), axes[0], axes[1]);
    default: return x[ellipsis];
  }
}

Tensor sliding_windows(const Tensor& x, std::int64_t size, std::int64_t step, std::int64_t axis) {
  const std::size_t chosen = normalize_axis(axis, x.shape().size(), "sliding_windows");
  if (step < 1 || size < 0 || size > x.shape(axis)) {
    fail(ErrorKind::Value,
         "sliding_windows: windows of {} that start {} apart do not fit axis {} of shape {}", size,
         step, axis, x.shape());
  }
  Shape shape = x.shape();
  Strides strides = x.strides();
  shape[chosen] = (shape[chosen] - size) / step + 1;
  shape.push_back(size);
  strides.push_back(x.strides()[chosen]);
  if (__builtin_mul_overflow(strides.back(), step, &strides[chosen])) strides[chosen] = 0;
  return as_strided(x, shape, strides, array_of(x).offset);
}

std::vector<Tensor> split_at(const Tensor& x, const Dims& cuts, std::int64_t axis) {
  const std::size_t chosen = normalize_axis(axis, x.shape().size(), "split_at");
  std::vector<Tensor> parts;
  std::int64_t start = 0;
  for (const std::int64_t cut : cuts)
    parts.push_back(ops::along(x, chosen, Slice{std::exchange(start, cut), cut}));
  parts.push_back(ops::along(x, chosen, Slice{.start = start}));
  return parts;
}

std::vector<Tensor> split_evenly(const Tensor& x, std::int64_t count, std::int64_t axis) {
  const std::int64_t whole = x.shape()[normalize_axis(axis, x.shape().size(), "split_evenly")];
  if (count < 1 || count >> 31 != 0)
    fail(ErrorKind::Value, "split_evenly: there cannot be {} parts", count);
  Dims cuts;
  for (std::int64_t part = 1; part < count; ++part)
    cuts.push_back(part * (whole / count) + std::min(part, whole % count));
  return split_at(x, cuts, axis);
}

Tensor sum_to_shape(const Tensor& x, const Shape& shape) {
  if (!broadcasts_to(shape, x.shape())) {
    fail(ErrorKind::Shape, "sum_to_shape: shape {} cannot be broadcast to {}", shape, x.shape());
  }
  const std::int64_t added = x.ndim() - std::ssize(shape);
  Dims axes;
  for (std::int64_t axis = 0; axis < x.ndim(); ++axis) {
    if (axis < added || shape[axis - added] == 1) axes.push_back(axis);
  }
  return reshape(sum(x, axes), shape);
}

}  // namespace ndloom
