#include "core/allocator.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/fail.h"
#include "core/packed_weights.h"
#include "core/system.h"

namespace ndloom {
namespace {

constexpr std::size_t kMostCachedBuffers = 512;
constexpr std::size_t kAlwaysCacheable = std::size_t{64} << 20;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

class HostAllocator final : public Allocator {
 public:
  explicit HostAllocator(std::size_t memory)
      : Allocator(Device::cpu(), memory, memory / 8, sysconf(_SC_PAGESIZE)) {}

 private:
  void* obtain(std::size_t bytes) override {
    const std::size_t slack = bytes >= kHugePage ? kHugePage : 0;
    void* mapped =
        mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    if (slack == 0) return mapped;
    // Huge pages need an aligned start: map too much and trim both ends.
    const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapped) % kHugePage;
    std::byte* buffer = static_cast<std::byte*>(mapped) + lead;
    if (lead > 0) munmap(mapped, lead);
    munmap(buffer + bytes, slack - lead);
#ifdef MADV_HUGEPAGE
    madvise(buffer, bytes, MADV_HUGEPAGE);
#endif
    return buffer;
  }

  void give_back(void* buffer, std::size_t bytes) noexcept override { munmap(buffer, bytes); }
};

}  // namespace

/// Without pages there are sixteen sizes to each doubling, so that near sizes share buffers.
std::size_t Allocator::size_class(std::size_t bytes) const {
  const std::size_t step =
      page_ > 0 ? page_ : std::max<std::size_t>(std::bit_floor(bytes) / 16, 512);
  return (bytes + step - 1) / step * step;
}

void* Allocator::allocate(std::size_t bytes) {
  const std::size_t rounded = size_class(bytes);
  if (void* cached = take_cached(rounded)) return cached;
  void* buffer = obtain(rounded);
  if (buffer == nullptr) {
    empty_cache();
    buffer = obtain(rounded);
  }
  const std::scoped_lock lock(mutex_);
  if (buffer == nullptr) {
    fail(ErrorKind::OutOfMemory, "out of memory on {}: cannot allocate {} bytes with {} in use",
         device_, bytes, stats_.in_use);
  }
  count_allocation(rounded);
  return buffer;
}

void* Allocator::take_cached(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  cache_.reserve(kMostCachedBuffers + 1);  // So that `release` never allocates.
  // Of those that fit best, the newest is the likeliest to be in the processor's cache.
  auto best = cache_.rend();
  for (auto buffer = cache_.rbegin(); buffer != cache_.rend(); ++buffer) {
    const bool fits = page_ > 0 ? buffer->bytes >= bytes : buffer->bytes == bytes;
    if (fits && (best == cache_.rend() || buffer->bytes < best->bytes)) best = buffer;
  }
  if (best == cache_.rend()) return nullptr;
  std::byte* address = best->address;
  *best = {address + bytes, best->bytes - bytes};
  if (best->bytes == 0) cache_.erase(std::next(best).base());
  stats_.cached -= bytes;
  count_allocation(bytes);
  return address;
}

void Allocator::count_allocation(std::size_t bytes) {
  ++stats_.allocations;
  stats_.in_use += bytes;
  stats_.peak = std::max(stats_.peak, stats_.in_use);
  high_water_ = std::max(high_water_, stats_.in_use);
}

void Allocator::release(void* buffer, std::size_t bytes) noexcept {
  const std::size_t rounded = size_class(bytes);
  const std::scoped_lock lock(mutex_);
  stats_.in_use -= rounded;
  if (rounded > cache_limit_) {
    give_back(buffer, rounded);
    return;
  }
  stats_.cached += rounded;
  Buffer freed{static_cast<std::byte*>(buffer), rounded};
  std::erase_if(cache_, [&](const Buffer& other) {
    const bool adjoins = page_ > 0 && (other.address + other.bytes == freed.address ||
                                       freed.address + freed.bytes == other.address);
    if (adjoins) freed = {std::min(freed.address, other.address), freed.bytes + other.bytes};
    return adjoins;
  });
  cache_.push_back(freed);
  // A program never has more cached than it once had in use, so a small one stays small.
  shrink_cache(std::min(cache_limit_, std::max(kAlwaysCacheable, high_water_)), kMostCachedBuffers);
}

void Allocator::shrink_cache(std::size_t bytes, std::size_t buffers) noexcept {
  while (stats_.cached > bytes || cache_.size() > buffers) {
    Buffer& oldest = cache_.front();
    const bool trims = page_ > 0 && cache_.size() <= buffers;
    const std::size_t part =
        trims ? std::min(oldest.bytes, size_class(stats_.cached - bytes)) : oldest.bytes;
    oldest.bytes -= part;
    give_back(oldest.address + oldest.bytes, part);
    stats_.cached -= part;
    if (oldest.bytes == 0) cache_.erase(cache_.begin());
  }
}

void Allocator::empty_cache() noexcept {
  if (device_.is_cpu()) forget_all_packed();
  const std::scoped_lock lock(mutex_);
  shrink_cache(0, 0);
  high_water_ = stats_.in_use;
}

MemoryStats Allocator::stats() {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

void Allocator::reset_peak() {
  const std::scoped_lock lock(mutex_);
  stats_.peak = stats_.in_use;
}

Allocator& host_allocator() {
  // Never destroyed: tensors with static lifetime may outlive any destructor order.
  static auto* const allocator = new HostAllocator(usable_memory());
  return *allocator;
}

}  // namespace ndloom
