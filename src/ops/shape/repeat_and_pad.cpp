// Repeating, rolling and padding, built from views and copies.

#include <algorithm>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/support/axes.h"
#include "ops/support/selection.h"

namespace ndloom {
namespace {

using ops::along;

Tensor positions(std::int64_t start, std::int64_t stop, const Tensor& like) {
  return arange(start, stop, 1, DType::Int64, like.device());
}

/// A copy in which axis `i` of `x` is `inner[i]` times as long by repeating each slice, and
/// `outer[i]` times as long by repeating the whole.
Tensor repeated(const Tensor& x, const Dims& outer, const Dims& inner, std::string_view operation) {
  Shape compact;
  Shape spread;
  Shape result;
  for (std::size_t axis = 0; axis < outer.size(); ++axis) {
    if (outer[axis] < 0 || inner[axis] < 0) {
      fail(ErrorKind::Value, "{}: the count {} is negative", operation,
           std::min(outer[axis], inner[axis]));
    }
    const Shape factors{outer[axis], x.shape()[axis], inner[axis]};
    result.push_back(checked_size(factors, operation));
    for (std::size_t i = 0; i < factors.size(); ++i) {
      if (factors[i] == 1) continue;
      compact.push_back(i == 1 ? factors[i] : 1);
      spread.push_back(factors[i]);
    }
  }
  return reshape(broadcast_to(reshape(x, compact), spread), result, true);
}

Tensor repeat_each(const Tensor& x, const Tensor& repeats, std::size_t axis) {
  if (repeats.shape() != Shape{x.shape()[axis]}) {
    fail(ErrorKind::Shape, "repeat: counts of shape {} do not match axis {} of shape {}",
         repeats.shape(), axis, x.shape());
  }
  if (any(repeats < 0).item<bool>() ||
      sum(repeats, {}, false, DType::Float64).item<double>() > 0x1p60) {
    fail(ErrorKind::Value, "repeat: counts from {} to {} are out of range", min(repeats).item(),
         max(repeats).item());
  }
  const Tensor starts = cumulative_sum(repeats.to(x.device()), 0, DType::Int64, true);
  const Tensor marks = zeros({starts[-1].item<std::int64_t>() + 1}, DType::Int64, x.device());
  ops::scatter_selected(marks, {0, {starts[Slice{.start = 1}]}}, 1, true, "repeat");
  return ops::gather_selected(x, {axis, {cumulative_sum(marks[Slice{.stop = -1}])}});
}

/// Which element each position stands for, when it lies outside an axis of `length`.
Tensor folded(const Tensor& at, std::int64_t length, std::string_view mode) {
  if (mode == "wrap") return at % length;
  if (mode == "edge" || length == 1) return clamp(at, 0, length - 1);
  if (mode == "symmetric") return minimum(at % (2 * length), (-1 - at) % (2 * length));
  return length - 1 - abs(at % (2 * length - 2) - (length - 1));
}

}  // namespace

Tensor tile(const Tensor& x, const Dims& repetitions) {
  Shape shape = x.shape();
  Dims counts = repetitions;
  while (shape.size() < counts.size()) shape.insert(shape.begin(), 1);
  while (counts.size() < shape.size()) counts.insert(counts.begin(), 1);
  return repeated(reshape(x, shape), counts, Dims(counts.size(), 1), "tile");
}

Tensor repeat(const Tensor& x, const Operand& repeats, std::optional<std::int64_t> axis) {
  const Tensor source = axis ? x : reshape(x, {x.size()});
  const std::size_t chosen = normalize_axis(axis.value_or(0), source.shape().size(), "repeat");
  if ((repeats.is_tensor() ? kind_of(repeats.tensor().dtype()) : repeats.scalar().kind()) !=
      DTypeKind::Integer) {
    fail(ErrorKind::DType, "repeat: the counts must be integers");
  }
  if (repeats.is_tensor() && repeats.tensor().size() != 1)
    return repeat_each(source, repeats.tensor(), chosen);
  const Dims once(source.shape().size(), 1);
  Dims counts = once;
  counts[chosen] =
      (repeats.is_tensor() ? repeats.tensor().item() : repeats.scalar()).to<std::int64_t>();
  return repeated(source, once, counts, "repeat");
}

Tensor roll(const Tensor& x, const Dims& shifts, const Axes& axes) {
  const Dims listed = axes.all() ? Dims{0} : axes.listed();
  if (shifts.size() != 1 && shifts.size() != listed.size()) {
    fail(ErrorKind::Axis, "roll: the shifts {} do not match {} axes", shifts, listed.size());
  }
  Tensor result = axes.all() ? reshape(x, {x.size()}) : x;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const std::size_t axis = normalize_axis(listed[i], result.shape().size(), "roll");
    const std::int64_t cut =
        -(shifts[shifts.size() == 1 ? 0 : i] % std::max<std::int64_t>(result.shape()[axis], 1));
    result =
        concat({along(result, axis, Slice{.start = cut}), along(result, axis, Slice{.stop = cut})},
               listed[i]);
  }
  return listed.empty() ? copy(x) : reshape(result, x.shape());
}

Tensor pad(const Tensor& x, const std::vector<std::pair<std::int64_t, std::int64_t>>& widths,
           std::string_view mode, const Scalar& value) {
  const bool copies = mode == "edge" || mode == "reflect" || mode == "symmetric" || mode == "wrap";
  if (mode != "constant" && (!copies || value.to<bool>())) {
    fail(ErrorKind::Value,
         "pad: mode '{}' must be 'constant', or 'edge', 'reflect', 'symmetric' or 'wrap' with no "
         "value",
         mode);
  }
  if (std::ssize(widths) != x.ndim())
    fail(ErrorKind::Shape, "pad: {} pairs of widths do not match shape {}", widths.size(),
         x.shape());
  Shape shape = x.shape();
  std::vector<Index> middle;
  Tensor result = x;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [before, after] = widths[axis];
    const std::int64_t length = shape[axis];
    if (std::min(before, after) < 0 || std::max(before, after) >> 60 != 0 ||
        (mode != "constant" && length == 0 && before + after > 0)) {
      fail(ErrorKind::Value, "pad: axis {} of shape {} cannot take the widths {} and {}", axis,
           x.shape(), before, after);
    }
    shape[axis] += before + after;
    middle.emplace_back(Slice{before, before + length});
    if (mode == "constant" || before + after == 0) continue;
    result = ops::gather_selected(
        result, {axis, {folded(positions(-before, length + after, x), length, mode)}});
  }
  if (mode != "constant" && shape != x.shape()) return result;
  result = full(shape, value, x.dtype(), x.device());
  result.index(middle).assign(x);
  return result;
}

Tensor resize(const Tensor& x, const Shape& shape) {
  const std::int64_t size = checked_size(shape, "resize");
  const Tensor kept = reshape(x, {x.size()})[Slice{.stop = size}];
  return reshape(concat({kept, zeros({size - kept.size()}, x.dtype(), x.device())}), shape);
}

}  // namespace ndloom
