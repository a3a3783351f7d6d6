#pragma once

#include "ndloom/operators.h"

namespace ndloom::ops {

/// `a - b` in `dtype`, which is inexact. Integers of one dtype neither wrap nor round beforehand.
inline Tensor difference(const Tensor& a, const Tensor& b, DType dtype) {
  if (!is_integer(a.dtype()) || a.dtype() != b.dtype()) return a.astype(dtype) - b.astype(dtype);
  const Tensor distance =
      (maximum(a, b).astype(DType::UInt64) - minimum(a, b).astype(DType::UInt64)).astype(dtype);
  return where(a < b, -distance, distance);
}

}  // namespace ndloom::ops
