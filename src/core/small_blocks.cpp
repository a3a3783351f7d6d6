#include "core/small_blocks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <new>
#include <utility>

namespace ndloom {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool kKeeps = false;  // Reuse would hide uses after free.
#else
constexpr bool kKeeps = true;
#endif
/// Each size keeps this many bytes, or else a few blocks.
constexpr std::size_t kKeptBytes = std::size_t{64} << 10;
constexpr std::size_t kFewestKept = 4;
constexpr std::size_t kLargest = std::size_t{68} << 10;
/// Sizes are rounded up to this many leading bits, which wastes at most an eighth.
constexpr int kBits = 4;
constexpr std::size_t kSmallest = std::size_t{1} << kBits;

struct SizeClass {
  std::size_t index;
  std::size_t bytes;
};

constexpr SizeClass class_of(std::size_t bytes) {
  const std::size_t last = (bytes < kSmallest ? kSmallest : bytes) - 1;
  const auto shift = static_cast<std::size_t>(std::bit_width(last) - kBits);
  return {(shift << (kBits - 1)) + (last >> shift), ((last >> shift) + 1) << shift};
}

struct FreeBlock {
  FreeBlock* next;
};

/// It has no destructor, so that using it needs no check, and is safe while the thread ends.
struct Cache {
  static constexpr std::size_t kClasses = class_of(kLargest).index + 1;

  std::array<FreeBlock*, kClasses> first;
  /// How many more blocks each list may take. All are zero until the thread has a `Janitor`.
  std::array<std::uint8_t, kClasses> room;
  bool started;
};
constinit thread_local Cache cache{};

struct Janitor {
  Janitor() {
    for (std::size_t bytes = 1; kKeeps && bytes <= kLargest; bytes = class_of(bytes).bytes + 1) {
      const SizeClass size = class_of(bytes);
      cache.room[size.index] = static_cast<std::uint8_t>(
          std::clamp<std::size_t>(kKeptBytes / size.bytes, kFewestKept, 255));
    }
  }
  Janitor(const Janitor&) = delete;
  Janitor& operator=(const Janitor&) = delete;
  ~Janitor() {
    cache.room.fill(0);
    for (FreeBlock*& block : cache.first) {
      while (block != nullptr) ::operator delete(std::exchange(block, block->next));
    }
  }
};

[[gnu::noinline]] void* allocate_anew(std::size_t bytes) {
  if (!std::exchange(cache.started, true)) {
    thread_local const Janitor janitor;
  }
  return ::operator new(bytes);
}

}  // namespace

void* allocate_block(std::size_t bytes) {
  if (bytes > kLargest) return ::operator new(bytes);
  const SizeClass size = class_of(bytes);
  Cache& own = cache;
  FreeBlock* block = own.first[size.index];
  if (block == nullptr) return allocate_anew(size.bytes);
  own.first[size.index] = block->next;
  ++own.room[size.index];
  return block;
}

void release_block(void* block, std::size_t bytes) noexcept {
  Cache& own = cache;
  const std::size_t index = bytes > kLargest ? 0 : class_of(bytes).index;
  if (bytes > kLargest || own.room[index] == 0) {
    ::operator delete(block);
    return;
  }
  --own.room[index];
  own.first[index] = new (block) FreeBlock{own.first[index]};
}

}  // namespace ndloom
