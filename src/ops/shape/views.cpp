// Operations that rearrange a tensor without moving its elements.

#include <algorithm>
#include <vector>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/manipulation.h"
#include "ops/support/part_nodes.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

/// A view with the same elements in the same order, and so with a reshape for its gradient.
Tensor regrouped(const Tensor& x, const Shape& shape, const Strides& strides,
                 std::string_view operation) {
  Tensor view = ops::view_of(x, array_of(x).offset, shape, strides);
  if (is_tracked(x)) {
    ops::record_view(
        operation, view, x,
        [](const Node& node, const Tensor& whole) {
          const bool is_view =
              reshaped_strides(whole.shape(), whole.strides(), node.shape()).has_value();
          return is_view ? reshape(whole, node.shape()) : Tensor();
        },
        [](const Node& node, const Tensor& g) { return reshape(g, node.inputs()[0]->shape()); });
  }
  return view;
}

Shape with_inferred_length(const Shape& wanted, const Array& source) {
  Shape shape = wanted;
  std::int64_t* unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) *unknown = 1;
  if (std::ranges::any_of(shape, [](std::int64_t length) { return length < 0; })) {
    fail(ErrorKind::Shape, "reshape: shape {} may have one -1 and no other negative length",
         wanted);
  }
  const std::int64_t known = checked_size(shape, "reshape");
  if (unknown != shape.end() ? known == 0 || source.size % known != 0 : known != source.size) {
    fail(ErrorKind::Shape, "reshape: the {} elements of shape {} cannot take shape {}", source.size,
         source.shape, wanted);
  }
  if (unknown != shape.end()) *unknown = source.size / known;
  return shape;
}

struct Range {
  std::int64_t start;
  std::int64_t length;
};

/// Clamps the bounds to the axis, as Python does.
Range resolve(const Slice& slice, std::int64_t length) {
  if (slice.step == 0) fail(ErrorKind::Value, "index: a slice's step cannot be zero");
  const bool backward = slice.step < 0;
  const std::int64_t lowest = backward ? -1 : 0;
  const std::int64_t highest = backward ? length - 1 : length;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t fallback) {
    return given ? std::clamp(*given < 0 ? *given + length : *given, lowest, highest) : fallback;
  };
  const std::int64_t start = bound(slice.start, backward ? highest : lowest);
  const std::int64_t distance = bound(slice.stop, backward ? lowest : highest) - start;
  if (backward ? distance >= 0 : distance <= 0) return {0, 0};
  if (slice.step == 1) return {start, distance};  // A division is slow beside the rest.
  return {start, (distance + (backward ? 1 : -1)) / slice.step + 1};
}

/// The number of axes that `indices` leaves to its ellipsis, or to the end.
std::size_t unindexed_axes(std::span<const Index> indices, const Shape& shape) {
  std::size_t indexed = 0;
  int ellipses = 0;
  for (const Index& entry : indices) {
    indexed += entry.kind <= Index::Kind::Slice ? 1 : 0;
    ellipses += entry.kind == Index::Kind::Ellipsis ? 1 : 0;
  }
  if (ellipses > 1) fail(ErrorKind::Index, "index: only one ellipsis is allowed, not {}", ellipses);
  if (indexed > shape.size()) {
    fail(ErrorKind::Index, "index: {} indices are too many for shape {}", indexed, shape);
  }
  return shape.size() - indexed;
}

}  // namespace

