#include "ops/support/submit.h"

#include "core/fail.h"
#include "core/geometry.h"
#include "engine/engine.h"

namespace ndloom::ops {

void submit_copy(const Array& from, const Array& to) {
  if (to.size == 0) return;
  kernel::Operation operation{.dtype = to.dtype, .out = &to};
  operation.arguments[0].array = &from;
  engine::submit(operation);
}

void submit_fill(const Element& value, const Array& to) {
  if (to.size == 0) return;
  kernel::Operation operation{.dtype = to.dtype, .out = &to};
  operation.arguments[0].constant = value;
  engine::submit(operation);
}

Tensor plain_copy(const Tensor& x, DType dtype, std::string_view operation) {
  Tensor result = new_tensor(x.shape(), dtype, x.device(), operation);
  submit_copy(array_of(x), array_of(result));
  return result;
}

Tensor copy_before_write(const Tensor& x, std::string_view operation) {
  Tensor result = new_tensor(x.shape(), x.dtype(), x.device(), operation);
  try {
    array_of(result).storage->prepare_for_writing();
  } catch (const Error& error) {
    fail(error.kind(),
         "{}: an operand of shape {} overlaps the destination, and must be copied: {}", operation,
         x.shape(), error.what());
  }
  submit_copy(array_of(x), array_of(result));
  return result;
}

Strides strides_like(const Array& like) {
  if (like.row_major || may_overlap_itself(like)) return row_major_strides(like.shape);
  return dense_strides(like.shape, memory_order(like.shape, like.strides));
}

void check_same_device(Device a, Device b, std::string_view operation) {
  if (a != b) {
    fail(ErrorKind::Device, "{}: the operands are on different devices, {} and {}", operation, a,
         b);
  }
}

}  // namespace ndloom::ops
