#pragma once

#include <string_view>

#include "core/element.h"
#include "kernel/op.h"
#include "tensor/impl.h"

// The small steps that operations share. None of them records a gradient.
namespace ndloom::ops {

/// Converts and broadcasts `from` into `to`, which must not overlap it unless exactly.
void submit_copy(const Array& from, const Array& to);
void submit_fill(const Element& value, const Array& to);

/// A row-major copy of `x` in `dtype`.
Tensor plain_copy(const Tensor& x, DType dtype, std::string_view operation);
/// A copy of what a write is about to overwrite. It gets its memory now, so that a lack of that is
/// an error at the call, and leaves the destination as it was.
Tensor copy_before_write(const Tensor& x, std::string_view operation);
/// Gap-free strides that order the axes as `like` does. They are row-major if it is broadcast.
Strides strides_like(const Array& like);

void check_same_device(Device a, Device b, std::string_view operation);

}  // namespace ndloom::ops
