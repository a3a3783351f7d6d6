#include "core/storage.h"

#include <algorithm>
#include <mutex>
#include <new>
#include <utility>

#include "core/allocator.h"
#include "core/packed_weights.h"
#include "core/small_blocks.h"

namespace ndloom {
namespace {

/// Failures are rare, so all storages share one lock for them.
std::mutex failures_mutex;

}  // namespace

Storage* Storage::construct(std::size_t bytes, Device device, std::size_t extra_bytes) {
  const std::size_t block_bytes = sizeof(Storage) + extra_bytes;
  auto* storage = new (allocate_block(block_bytes)) Storage(bytes, device);
  storage->block_bytes_ = static_cast<std::uint32_t>(block_bytes);
  return storage;
}

Storage* Storage::create_inline(std::size_t bytes, std::size_t companion_bytes) {
  constexpr std::size_t kCacheLine = 64;
  Storage* storage = construct(bytes, Device::cpu(), companion_bytes + kCacheLine + bytes);
  std::byte* start = static_cast<std::byte*>(storage->companion()) + companion_bytes;
  storage->data_ = start + (-reinterpret_cast<std::uintptr_t>(start) % kCacheLine);
  return storage;
}

Storage* Storage::create(std::size_t bytes, Allocator& allocator, std::size_t companion_bytes) {
  // Never empty, so that a null buffer always means "not allocated yet".
  Storage* storage =
      construct(std::max<std::size_t>(bytes, 1), allocator.device(), companion_bytes);
  storage->allocator_ = &allocator;
  return storage;
}

Storage* Storage::adopt(void* data, std::size_t bytes, Device device, bool read_only,
                        std::function<void()> release, std::size_t companion_bytes) {
  auto callback = release ? std::make_unique<std::function<void()>>(std::move(release)) : nullptr;
  Storage* storage = construct(bytes, device, companion_bytes);
  storage->data_ = data;
  storage->read_only_ = read_only;
  storage->release_ = std::move(callback);
  storage->begin(kShared);
  return storage;
}

void Storage::allocate_buffer() {
  if (allocator_ != nullptr) data_ = allocator_->allocate(bytes_);
}

void Storage::forget_packings() noexcept { forget_packed(*this); }

void Storage::borrow(void* data, std::shared_ptr<void> owner) {
  release_ = std::make_unique<std::function<void()>>([owner = std::move(owner)] {});
  allocator_ = nullptr;
  data_ = data;
}

void Storage::begin_sharing() {
  // All sharers together count once in the activity, and do so before any of them returns.
  begin(kShared);
  if (sharers_.fetch_add(1) > 0) end(kShared);
}

void Storage::end_sharing() {
  drop_packed_forms();
  if (sharers_.fetch_sub(1) == 1) end(kShared);
}

Failure Storage::failure() const {
  const std::scoped_lock lock(failures_mutex);
  return failure_;
}

void Storage::set_failure(const Failure& failure) {
  if (has_failed()) return;
  const std::scoped_lock lock(failures_mutex);
  failure_ = failure;
  begin(kFailed);
}

void Storage::clear_failure() {
  if (!has_failed()) return;
  const std::scoped_lock lock(failures_mutex);
  end(kFailed);
  failure_ = nullptr;
}

void Storage::destroy() noexcept {
  drop_packed_forms();
  if (allocator_ != nullptr && data_ != nullptr) allocator_->release(data_, bytes_);
  if (release_) (*release_)();
  const std::size_t block_bytes = block_bytes_;
  this->~Storage();
  release_block(this, block_bytes);
}

}  // namespace ndloom