Tensor Tensor::index(std::span<const Index> indices) const {
  const Array& source = impl().array;
  std::size_t skipped = unindexed_axes(indices, source.shape);
  Shape lengths;
  Strides steps;
  std::int64_t offset = source.offset;
  std::size_t axis = 0;
  const auto keep_skipped_axes = [&] {
    for (; skipped > 0; --skipped, ++axis) {
      lengths.push_back(source.shape[axis]);
      steps.push_back(source.strides[axis]);
    }
  };
  for (const Index& entry : indices) {
    if (entry.kind == Index::Kind::Ellipsis) {
      keep_skipped_axes();
    } else if (entry.kind == Index::Kind::NewAxis) {
      lengths.push_back(1);
      steps.push_back(1);
    } else if (entry.kind == Index::Kind::Slice) {
      const Range range = resolve(entry.slice, source.shape[axis]);
      offset += range.start * source.strides[axis];
      lengths.push_back(range.length);
      steps.push_back(source.strides[axis++] * (range.length > 1 ? entry.slice.step : 1));
    } else {
      const std::int64_t length = source.shape[axis];
      if (entry.position < -length || entry.position >= length) {
        fail(ErrorKind::Index, "index: {} is out of range for axis {} of shape {}", entry.position,
             axis, source.shape);
      }
      offset += (entry.position + (entry.position < 0 ? length : 0)) * source.strides[axis++];
    }
  }
  keep_skipped_axes();
  if (lengths.size() > kMaxRank) checked_size(lengths, "index");
  Tensor view = ops::view_of(*this, offset, lengths, steps);
  if (is_tracked(*this)) {
    ops::record_view("index", view, *this,
                     [kept = std::vector(indices.begin(), indices.end())](
                         const Node&, const Tensor& whole) { return whole.index(kept); });
  }
  return view;
}

Tensor reshape(const Tensor& x, const Shape& shape, std::optional<bool> copy) {
  const Array& source = array_of(x);
  const Shape target = with_inferred_length(shape, source);
  if (copy != true) {
    if (const auto strides = reshaped_strides(source.shape, source.strides, target)) {
      return regrouped(x, target, *strides, "reshape");
    }
  }
  if (copy == false) {
    fail(ErrorKind::Value,
         "reshape: shape {} with strides {} cannot be viewed as {} without a copy", source.shape,
         source.strides, target);
  }
  return regrouped(ndloom::copy(x), target, row_major_strides(target), "reshape");
}

Tensor Tensor::reshape(const Shape& shape) const { return ndloom::reshape(*this, shape); }

Tensor permute_dims(const Tensor& x, const Dims& axes) {
  const Array& source = array_of(x);
  const std::size_t rank = source.shape.size();
  if (axes.size() != rank) {
    fail(ErrorKind::Axis, "permute_dims: axes {} do not match shape {}", axes, source.shape);
  }
  normalize_axes(axes, rank, "permute_dims");
  Dims order = axes;
  for (std::int64_t& axis : order) axis += axis < 0 ? x.ndim() : 0;
  Tensor view = ops::view_of(x, source.offset, permuted(source.shape, order),
                             permuted(source.strides, order));
  if (is_tracked(x)) {
    Dims inverse = order;
    for (std::int64_t i = 0; i < x.ndim(); ++i) inverse[order[i]] = i;
    ops::record_view(
        "permute_dims", view, x,
        [order](const Node&, const Tensor& whole) { return permute_dims(whole, order); },
        [inverse](const Node&, const Tensor& g) { return permute_dims(g, inverse); });
  }
  return view;
}

Tensor Tensor::T() const {
  Dims order;
  for (std::int64_t axis = ndim(); axis-- > 0;) order.push_back(axis);
  return permute_dims(*this, order);
}

Tensor swapaxes(const Tensor& x, std::int64_t first, std::int64_t second) {
  Dims order;
  for (std::int64_t axis = 0; axis < x.ndim(); ++axis) order.push_back(axis);
  std::swap(order[normalize_axis(first, order.size(), "swapaxes")],
            order[normalize_axis(second, order.size(), "swapaxes")]);
  return permute_dims(x, order);
}

Tensor matrix_transpose(const Tensor& x) {
  if (x.ndim() < 2) fail(ErrorKind::Shape, "matrix_transpose: shape {} is no matrix", x.shape());
  return swapaxes(x, -2, -1);
}

