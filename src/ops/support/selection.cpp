#include "ops/support/selection.h"

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "kernel/primitives/move.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/support/part_nodes.h"
#include "ops/support/primitive.h"
#include "ops/support/regrouping.h"
#include "ops/support/write.h"
#include "tensor/node.h"

namespace ndloom::ops {
namespace {

using kernel::Direction;

Shape index_shape(const Selection& selection) {
  Shape shape;
  for (const Tensor& indices : selection.indices) {
    for (std::int64_t back = 1; back <= std::min(indices.ndim(), std::ssize(shape)); ++back) {
      const std::int64_t known = shape[shape.size() - back];
      if (known == 1 || indices.shape(-back) == 1 || indices.shape(-back) == known) continue;
      fail(ErrorKind::Index, "index: indices of shapes {} and {} cannot be broadcast together",
           shape, indices.shape());
    }
    shape = broadcast_shapes(shape, indices.shape());
  }
  return shape;
}

Tensor offsets_into(Direction direction, const Tensor& x, const Selection& selection) {
  if (selection.indices.empty()) return zeros({}, DType::Int64, x.device());
  const Tensor& only = selection.indices.front();
  // A write could reach the indices themselves, so only a gather reads them where they are.
  if (direction == Direction::Gather && selection.indices.size() == 1 &&
      x.strides()[selection.first_axis] == 1 && array_of(only).offset == 0) {
    return contiguous(only);
  }
  Tensor offsets;
  for (std::size_t i = 0; i < selection.indices.size(); ++i) {
    const Tensor steps = selection.indices[i] * x.strides()[selection.first_axis + i];
    offsets = i == 0 ? steps : offsets + steps;
  }
  return contiguous(offsets);
}

void submit_move(Direction direction, const Tensor& x, const Selection& selection,
                 const Tensor& packed) {
  if (packed.size() == 0) return;
  const Tensor offsets = offsets_into(direction, x, selection);
  const std::size_t first = selection.first_axis;
  const kernel::Move move{direction, first, first + selection.indices.size(), selection.distinct};
  if (direction == Direction::Gather) {
    submit(move, {&offsets, &x}, {&packed});
  } else {
    submit(move, {&offsets, &packed, &x}, {&x});
  }
}

/// For a gradient to keep, whatever happens to the caller's indices.
Selection private_copy(Selection selection) {
  for (Tensor& indices : selection.indices) indices = copy(indices);
  return selection;
}

/// Which of the values that were written are still there at the end.
Tensor survivors(const Selection& selection, const Shape& shape, Device device) {
  const Shape written = selection.result_shape(shape);
  const Tensor numbers = arange(0, product(written), 1, {}, device).reshape(written);
  const Tensor last = empty(shape, DType::Int64, device);
  scatter_selected(last, selection, numbers, false, "scatter");
  return gather_selected(last, selection) == numbers;
}

WriteRule scatter_rule(const Selection& kept, bool adds) {
  const auto of_value = [kept, adds](const Tensor& g) {
    const Tensor part = gather_selected(g, kept);
    return adds || kept.distinct ? part : where(survivors(kept, g.shape(), g.device()), part, 0);
  };
  const auto undo = [kept, adds](const Tensor& g) {
    if (!adds) scatter_selected(g, kept, 0, false, "scatter");
  };
  return {of_value, undo};
}

}  // namespace

Shape Selection::result_shape(const Shape& shape) const {
  Shape result(shape.begin(), shape.begin() + first_axis);
  for (const std::int64_t length : index_shape(*this)) result.push_back(length);
  for (std::size_t axis = first_axis + indices.size(); axis < shape.size(); ++axis)
    result.push_back(shape[axis]);
  return result;
}

Tensor checked_indices(const Tensor& indices, const Tensor& x, std::size_t axis,
                       std::string_view operation) {
  if (!is_integer(indices.dtype())) {
    fail(ErrorKind::Index, "{}: indices must be integers, not {}", operation, indices.dtype());
  }
  const std::int64_t length = x.shape()[axis];
  bool has_negatives = false;
  if (indices.size() > 0) {
    for (const Tensor& extreme : {min(indices), max(indices)}) {
      const Scalar index = extreme.item();
      has_negatives |= index.is_negative();
      if (!index.fits(DType::Int64) || index.to<std::int64_t>() < -length ||
          index.to<std::int64_t>() >= length) {
        fail(ErrorKind::Index, "{}: {} is out of range for axis {} of shape {}", operation, index,
             axis, x.shape());
      }
    }
  }
  const Tensor wide = indices.to(x.device()).astype(DType::Int64);
  return has_negatives ? where(wide < 0, wide + length, wide) : wide;
}

Selection lines_along(const Tensor& x, std::size_t axis, const Tensor& indices) {
  Selection selection;
  for (std::size_t other = 0; other < x.shape().size(); ++other) {
    Shape shape(x.shape().size(), 1);
    shape[other] = x.shape()[other];
    selection.indices.push_back(
        other == axis ? indices : arange(0, shape[other], 1, {}, x.device()).reshape(shape));
  }
  return selection;
}

Tensor gather_selected(const Tensor& x, const Selection& selection) {
  Tensor result = new_tensor(selection.result_shape(x.shape()), x.dtype(), x.device(), "index");
  submit_move(Direction::Gather, x, selection, result);
  if (is_tracked(x)) {
    record_gather("gather", result, x,
                  [kept = private_copy(selection)](const Tensor& whole, const Tensor& g) {
                    scatter_selected(whole, kept, g, true, "gather");
                  });
  }
  return result;
}

void scatter_selected(const Tensor& x, const Selection& selection, const Operand& values, bool adds,
                      std::string_view operation) {
  const DType dtype = adds ? compute_dtype(x.dtype()) : x.dtype();
  const Tensor packed = new_tensor(selection.result_shape(x.shape()), dtype, x.device(), operation);
  assign(packed, values, operation);
  const bool recorded = is_tracked(x) || is_tracked(packed);
  check_writable(x, recorded, operation);
  if (dtype == x.dtype()) {
    submit_move(adds ? Direction::ScatterAdd : Direction::Scatter, x, selection, packed);
    advance_version(x);
  } else {
    combine_selected(x.detach(), selection, packed.detach(), operation,
                     [&](const Tensor& old, const Tensor& terms, const Tensor& places) {
                       scatter_selected(old, {1, {places}}, terms, true, operation);
                       return old;
                     });
  }
  if (recorded) record_write(operation, x, &packed, scatter_rule(private_copy(selection), adds));
}

}  // namespace ndloom::ops
