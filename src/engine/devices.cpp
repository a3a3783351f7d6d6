#include "engine/devices.h"

#include "core/fail.h"
#include "cpu/backend.h"

namespace ndloom::engine {

kernel::Backend& backend_for(Device device, std::string_view operation) {
  if (device != Device::cpu()) {
    fail(ErrorKind::Device, "{}: there is no device {}", operation, device);
  }
  return cpu::backend();
}

std::vector<kernel::Backend*> active_backends() { return {&cpu::backend()}; }

}  // namespace ndloom::engine
