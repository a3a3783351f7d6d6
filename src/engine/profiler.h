#pragma once

#include <atomic>
#include <vector>

#include "core/function_ref.h"
#include "kernel/backend.h"
#include "ndloom/profile.h"

namespace ndloom::engine {

namespace detail {
extern std::atomic<bool> profiling;
}  // namespace detail

inline bool is_profiling() { return detail::profiling.load(std::memory_order_relaxed); }
void begin_recording();
std::vector<KernelRun> end_recording();

/// Runs `body`, and records it as `run` with its time and thread filled in.
void record_kernel(KernelRun run, FunctionRef<void()> body);
/// A backend that passes each call to `inner`, and records it.
kernel::Backend& profiled(kernel::Backend& inner, Device device);

}  // namespace ndloom::engine
