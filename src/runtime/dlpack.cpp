#include "ndloom/dlpack.h"

#include <memory>

#include "core/fail.h"
#include "engine/devices.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/runtime.h"
#include "runtime/dlpack_layout.h"
#include "tensor/impl.h"

namespace ndloom {
namespace dlpack {
namespace {

ElementType element_type(DType dtype) {
  std::uint8_t code = is_unsigned(dtype) ? 1 : 0;
  if (is_float(dtype)) code = dtype == DType::BFloat16 ? 4 : 2;
  if (is_complex(dtype)) code = 5;
  if (dtype == DType::Bool) code = 6;
  return {code, static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

DType dtype_for(ElementType element) {
  for (std::size_t i = 0; i < kDTypeCount; ++i) {
    if (element_type(static_cast<DType>(i)) == element) return static_cast<DType>(i);
  }
  fail(ErrorKind::DType, "from_dlpack: no dtype has code {} and {} bits{}", element.code,
       element.bits, element.lanes == 1 ? "" : text(" in {} lanes", element.lanes));
}

Device device_for(Place place) {
  switch (place.type) {
    case kCpu:
    case kCudaHost:
    case kRocmHost: return Device::cpu();
    case kCuda: return Device::gpu(place.index);
    case kCudaManaged:
      return num_gpus() > 0 && place_of(Device::gpu()).type == kCuda ? Device::gpu(place.index)
                                                                     : Device::cpu();
    default:
      fail(ErrorKind::Device, "from_dlpack: device type {} is not supported",
           static_cast<int>(place.type));
  }
}

template <class Managed>
Managed* exported(const Tensor& x) {
  struct Holder {
    Managed managed;
    std::shared_ptr<void> memory;
    Shape shape;
    Strides strides;
  };
  auto* holder = new Holder{{}, x.share(), x.shape(), x.strides()};
  Managed& managed = holder->managed;
  managed.layout = {
      holder->memory.get(),    place_of(x.device()), static_cast<std::int32_t>(x.ndim()),
      element_type(x.dtype()), holder->shape.data(), holder->strides.data()};
  managed.context = holder;
  managed.deleter = [](Managed* self) { delete static_cast<Holder*>(self->context); };
  return &managed;
}

template <class Managed>
Tensor adopted(Managed* managed, bool read_only) {
  const Layout& layout = managed->layout;
  if (layout.rank < 0 || layout.rank > std::int32_t{kMaxRank}) {
    fail(ErrorKind::Shape, "from_dlpack: a tensor cannot have {} axes", layout.rank);
  }
  ForeignMemory memory{.data = static_cast<std::byte*>(layout.data) + layout.byte_offset,
                       .shape = {layout.shape, layout.shape + layout.rank},
                       .dtype = dtype_for(layout.element),
                       .device = device_for(layout.place),
                       .read_only = read_only};
  if (layout.strides != nullptr)
    memory.strides.emplace(layout.strides, layout.strides + layout.rank);
  if (managed->deleter != nullptr) memory.release = [managed] { managed->deleter(managed); };
  return from_memory(std::move(memory));
}

template <class Managed>
Managed* given(void* source) {
  if (source == nullptr) fail(ErrorKind::Value, "from_dlpack: the pointer is null");
  return static_cast<Managed*>(source);
}

}  // namespace

Place place_of(Device device) {
  if (device.is_cpu()) return {kCpu, 0};
  if (device.is_meta()) return {kOther, 0};
  return {engine::backend_for(device).has_addresses() ? kCuda : kOpenCl, device.index};
}

bool exports_writable(const Tensor& x) {
  return x.is_writable() && !x.requires_grad() && !may_overlap_itself(array_of(x));
}

}  // namespace dlpack

DLManagedTensorVersioned* to_dlpack(const Tensor& x, bool copy) {
  using dlpack::Versioned;
  auto* managed = dlpack::exported<Versioned>(copy ? x.detach().copy() : x);
  managed->major = 1;
  managed->flags = copy                          ? Versioned::kCopied
                   : dlpack::exports_writable(x) ? 0
                                                 : Versioned::kReadOnly;
  return reinterpret_cast<DLManagedTensorVersioned*>(managed);
}

DLManagedTensor* to_unversioned_dlpack(const Tensor& x, bool copy) {
  if (!copy && !x.is_writable()) {
    fail(ErrorKind::Value,
         "to_dlpack: the memory is read-only, which DLPack cannot say before version 1.0; ask for "
         "that version, or for a copy");
  }
  return reinterpret_cast<DLManagedTensor*>(
      dlpack::exported<dlpack::Unversioned>(copy ? x.detach().copy() : x));
}

Tensor from_dlpack(DLManagedTensorVersioned* source) {
  auto* managed = dlpack::given<dlpack::Versioned>(source);
  if (managed->major != 1) {
    fail(ErrorKind::Value, "from_dlpack: the tensor is of DLPack {}.{}, and ndloom reads 1.x",
         managed->major, managed->minor);
  }
  return dlpack::adopted(managed, (managed->flags & dlpack::Versioned::kReadOnly) != 0);
}

Tensor from_dlpack(DLManagedTensor* source) {
  return dlpack::adopted(dlpack::given<dlpack::Unversioned>(source), false);
}

}  // namespace ndloom
