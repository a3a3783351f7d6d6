#include "ops/support/selection.h"

#include <algorithm>
#include <limits>
#include <span>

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
  if (selection.indices.size() == 1) return selection.indices[0].shape();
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

bool are_apart(const Tensor& a, const Tensor& b) {
  return array_of(a).storage != array_of(b).storage && !may_overlap(array_of(a), array_of(b));
}

/// `values` as a scatter into `x` reads them. They are copied unless they are like that already.
Tensor packed_values(const Tensor& x, const Selection& selection, const Operand& values,
                     DType dtype, std::string_view operation) {
  const Shape shape = selection.result_shape(x.shape());
  if (values.is_tensor()) {
    const Tensor& given = values.tensor();
    if (given.shape() == shape && given.dtype() == dtype && given.device() == x.device() &&
        given.is_contiguous() && are_apart(given, x) && !is_tracked(given)) {
      return given;
    }
  }
  Tensor packed = new_tensor(shape, dtype, x.device(), operation);
  assign(packed, values, operation);
  return packed;
}

/// The value that leaves any other as it is.
Scalar neutral_of(kernel::Fold fold, DType dtype) {
  if (fold == kernel::Fold::Product) return 1;
  const bool is_top = fold == kernel::Fold::Minimum;
  if (is_float(dtype)) return (is_top ? 1 : -1) * std::numeric_limits<double>::infinity();
  const std::int64_t top = std::numeric_limits<std::int64_t>::max() >> (64 - 8 * itemsize(dtype));
  return is_top ? top : -top - 1;
}

Tensor offsets_into(Direction direction, const Tensor& x, const Selection& selection) {
  if (selection.indices.empty()) return zeros({}, DType::Int64, x.device());
  const Tensor& only = selection.indices.front();
  // Indices that a write could reach cannot be read where they are.
  if (selection.indices.size() == 1 && x.strides()[selection.first_axis] == 1 &&
      array_of(only).offset == 0 && (direction == Direction::Gather || are_apart(only, x))) {
    return contiguous(only);
  }
  Tensor offsets;
  for (std::size_t i = 0; i < selection.indices.size(); ++i) {
    const std::int64_t stride = x.strides()[selection.first_axis + i];
    const bool sum_copies = stride == 1 && selection.indices.size() > 1;
    const Tensor steps = sum_copies ? selection.indices[i] : selection.indices[i] * stride;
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

std::pair<Scalar, Scalar> index_range(const Tensor& indices) {
  const Array& array = array_of(indices);
  if (array.device().is_meta()) return {0, 0};
  if (array.dtype != DType::Int64 || !array.row_major || !array.device().is_cpu() ||
      array.size >= engine::kInlineWork) {
    const Tensor least = min(indices);
    const Tensor greatest = max(indices);
    return {least.item(), greatest.item()};
  }
  engine::wait_to_read(*array.storage);
  const auto* first = reinterpret_cast<const std::int64_t*>(array.data());
  std::int64_t least = *first;
  std::int64_t greatest = *first;
  for (const std::int64_t index : std::span(first, array.size)) {
    least = std::min(least, index);
    greatest = std::max(greatest, index);
  }
  return {least, greatest};
}

Tensor checked_indices(const Tensor& indices, const Tensor& x, std::size_t axis,
                       std::string_view operation) {
  if (!is_integer(indices.dtype())) {
    fail(ErrorKind::Index, "{}: indices must be integers, not {}", operation, indices.dtype());
  }
  const std::int64_t length = x.shape()[axis];
  bool has_negatives = false;
  if (indices.size() > 0) {
    const auto [least, greatest] = index_range(indices);
    for (const Scalar& index : {least, greatest}) {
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
  const Tensor packed = packed_values(x, selection, values, dtype, operation);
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

bool fold_selected(const Tensor& x, const Selection& selection, const Operand& values,
                   kernel::Fold fold, bool include_self, std::string_view operation) {
  const DType dtype = x.dtype();
  const bool is_taken = dtype == DType::Float32 || dtype == DType::Float64 ||
                        dtype == DType::Int32 || dtype == DType::Int64;
  if (!is_taken || is_tracked(x) || (values.is_tensor() && is_tracked(values.tensor())) ||
      !has_kernel<kernel::ScatterFold>(x.device())) {
    return false;
  }
  const Tensor packed = packed_values(x, selection, values, dtype, operation);
  check_writable(x, false, operation);
  advance_version(x);
  if (packed.size() == 0) return true;
  const Tensor offsets = offsets_into(Direction::ScatterAdd, x, selection);
  const std::size_t first = selection.first_axis;
  const std::size_t end = first + selection.indices.size();
  if (!include_self) {
    const Tensor neutral = full(packed.shape(), neutral_of(fold, dtype), dtype, x.device());
    submit(kernel::Move{Direction::Scatter, first, end, selection.distinct},
           {&offsets, &neutral, &x}, {&x});
  }
  submit(kernel::ScatterFold{{Direction::ScatterAdd, first, end, selection.distinct}, fold},
         {&offsets, &packed, &x}, {&x});
  return true;
}

}  // namespace ndloom::ops
