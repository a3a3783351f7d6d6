#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ndloom/device.h"

/// Which kernels ran, what each fused, and what it cost.
namespace ndloom {

struct KernelRun {
  /// Such as `elementwise`, `reduction`, `matmul` or `sort`.
  std::string kind;
  /// The operations that it did, in order.
  std::vector<std::string> operations;
  /// The dtype and the lengths that it worked on.
  std::string size;
  Device device;
  /// Threads are numbered from zero as they first run a kernel. The pool may have helped this one.
  int thread = 0;
  /// In seconds, from the start of the profile.
  double start = 0;
  double duration = 0;
  /// The least that it had to move: each element counts once.
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;
};

/// Finishes the pending work, and then records the kernels of all threads. While it does, each
/// kernel on a GPU is waited for. Throws if a profile is under way.
void start_profile();
/// Finishes the pending work, and returns the kernels in the order that they started.
std::vector<KernelRun> stop_profile();

/// One line for each distinct kernel, the costliest first.
std::string summarise(const std::vector<KernelRun>& runs);
/// JSON in the Trace Event format, which Perfetto opens.
std::string to_trace(const std::vector<KernelRun>& runs);

}  // namespace ndloom
