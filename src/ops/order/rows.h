#pragma once

#include <cstdint>
#include <string_view>
#include "ndloom/tensor.h"

// What sorting, searching and sets share. They work along the last axis.
namespace ndloom::ops {

/// A view with `axis` last.
Tensor axis_last(const Tensor& x, std::int64_t axis, std::string_view operation);
/// Each row at the same row of `indices`, which must not repeat within it.
Tensor read_rows(const Tensor& rows, const Tensor& indices);
/// Whether each element along the last axis differs from the one before it.
Tensor run_starts(const Tensor& sorted);
/// `searchsorted` for each row of `sorted` and the same row of `values`.
Tensor search_rows(const Tensor& sorted, const Tensor& values, bool right);
/// A number as a tensor that compares exactly with `peer`.
Tensor as_tensor(const Operand& operand, const Tensor& peer);

}  // namespace ndloom::ops
