#pragma once

#include <string_view>

#include "tensor/impl.h"

// Writing into tensors that already exist.
namespace ndloom::ops {

/// Throws unless `out` may be written. `recorded` says whether autograd will follow the write.
void check_writable(const Tensor& out, bool recorded, std::string_view operation);
/// Throws unless a result of this shape and dtype can be stored in `out` without losing its kind.
void check_result_fits(const Tensor& out, const Shape& shape, DType dtype,
                       std::string_view operation);

/// Whether writing `target` could change an element of `input` before it is read.
inline bool would_be_clobbered(const Array& input, const Array& target) {
  return may_overlap(input, target) && !same_elements(input, target);
}

/// `Tensor::assign`, with errors that name `operation`.
void assign(const Tensor& out, const Operand& value, std::string_view operation);

}  // namespace ndloom::ops
