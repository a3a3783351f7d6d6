// Operations that move elements into new storage without computing on them.

#include <memory>
#include <vector>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "kernel/primitives/transfer.h"
#include "ndloom/manipulation.h"
#include "ops/support/primitive.h"
#include "ops/support/submit.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

Tensor with_identity_gradient(Tensor result, const Tensor& x, std::string_view operation) {
  if (is_tracked(x) && passes_gradient(result.dtype(), x.dtype())) {
    record(operation, result, {&x}, [](Node&, std::size_t, const Tensor& g) { return g; });
  }
  return result;
}

Shape joined_shape(const std::vector<Tensor>& tensors, std::size_t axis) {
  Shape shape = tensors[0].shape();
  shape[axis] = 0;
  for (const Tensor& part : tensors) {
    Shape others = part.shape();
    if (others.size() == shape.size()) others[axis] = shape[axis];
    if (others != shape) {
      fail(ErrorKind::Shape, "concat: shapes {} and {} must be equal except along axis {}",
           tensors[0].shape(), part.shape(), axis);
    }
    shape[axis] += part.shape()[axis];
    checked_size(shape, "concat");
  }
  return shape;
}

void record_concat(const std::vector<Tensor>& tensors, std::size_t axis, const Tensor& result) {
  std::vector<NodePtr> sources;
  std::vector<std::int64_t> bounds{0};
  for (const Tensor& part : tensors) {
    sources.push_back(node_of(part));
    bounds.push_back(bounds.back() + part.shape()[axis]);
  }
  NodePtr& node = result.impl().node =
      make_node("concat", result, [bounds, axis](Node&, std::size_t input, const Tensor& g) {
        std::vector<Index> indices(axis, Slice{});
        indices.emplace_back(Slice{bounds[input], bounds[input + 1]});
        return g.index(indices);
      });
  for (NodePtr& source : sources) node->add_input(std::move(source));
}

}  // namespace

Tensor copy(const Tensor& x) {
  return with_identity_gradient(ops::plain_copy(x, x.dtype(), "copy"), x, "copy");
}

Tensor contiguous(const Tensor& x) { return x.is_contiguous() ? x : copy(x); }

Tensor astype(const Tensor& x, DType dtype, bool copy) {
  const Array& source = array_of(x);
  if (dtype == source.dtype && !copy) return x;
  if (is_complex(source.dtype) && !is_complex(dtype) && dtype != DType::Bool) {
    fail(ErrorKind::DType, "astype: {} cannot become {}; take real or abs first", source.dtype,
         dtype);
  }
  Tensor result = new_tensor(source.shape, ops::strides_like(source), dtype, x.device(), "astype");
  ops::submit_copy(source, array_of(result));
  return with_identity_gradient(std::move(result), x, "astype");
}

Tensor Tensor::astype(DType dtype) const { return ndloom::astype(*this, dtype, false); }

Tensor Tensor::to(Device destination) const {
  if (destination == device()) return *this;
  if (device().is_meta()) {
    fail(ErrorKind::Device, "to: a tensor on meta has no values to copy to {}", destination);
  }
  Tensor result = new_tensor(shape(), dtype(), destination, "to");
  if (size() > 0) {
    const Tensor packed = is_contiguous() ? *this : ops::plain_copy(*this, dtype(), "to");
    ops::submit(kernel::Transfer(), {&packed}, {&result});
  }
  return with_identity_gradient(std::move(result), *this, "to");
}

Tensor concat(const std::vector<Tensor>& tensors, std::int64_t axis) {
  if (tensors.empty()) fail(ErrorKind::Value, "concat: there must be at least one tensor");
  const std::size_t joined = normalize_axis(axis, tensors[0].shape().size(), "concat");
  DType dtype = tensors[0].dtype();
  bool tracked = false;
  for (const Tensor& part : tensors) {
    ops::check_same_device(tensors[0].device(), part.device(), "concat");
    dtype = promote(dtype, part.dtype(), "concat");
    tracked |= is_tracked(part);
  }
  Tensor result = new_tensor(joined_shape(tensors, joined), dtype, tensors[0].device(), "concat");
  Array slot = array_of(result);
  for (const Tensor& part : tensors) {
    slot.shape = part.shape();
    slot.update_summary();
    ops::submit_copy(array_of(part), slot);
    slot.offset += slot.shape[joined] * slot.strides[joined];
  }
  if (tracked) record_concat(tensors, joined, result);
  return result;
}

}  // namespace ndloom
