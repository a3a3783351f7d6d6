#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernel/primitives/matmul.h"

namespace ndloom::gpu {

/// Every kernel runs in one-dimensional groups of this many threads.
inline constexpr std::int64_t kThreads = 256;

/// A kernel takes its buffers, then one struct of 64-bit words that holds every size and scalar.
struct Launch {
  std::int64_t groups = 0;
  SmallVector<void*, 16> buffers;
  SmallVector<std::int64_t, 48> words;
};

struct DeviceProperties {
  /// `cuda` or `opencl`.
  std::string driver;
  std::string name;
  /// Everything besides the source that a compiled kernel depends on.
  std::string compiler;
  std::size_t memory = 0;
  std::size_t largest_buffer = 0;
  std::size_t argument_bytes = 0;
  /// Elements that each thread loads before it computes, to keep the memory busy.
  int unroll = 1;
  bool has_addresses = false;
};

/// One device, with one queue that runs its work in the order of the calls. Any thread may call.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  virtual const DeviceProperties& properties() const = 0;

  /// Null if the device is out of memory.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void free(void* buffer, std::size_t bytes) noexcept = 0;
  virtual void upload(void* buffer, std::size_t offset, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, void* buffer, std::size_t offset, std::size_t bytes) = 0;

  /// From source that defines the kernel `run` to a binary, and from that to a kernel.
  virtual std::string compile(const std::string& source) = 0;
  virtual void* load(const std::string& binary) = 0;
  virtual void launch(void* kernel, const Launch& launch) = 0;
  virtual void finish() = 0;

  /// False if the vendor's library is missing or cannot take this product.
  virtual bool library_matmul(const kernel::MatmulCall& /*call*/) { return false; }
};

using Drivers = std::vector<std::unique_ptr<Driver>>;

/// Both throw, saying why, rather than return nothing.
Drivers open_cuda_devices();
Drivers open_opencl_devices(bool accept_cpus);

}  // namespace ndloom::gpu
