// The ways that values leave the library.

#include "core/fail.h"
#include "core/geometry.h"
#include "engine/blocking.h"
#include "engine/devices.h"
#include "engine/engine.h"
#include "ndloom/creation.h"
#include "ops/support/submit.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

void finish_device(Device device) {
  if (device.is_cpu()) return;
  const engine::Blocking blocking;
  engine::backend_for(device).finish();
}

void download(const Array& source, void* destination) {
  engine::wait_to_read(*source.storage);
  std::optional<engine::Blocking> blocking;
  if (!source.device().is_cpu()) blocking.emplace();
  const std::int64_t element = itemsize(source.dtype);
  engine::backend_for(source.device())
      .download(destination, *source.storage, source.offset * element, source.size * element);
}

void require_own_dtype(const Tensor& x, DType wanted, std::string_view operation) {
  if (x.dtype() == wanted) return;
  fail(ErrorKind::DType, "{}: the tensor holds {}, not {}; convert it with astype", operation,
       x.dtype(), wanted);
}

/// Where a position lies under these strides.
std::int64_t checked_offset(const Shape& shape, const Strides& strides,
                            std::span<const std::int64_t> position) {
  if (position.size() != shape.size()) {
    fail(ErrorKind::Index, "at: shape {} takes {} indices, not {}", shape, shape.size(),
         position.size());
  }
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t index = position[axis];
    if (index < -shape[axis] || index >= shape[axis]) {
      fail(ErrorKind::Index, "at: index {} is out of range for axis {} of shape {}", index, axis,
           shape);
    }
    offset += (index < 0 ? index + shape[axis] : index) * strides[axis];
  }
  return offset;
}

}  // namespace

std::int64_t detail::checked_place(const Shape& shape, std::span<const std::int64_t> position) {
  return checked_offset(shape, row_major_strides(shape), position);
}

void detail::compute_expiring(const Tensor& x) { engine::start_expiring(*array_of(x).storage); }

void Tensor::read_element(std::span<const std::int64_t> position, DType wanted,
                          void* destination) const {
  require_own_dtype(*this, wanted, "at");
  const Array& all = impl().array;
  download(
      {all.storage, all.offset + checked_offset(all.shape, all.strides, position), {}, {}, wanted},
      destination);
}

std::shared_ptr<void> Tensor::share_elements(DType wanted, bool writes) const {
  require_own_dtype(*this, wanted, "span");
  if (!device().is_cpu()) {
    fail(ErrorKind::Device, "span: the tensor is on {}; move it to the cpu", device());
  }
  if (!is_contiguous()) {
    fail(ErrorKind::Value,
         "span: shape {} with strides {} is not row-major; call contiguous() first", shape(),
         strides());
  }
  if (writes && is_tracked(*this)) {
    fail(ErrorKind::Autograd,
         "span: writes to a tensor that requires a gradient would not be recorded; ask for const "
         "elements, or use a NoGrad scope");
  }
  if (writes && !is_writable()) {
    fail(ErrorKind::Value, "span: the memory is read-only; ask for const elements");
  }
  std::shared_ptr<void> memory = share();
  if (writes) advance_version(*this);
  return memory;
}

std::pair<Tensor, Tensor> Tensor::prepare_map(DType argument, DType result) const {
  require_own_dtype(*this, argument, "map");
  if (is_tracked(*this) && is_inexact(result)) {
    fail(ErrorKind::Autograd,
         "map: a C++ function has no gradient; detach the tensor, or see with_gradient");
  }
  return {detach().to(Device::cpu()).contiguous(), empty(shape(), result)};
}

void Tensor::wait() const {
  engine::wait_to_read(*impl().array.storage);
  finish_device(device());
}

Scalar Tensor::item() const {
  if (size() != 1) {
    fail(ErrorKind::Value, "item: a tensor of shape {} is not a single number", shape());
  }
  Element element;
  download(impl().array, element.bytes.data());
  return decode(element.bytes.data(), dtype());
}

void Tensor::copy_to(void* destination, DType wanted) const {
  if (size() == 0) return;
  if (is_complex(dtype()) && !is_complex(wanted) && wanted != DType::Bool) {
    fail(ErrorKind::DType, "copy_to: {} cannot become {}; take real or abs first", dtype(), wanted);
  }
  const bool ready = is_contiguous() && wanted == dtype();
  download(array_of(ready ? *this : ops::plain_copy(*this, wanted, "copy_to")), destination);
}

std::shared_ptr<void> Tensor::share() const {
  Storage& storage = *impl().array.storage;
  if (!engine::backend_for(device()).has_addresses()) {
    fail(ErrorKind::Device, "share: memory on {} has no address; move the tensor to the cpu",
         device());
  }
  // From here on no new work on the storage is put off; then the old work is waited for.
  storage.add_handle();
  storage.begin_sharing();
  const std::shared_ptr<Storage> sharing(&storage, [](Storage* shared) {
    shared->end_sharing();
    shared->drop_handle();
  });
  engine::wait_to_write(storage);
  storage.prepare_for_writing();  // An empty tensor may have had nothing written to it.
  finish_device(device());
  return {sharing, impl().array.data()};
}

}  // namespace ndloom
