#include "ops/support/write.h"

#include <algorithm>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ops/support/part_nodes.h"
#include "ops/support/submit.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

/// Gives the base of `out` a node for its contents after the write.
void record_assignment(const Tensor& out, const Tensor* value, std::string_view operation) {
  if (out.impl().base.defined()) {
    ops::record_write(operation, out, value,
                      {.of_value = [](const Tensor& g) { return copy(g); },
                       .undo = [](const Tensor& g) { g.assign(0); }});
    return;
  }
  const NodePtr earlier = out.impl().node;
  // The old contents are gone, but their sources still get a gradient: zero.
  Node& node = record(operation, out, {value, &out}, [](Node&, std::size_t input, const Tensor& g) {
    return input == 0 ? g : Tensor();
  });
  if (earlier != nullptr) node.take_final_hooks(*earlier);
}

/// As in NumPy, a value may have more axes than its destination if the extra ones have length one.
Tensor without_extra_axes(const Tensor& value, const Shape& target, std::string_view operation) {
  const Shape& shape = value.shape();
  const std::size_t extra = shape.size() - std::min(shape.size(), target.size());
  const Shape trimmed(shape.begin() + extra, shape.end());
  if (!std::all_of(shape.begin(), shape.begin() + extra, [](auto length) { return length == 1; }) ||
      !broadcasts_to(trimmed, target)) {
    fail(ErrorKind::Shape, "{}: a value of shape {} cannot be broadcast to shape {}", operation,
         shape, target);
  }
  return extra == 0 ? value : reshape(value, trimmed);
}

}  // namespace

void Tensor::assign(const Operand& value) const { ops::assign(*this, value, "assign"); }

namespace ops {

void check_writable(const Tensor& out, bool recorded, std::string_view operation) {
  const Array& target = array_of(out);
  if (target.storage->read_only()) {
    fail(ErrorKind::Value, "{}: the destination is read-only memory", operation);
  }
  const Tensor& base = base_of(out);
  const Array& written = recorded ? array_of(base) : target;
  for (const Array* array : {&target, &written}) {
    if (!array->row_major && may_overlap_itself(*array)) {
      fail(ErrorKind::Value,
           "{}: the destination (shape {}, strides {}) holds one element at several positions",
           operation, array->shape, array->strides);
    }
  }
  if (recorded && base.requires_grad() && base.is_leaf()) {
    fail(
        ErrorKind::Autograd,
        "{}: a leaf that requires a gradient cannot be written while recording; do it in a no-grad "
        "scope",
        operation);
  }
}

void check_result_fits(const Tensor& out, const Shape& shape, DType dtype,
                       std::string_view operation) {
  const Array& target = array_of(out);
  if (!broadcasts_to(shape, target.shape)) {
    fail(ErrorKind::Shape, "{}: a result of shape {} cannot be written to shape {}", operation,
         shape, target.shape);
  }
  if (kind_of(dtype) > kind_of(target.dtype)) {
    fail(ErrorKind::DType, "{}: a {} result cannot be written to {}", operation, dtype,
         target.dtype);
  }
}

void assign(const Tensor& out, const Operand& value, std::string_view operation) {
  const Array& target = array_of(out);
  const bool recorded = is_inexact(target.dtype) &&
                        (is_tracked(out) || (value.is_tensor() && is_tracked(value.tensor())));
  check_writable(out, recorded, operation);
  Tensor source;
  if (value.is_tensor()) {
    source = without_extra_axes(value.tensor(), target.shape, operation);
    check_same_device(target.device(), source.device(), operation);
    if (is_complex(source.dtype()) && !is_complex(target.dtype) && target.dtype != DType::Bool) {
      fail(ErrorKind::DType, "{}: {} values cannot be written to {}; take real or abs first",
           operation, source.dtype(), target.dtype);
    }
    if (would_be_clobbered(array_of(source), target)) {
      submit_copy(array_of(copy_before_write(source, operation)), target);
    } else if (!same_elements(array_of(source), target)) {
      submit_copy(array_of(source), target);
    }
  } else {
    submit_fill(encode(value.scalar(), target.dtype, operation), target);
  }
  advance_version(out);
  if (recorded) record_assignment(out, source.defined() ? &source : nullptr, operation);
}

}  // namespace ops
}  // namespace ndloom
