#include "ndloom/runtime.h"

#include "core/thread_pool.h"
#include "cpu/targets.h"
#include "engine/devices.h"
#include "engine/engine.h"
#include "engine/task.h"
#include "gpu/backend.h"
#include "tensor/impl.h"

namespace ndloom {

void synchronize() {
  engine::drain();
  engine::raise_live_failure();
}

std::string explain(const Tensor& x) { return engine::explain(*array_of(x).storage); }

int get_num_threads() { return ThreadPool::instance().size(); }

void set_num_threads(int count) {
  check_thread_count(count, "set_num_threads");
  engine::drain();
  ThreadPool::instance().resize(count);
}

Engine get_engine() { return engine::is_sync() ? Engine::Sync : Engine::Fused; }

void set_engine(Engine engine) {
  engine::drain();
  engine::set_sync(engine == Engine::Sync);
}

std::vector<std::string> simd_targets() { return cpu::target_names(); }
std::string get_simd_target() { return cpu::current_target(); }

void set_simd_target(std::string_view name) {
  engine::drain();
  cpu::select_target(name, "set_simd_target");
}

int num_gpus() { return gpu::device_count(); }
std::vector<std::string> describe_gpus() { return gpu::describe_devices(); }

MemoryStats memory_stats(Device device) {
  return engine::backend_for(device, "memory_stats").allocator().stats();
}

void reset_peak_memory(Device device) {
  engine::backend_for(device, "reset_peak_memory").allocator().reset_peak();
}

void empty_cache() {
  engine::drain();  // Pending work may be all that keeps a buffer alive.
  for (kernel::Backend* backend : engine::active_backends()) backend->allocator().empty_cache();
}

}  // namespace ndloom
