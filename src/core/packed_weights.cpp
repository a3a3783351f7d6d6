#include "core/packed_weights.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/allocator.h"
#include "ndloom/error.h"

namespace ndloom {
namespace {

/// The cache may take this share of memory. When it is full it takes no more: a model visits its
/// weights in a circle, so evicting the oldest would evict each just before it is needed.
constexpr std::size_t kPackedShareOfMemory = 8;
/// Views that slide over one storage would otherwise pile up.
constexpr std::size_t kMostFormsOfStorage = 64;
/// The other bits of `Storage::packings` tell which forms have been asked for, by their hash.
constexpr std::uint64_t kHasForms = 1ULL << 63;

struct FormKey {
  std::string_view kernel;
  SmallVector<std::int64_t, 24> numbers;

  bool operator==(const FormKey& other) const {
    return kernel == other.kernel && std::ranges::equal(numbers, other.numbers);
  }
  std::uint64_t bit() const {
    std::uint64_t hash = kernel.size();
    for (const std::int64_t number : numbers) hash = (hash + number) * 0x9e3779b97f4a7c15;
    return 1ULL << ((hash >> 32) % 63);
  }
};

FormKey key_of(const Array& weight, const Packing& packing) {
  FormKey key{
      packing.kernel,
      {weight.offset, static_cast<std::int64_t>(weight.dtype),
       static_cast<std::int64_t>(weight.shape.size()), static_cast<std::int64_t>(packing.bytes)}};
  for (const auto* numbers : {&weight.shape, &weight.strides, &packing.settings}) {
    for (const std::int64_t number : *numbers) key.numbers.push_back(number);
  }
  return key;
}

struct Form {
  FormKey key;
  std::size_t bytes;
  Packed packed;
};

struct PackedCache {
  std::mutex mutex;
  std::unordered_map<const Storage*, std::vector<Form>> forms;
  std::size_t bytes = 0;

  Packed find(const Storage* storage, const FormKey& key) const {
    const auto listed = forms.find(storage);
    if (listed == forms.end()) return nullptr;
    const auto found = std::ranges::find(listed->second, key, &Form::key);
    return found == listed->second.end() ? nullptr : found->packed;
  }

  bool has_room(const Storage* storage, std::size_t more) const {
    const auto listed = forms.find(storage);
    return bytes + more <= host_allocator().capacity() / kPackedShareOfMemory &&
           (listed == forms.end() || listed->second.size() < kMostFormsOfStorage);
  }
};

PackedCache& packed_cache() {
  // Never destroyed: tensors with static lifetime may outlive any destructor order.
  static auto* const cache = new PackedCache;
  return *cache;
}

Packed make_packed(std::size_t bytes, Pack pack) {
  Storage* buffer = bytes <= Storage::kInlineBytes ? Storage::create_inline(bytes, 0)
                                                   : Storage::create(bytes, host_allocator(), 0);
  const std::shared_ptr<Storage> owner(buffer, std::mem_fn(&Storage::drop_handle));
  buffer->prepare_for_writing();
  pack(static_cast<std::byte*>(buffer->data()));
  return {owner, static_cast<const std::byte*>(buffer->data())};
}

}  // namespace

Packed find_packed(const Array& weight, const Packing& packing, Pack pack) {
  Storage& storage = *weight.storage;
  if (storage.can_change_unseen()) return nullptr;
  FormKey key = key_of(weight, packing);
  const std::uint64_t bit = key.bit();
  if ((storage.packings.fetch_or(bit, std::memory_order_relaxed) & bit) == 0) return nullptr;

  PackedCache& cache = packed_cache();
  std::unique_lock lock(cache.mutex);
  if (Packed kept = cache.find(&storage, key)) return kept;
  if (!cache.has_room(&storage, packing.bytes)) return nullptr;
  lock.unlock();
  Packed packed;
  try {
    packed = make_packed(packing.bytes, pack);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::OutOfMemory) throw;
    return nullptr;
  }
  lock.lock();
  if (Packed kept = cache.find(&storage, key)) return kept;  // Another reader was quicker.
  storage.packings.fetch_or(kHasForms, std::memory_order_relaxed);
  cache.forms[&storage].push_back({std::move(key), packing.bytes, packed});
  cache.bytes += packing.bytes;
  return packed;
}

Packed find_or_pack(const Array& weight, const Packing& packing, Pack pack) {
  const Packed kept = find_packed(weight, packing, pack);
  return kept ? kept : make_packed(packing.bytes, pack);
}

void forget_packed(Storage& storage) noexcept {
  if ((storage.packings.exchange(0, std::memory_order_relaxed) & kHasForms) == 0) return;
  PackedCache& cache = packed_cache();
  const std::scoped_lock lock(cache.mutex);
  const auto listed = cache.forms.extract(&storage);
  if (listed.empty()) return;
  for (const Form& form : listed.mapped()) cache.bytes -= form.bytes;
}

void forget_all_packed() noexcept {
  PackedCache& cache = packed_cache();
  const std::scoped_lock lock(cache.mutex);
  cache.forms.clear();
  cache.bytes = 0;
}

std::mutex& packed_weights_mutex() { return packed_cache().mutex; }

}  // namespace ndloom
