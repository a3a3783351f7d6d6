#include "tensor/impl.h"

#include <new>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/small_blocks.h"
#include "engine/devices.h"
#include "ndloom/autograd.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

void set_layout(Array& array, Storage* storage, std::int64_t offset, const Shape& shape,
                const Strides& strides, DType dtype) {
  array.storage = storage;
  array.offset = offset;
  array.shape = shape;
  array.strides = strides;
  array.dtype = dtype;
  array.update_summary();
}

}  // namespace

Tensor::Tensor(const Tensor& other) noexcept : impl_(other.impl_) {
  if (impl_ != nullptr) impl_->references.fetch_add(1, std::memory_order_relaxed);
}

void Tensor::release() noexcept {
  // A sole owner has nobody to race with, and skips the locked instruction.
  if (impl_->references.load(std::memory_order_acquire) != 1 &&
      impl_->references.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  Storage* held = impl_->base.defined() ? nullptr : impl_->array.storage;
  if (impl_->embedded) {
    impl_->~TensorImpl();
  } else {
    impl_->~TensorImpl();
    release_block(impl_, sizeof(TensorImpl));
  }
  if (held != nullptr) held->drop_handle();
}

void Tensor::fail_undefined() { fail(ErrorKind::Value, "an undefined tensor was used"); }

Tensor first_tensor(Storage* storage, std::int64_t offset, const Shape& shape,
                    const Strides& strides, DType dtype) {
  auto* impl = new (storage->companion()) TensorImpl;
  impl->embedded = true;
  impl->array.storage = storage;
  Tensor tensor(impl);
  set_layout(impl->array, storage, offset, shape, strides, dtype);
  return tensor;
}

Tensor new_tensor(const Shape& shape, const Strides& strides, DType dtype, Device device,
                  std::string_view operation) {
  const auto bytes = static_cast<std::size_t>(checked_size(shape, operation) * itemsize(dtype));
  if (device == Device::cpu() && bytes <= Storage::kInlineBytes) {
    return first_tensor(Storage::create_inline(bytes, sizeof(TensorImpl)), 0, shape, strides,
                        dtype);
  }
  Allocator& allocator = engine::backend_for(device, operation).allocator();
  if (bytes > allocator.capacity()) {
    fail(ErrorKind::OutOfMemory, "{}: shape {} in {} needs {} bytes, and {} has only {}", operation,
         shape, dtype, bytes, device, allocator.capacity());
  }
  return first_tensor(Storage::create(bytes, allocator, sizeof(TensorImpl)), 0, shape, strides,
                      dtype);
}

Tensor new_tensor(const Shape& shape, DType dtype, Device device, std::string_view operation) {
  checked_size(shape, operation);
  return new_tensor(shape, row_major_strides(shape), dtype, device, operation);
}

Tensor new_view(const Tensor& x, std::int64_t offset, const Shape& shape, const Strides& strides,
                RenewNode renew_node) {
  const TensorImpl& source = x.impl();
  const Tensor& base = base_of(x);
  auto* impl = new (allocate_block(sizeof(TensorImpl))) TensorImpl;
  Tensor view(impl);
  set_layout(impl->array, source.array.storage, offset, shape, strides, source.array.dtype);
  impl->own_version = source.own_version;
  const Node* base_node = base.impl().node.get();
  if (base_node != nullptr && !is_grad_enabled()) {
    source.array.storage->add_handle();  // Gradients do not reach it, so it stands alone.
    return view;
  }
  impl->base = base;
  impl->renew_node = renew_node;
  if (base_node != nullptr) {
    impl->base_sequence.store(base_node->sequence(), std::memory_order_relaxed);
  }
  return view;
}

void leave_base(const Tensor& view) {
  TensorImpl& impl = view.impl();
  if (!impl.base.defined()) return;
  impl.array.storage->add_handle();
  impl.base = Tensor();
}

Tensor new_alias(const Tensor& x) {
  const TensorImpl& source = x.impl();
  auto* impl = new (allocate_block(sizeof(TensorImpl))) TensorImpl;
  Tensor alias(impl);
  source.array.storage->add_handle();
  impl->array = source.array;
  impl->own_version = source.own_version;
  return alias;
}

Tensor unwatched_alias(const Tensor& x) {
  Tensor alias = new_alias(x);
  alias.impl().own_version = std::make_shared<std::atomic<std::uint64_t>>(0);
  return alias;
}

}  // namespace ndloom
