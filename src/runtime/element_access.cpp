// The ways that values leave the library.

#include "core/fail.h"
#include "engine/blocking.h"
#include "engine/devices.h"
#include "engine/engine.h"
#include "ops/support/submit.h"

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

}  // namespace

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
