#pragma once

#include <string_view>

#include "ndloom/dtype.h"

namespace ndloom {

/// `promote_types`, with an error that names `operation`.
DType promote(DType a, DType b, std::string_view operation);

/// A plain number changes a tensor's dtype only when it is of a higher kind.
constexpr DType promote_with_number(DType dtype, DTypeKind number) {
  if (number <= kind_of(dtype)) return dtype;
  return dtype == DType::Float64 ? DType::Complex128 : default_dtype(number);
}

/// Half types are stored in 16 bits and computed in float32.
constexpr DType compute_dtype(DType dtype) { return is_half(dtype) ? DType::Float32 : dtype; }

}  // namespace ndloom
