#pragma once

#include "ndloom/tensor.h"

// Defined by DLPack's own header, which this one does not need.
struct DLManagedTensor;
struct DLManagedTensorVersioned;

// Sharing memory with other libraries, by DLPack 1.x or the unversioned form before it.
namespace ndloom {

/// Shares the elements, as `Tensor::share` does, until the receiver calls the deleter. They are
/// flagged read-only if `x` requires a gradient, is broadcast or was lent read-only. With `copy`,
/// the receiver gets elements of its own, and is told so.
DLManagedTensorVersioned* to_dlpack(const Tensor& x, bool copy = false);
/// The earlier form has no flags, so it throws for memory that was lent read-only.
DLManagedTensor* to_unversioned_dlpack(const Tensor& x, bool copy = false);

/// Takes over `source`, and calls its deleter once no tensor uses the memory. If this throws,
/// `source` is still the caller's. Pinned memory is the CPU's; managed memory is the GPU's if there
/// is a CUDA device.
Tensor from_dlpack(DLManagedTensorVersioned* source);
Tensor from_dlpack(DLManagedTensor* source);

}  // namespace ndloom
