#pragma once

#include "engine/engine.h"
#include "kernel/primitive.h"
#include "tensor/impl.h"

// How an operation calls a primitive.
namespace ndloom::ops {

/// Where this is false, an operation runs its composed form.
template <kernel::Description T>
bool has_kernel(Device device) {
  return engine::has_kernel(kernel::kKindOf<T>, device);
}

using TensorList = SmallVector<const Tensor*, 4>;

/// Hands a call to the engine, unless its first output is empty. It records no gradient.
template <kernel::Description T>
void submit(const T& description, const TensorList& inputs, const TensorList& outputs) {
  if (array_of(*outputs[0]).size == 0) return;
  SmallVector<const Array*, 8> arrays;
  for (const Tensor* input : inputs) arrays.push_back(&array_of(*input));
  for (const Tensor* output : outputs) arrays.push_back(&array_of(*output));
  const kernel::Arrays all(arrays.data(), arrays.size());
  engine::submit(
      kernel::Primitive(description, {all.first(inputs.size()), all.last(outputs.size())}));
}

}  // namespace ndloom::ops
