#include "engine/devices.h"

#include "core/fail.h"
#include "cpu/backend.h"
#include "engine/meta_backend.h"
#include "engine/profiler.h"
#include "gpu/backend.h"

namespace ndloom::engine {

kernel::Backend& backend_for(Device device, std::string_view operation) {
  if (device.is_meta()) return meta_backend();
  if (device.is_cpu() && device.index != 0) {
    fail(ErrorKind::Device, "{}: the cpu has no index {}", operation, device.index);
  }
  kernel::Backend& backend =
      device.is_cpu() ? cpu::backend() : gpu::backend(device.index, operation);
  return is_profiling() ? profiled(backend, device) : backend;
}

std::vector<kernel::Backend*> active_backends() {
  std::vector<kernel::Backend*> backends = gpu::active_backends();
  backends.push_back(&cpu::backend());
  return backends;
}

}  // namespace ndloom::engine
