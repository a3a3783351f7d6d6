#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "ndloom/device.h"
#include "ndloom/runtime.h"

namespace ndloom {

/// One device's memory, behind a bounded cache of freed buffers. Reuse matters because a fresh
/// buffer costs a page fault for each page on the host, and a stall on a GPU.
class Allocator {
 public:
  /// With a `page`, freed buffers are split and joined at multiples of it, so that buffers of all
  /// sizes reuse the same memory.
  Allocator(Device device, std::size_t capacity, std::size_t cache_limit, std::size_t page = 0)
      : device_(device), capacity_(capacity), cache_limit_(cache_limit), page_(page) {}
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  virtual ~Allocator() = default;

  Device device() const { return device_; }
  /// The largest buffer that the device could ever hold.
  std::size_t capacity() const { return capacity_; }

  /// Empties the cache and tries again before it reports that memory has run out.
  void* allocate(std::size_t bytes);
  void release(void* buffer, std::size_t bytes) noexcept;
  void empty_cache() noexcept;

  MemoryStats stats();
  void reset_peak();

  /// Held across `fork`, so that the child does not inherit it locked.
  std::mutex& mutex() { return mutex_; }

 private:
  struct Buffer {
    std::byte* address;
    std::size_t bytes;
  };

  /// Null if the system has no such buffer to give.
  virtual void* obtain(std::size_t bytes) = 0;
  virtual void give_back(void* buffer, std::size_t bytes) noexcept = 0;

  std::size_t size_class(std::size_t bytes) const;
  void* take_cached(std::size_t bytes);
  void count_allocation(std::size_t bytes);
  void shrink_cache(std::size_t bytes, std::size_t buffers) noexcept;

  Device device_;
  std::size_t capacity_;
  std::size_t cache_limit_;
  std::size_t page_;
  std::mutex mutex_;
  std::vector<Buffer> cache_;  // Oldest first.
  MemoryStats stats_;
  std::size_t high_water_ = 0;
};

Allocator& host_allocator();

}  // namespace ndloom
