#pragma once

#include <cstdint>

#include "tensor/impl.h"

namespace ndloom::io {

inline Storage& storage_of(const Tensor& tensor) { return *array_of(tensor).storage; }

inline std::int64_t bytes_of(const Tensor& tensor) {
  return tensor.size() * itemsize(tensor.dtype());
}

/// A tensor in its own right over the storage of `owner`, laid out as `layout` says.
inline Tensor laid_out(const Tensor& owner, Array layout) {
  Tensor tensor = new_alias(owner);
  layout.storage = &storage_of(owner);
  layout.update_summary();
  tensor.impl().array = std::move(layout);
  return tensor;
}

}  // namespace ndloom::io
