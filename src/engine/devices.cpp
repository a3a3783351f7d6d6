#include "engine/devices.h"

#include "core/fail.h"
#include "cpu/backend.h"
#include "gpu/backend.h"

namespace ndloom::engine {

kernel::Backend& backend_for(Device device, std::string_view operation) {
  if (!device.is_cpu()) return gpu::backend(device.index, operation);
  if (device.index != 0)
    fail(ErrorKind::Device, "{}: the cpu has no index {}", operation, device.index);
  return cpu::backend();
}

std::vector<kernel::Backend*> active_backends() {
  std::vector<kernel::Backend*> backends = gpu::active_backends();
  backends.push_back(&cpu::backend());
  return backends;
}

}  // namespace ndloom::engine
