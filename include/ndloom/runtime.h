#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ndloom/tensor.h"

namespace ndloom {

/// Computes every value that is still referenced and waits for it. Throws if one of them failed
/// for lack of memory or of its device.
void synchronize();

/// The passes over memory that computing `x` now would take, one paragraph each.
std::string explain(const Tensor& x);

/// The threads that share large work, the caller among them. The default is `NDLOOM_NUM_THREADS`,
/// else the CPUs that affinity and cgroup quotas allow.
int get_num_threads();
void set_num_threads(int count);

/// `Sync` finishes each operation at its call. Both engines give the same bits. The default is
/// `NDLOOM_ENGINE` (`fused` or `sync`), else `Fused`.
enum class Engine : std::uint8_t { Fused, Sync };
Engine get_engine();
void set_engine(Engine engine);

/// The instruction sets that this build can run on this CPU, best first.
std::vector<std::string> simd_targets();
/// The one in use. The default is `NDLOOM_SIMD`, else the best.
std::string get_simd_target();
void set_simd_target(std::string_view name);

/// NVIDIA's GPUs if there are any, else OpenCL's. `NDLOOM_GPU` (`cuda`, `opencl` or `none`)
/// overrides that, and `opencl` counts OpenCL's CPU devices too.
int num_gpus();
/// One line for each GPU, and one for each driver that is unavailable, saying why.
std::vector<std::string> describe_gpus();

/// Buffers that come from a device's cache: on the CPU, those above 64 KiB.
struct MemoryStats {
  std::size_t in_use = 0;
  /// The most in use since the start or `reset_peak_memory`.
  std::size_t peak = 0;
  /// Held for reuse.
  std::size_t cached = 0;
  /// Buffers handed out so far, reused ones included.
  std::size_t allocations = 0;
};
MemoryStats memory_stats(Device device = {});
/// Starts `peak` again from what is in use now.
void reset_peak_memory(Device device = {});
/// Returns every device's cached buffers to the system.
void empty_cache();

}  // namespace ndloom
