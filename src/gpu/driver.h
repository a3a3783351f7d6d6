#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ndloom/dtype.h"
#include "ndloom/small_vector.h"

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

/// A stack of products as a vendor's library takes it. The result is row-major.
struct LibraryProduct {
  /// Its rows have no gaps, or its columns if it is transposed. `step` leads to the next matrix.
  struct Side {
    const void* data;
    bool is_transposed;
    int pitch;
    std::int64_t step;
  };

  DType dtype;
  /// `dtype`, or float32 for a half type.
  DType out_dtype;
  int m;
  int n;
  int k;
  int count;
  std::array<Side, 2> sides;
  void* out;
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

  /// Whether there is a vendor's library that takes operands of this dtype.
  virtual bool library_multiplies(DType /*dtype*/) { return false; }
  virtual void library_multiply(const LibraryProduct& /*product*/) {}
};

using Drivers = std::vector<std::unique_ptr<Driver>>;

/// Both throw, saying why, rather than return nothing.
Drivers open_cuda_devices();
Drivers open_opencl_devices(bool accept_cpus);

}  // namespace ndloom::gpu