Tensor expand_dims(const Tensor& x, const Axes& axes) {
  if (axes.all()) fail(ErrorKind::Axis, "expand_dims: say which axes to add");
  const Array& source = array_of(x);
  Shape shape(source.shape.size() + axes.listed().size(), 1);
  checked_size(shape, "expand_dims");
  Strides strides = shape;
  const AxisSet added = normalize_axes(axes, shape.size(), "expand_dims");
  for (std::size_t axis = 0, taken = 0; axis < shape.size(); ++axis) {
    if (contains(added, axis)) continue;
    shape[axis] = source.shape[taken];
    strides[axis] = source.strides[taken++];
  }
  return regrouped(x, shape, strides, "expand_dims");
}

Tensor squeeze(const Tensor& x, const Axes& axes) {
  const Array& source = array_of(x);
  const AxisSet removed = normalize_axes(axes, source.shape.size(), "squeeze");
  Shape shape;
  Strides strides;
  for (std::size_t axis = 0; axis < source.shape.size(); ++axis) {
    if (contains(removed, axis) && source.shape[axis] == 1) continue;
    if (contains(removed, axis) && !axes.all()) {
      fail(ErrorKind::Shape, "squeeze: axis {} of shape {} does not have length one", axis,
           source.shape);
    }
    shape.push_back(source.shape[axis]);
    strides.push_back(source.strides[axis]);
  }
  return regrouped(x, shape, strides, "squeeze");
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  const Array& source = array_of(x);
  checked_size(shape, "broadcast_to");
  if (!broadcasts_to(source.shape, shape)) {
    fail(ErrorKind::Shape, "broadcast_to: shape {} cannot be broadcast to {}", source.shape, shape);
  }
  Tensor view =
      ops::view_of(x, source.offset, shape, broadcast_strides(source.shape, source.strides, shape));
  if (is_tracked(x)) {
    record("broadcast_to", view, {&x}, [](Node&, std::size_t, const Tensor& g) { return g; });
  }
  return view;
}

Tensor moveaxis(const Tensor& x, const Dims& source, const Dims& destination) {
  if (source.size() != destination.size()) {
    fail(ErrorKind::Axis, "moveaxis: the axes {} and {} differ in number", source, destination);
  }
  const std::size_t rank = x.shape().size();
  const AxisSet moved = normalize_axes(source, rank, "moveaxis");
  const AxisSet taken = normalize_axes(destination, rank, "moveaxis");
  Dims order(rank);
  for (std::size_t i = 0; i < source.size(); ++i) {
    order[normalize_axis(destination[i], rank, "moveaxis")] = source[i];
  }
  for (std::size_t place = 0, axis = 0; place < rank; ++place) {
    if (contains(taken, place)) continue;
    while (contains(moved, axis)) ++axis;
    order[place] = static_cast<std::int64_t>(axis++);
  }
  return permute_dims(x, order);
}

Tensor flip(const Tensor& x, const Axes& axes) {
  const AxisSet flipped = normalize_axes(axes, x.shape().size(), "flip");
  SmallVector<Index, 4> indices;
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    indices.emplace_back(Slice{.step = contains(flipped, axis) ? -1 : 1});
  }
  return x.index(indices);
}

Tensor diagonal(const Tensor& x, std::int64_t offset) {
  if (x.ndim() < 2) fail(ErrorKind::Shape, "diagonal: shape {} is no matrix", x.shape());
  const Array& source = array_of(x);
  const std::int64_t row = -std::clamp<std::int64_t>(offset, -x.shape(-2), 0);
  const std::int64_t column = std::clamp<std::int64_t>(offset, 0, x.shape(-1));
  Shape shape = source.shape;
  Strides strides = source.strides;
  const std::int64_t column_stride = strides.back();
  shape.pop_back();
  strides.pop_back();
  shape.back() = std::min(x.shape(-2) - row, x.shape(-1) - column);
  const std::int64_t skipped =
      shape.back() == 0 ? 0 : row * strides.back() + column * column_stride;
  strides.back() += column_stride;
  Tensor view = ops::view_of(x, source.offset + skipped, shape, strides);
  if (is_tracked(x)) {
    ops::record_view("diagonal", view, x, [offset](const Node&, const Tensor& whole) {
      return diagonal(whole, offset);
    });
  }
  return view;
}

}  // namespace ndloom
