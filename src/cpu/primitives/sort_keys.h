#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <vector>

#include "core/allocator.h"
#include "core/thread_pool.h"
#include "cpu/kernels.h"
#include "kernel/primitives/sort.h"

// What the ways of sorting a row share. Elements become unsigned keys in the same order. An entry
// is a bare key, or a key above its position: no two of those are equal, so any sort gives the
// stable order, however the work is split.
namespace ndloom::cpu {

__extension__ using WideEntry = unsigned __int128;

/// Keys are made this many at a time.
inline constexpr std::int64_t kKeyBlock = 1024;

/// Uninitialised entries. Many come from the buffer cache, which spares their page faults.
template <class Entry>
class Entries {
 public:
  explicit Entries(std::int64_t count)
      : bytes_(count * sizeof(Entry)),
        data_(is_cached() ? host_allocator().allocate(bytes_) : ::operator new(bytes_)) {}
  Entries(const Entries&) = delete;
  Entries& operator=(const Entries&) = delete;
  ~Entries() { is_cached() ? host_allocator().release(data_, bytes_) : ::operator delete(data_); }

  Entry* data() const { return static_cast<Entry*>(data_); }

 private:
  bool is_cached() const { return bytes_ > Storage::kInlineBytes; }

  std::size_t bytes_;
  void* data_;
};

template <class Entry>
void sort_by_comparing(Entry* entries, std::int64_t count) {
  constexpr std::int64_t kLeastVectorised = 24;
  if (count < kLeastVectorised) {
    std::sort(entries, entries + count);
    return;
  }
  thread_local const hwy::Sorter sorter;
  if constexpr (std::is_same_v<Entry, WideEntry>) {
    static_assert(std::endian::native == std::endian::little);
    sorter(reinterpret_cast<hwy::uint128_t*>(entries), count, hwy::SortAscending());
  } else {
    sorter(entries, count, hwy::SortAscending());
  }
}

/// The golden ratio spreads a sample evenly without falling in step with any period.
inline std::int64_t sampled_position(std::int64_t index, std::int64_t length) {
  return static_cast<std::int64_t>(WideEntry{0x9e3779b97f4a7c15U * index} * length >> 64);
}

/// One row of a call, read as entries.
template <class KeyType, class EntryType>
class SortedRow {
 public:
  using Key = KeyType;
  using Entry = EntryType;
  static constexpr int kPositionBits = std::is_same_v<Key, Entry> ? 0 : 4 * sizeof(Entry);

  SortedRow(const kernel::SortCall& call, std::int64_t row, bool may_use_pool)
      : call_(call),
        loops_(kernels().sorters[call.dtype]),
        element_size_(itemsize(call.dtype)),
        result_size_(call.positions ? sizeof(std::int64_t) : element_size_),
        in_(static_cast<const std::byte*>(call.in.storage->data()) +
            (call.in.offset + row * length()) * element_size_),
        out_(static_cast<std::byte*>(call.out->data()) + row * call.count * result_size_),
        may_use_pool_(may_use_pool) {}

  std::int64_t length() const { return call_.in.length; }
  std::int64_t first_kept() const { return call_.first; }
  std::int64_t end_kept() const { return call_.first + call_.count; }
  const Sorter& loops() const { return loops_; }

  static Entry entry_of(Key key, std::int64_t position) {
    if constexpr (kPositionBits == 0) return key;
    return (Entry{key} << kPositionBits) | static_cast<Entry>(position);
  }
  static Key key_of(Entry entry) { return static_cast<Key>(entry >> kPositionBits); }

  /// Calls `visit(keys, start, count)` for each block of a range. False if the entries would not
  /// give their elements back.
  template <class Visitor>
  bool for_each_block(std::int64_t begin, std::int64_t end, const Visitor& visit) const {
    std::array<Key, kKeyBlock> keys;
    bool exact = true;
    for (std::int64_t start = begin; start < end; start += kKeyBlock) {
      const std::int64_t count = std::min(kKeyBlock, end - start);
      exact &= loops_.make_keys(keys.data(), in_ + start * element_size_, count, call_.descending);
      visit(keys.data(), start, count);
    }
    return exact || kPositionBits > 0;
  }

  /// The same as `parallel_for`, unless the pool is busy with other rows.
  void share(std::int64_t count, std::int64_t grain,
             FunctionRef<void(std::int64_t, std::int64_t)> body) const {
    parallel_for(count, may_use_pool_ ? grain : count, body);
  }

  std::vector<Entry> sample(std::int64_t size) const {
    constexpr std::int64_t kAhead = 16;
    std::vector<Entry> entries(size);
    for (std::int64_t i = 0; i < size; ++i) {
      __builtin_prefetch(in_ + sampled_position(i + kAhead, length()) * element_size_);
      const std::int64_t position = sampled_position(i, length());
      Key key = 0;
      loops_.make_keys(&key, in_ + position * element_size_, 1, call_.descending);
      entries[i] = entry_of(key, position);
    }
    return entries;
  }

  /// The row's result, if that has room for all its entries.
  Entry* room_in_result() const {
    const bool fits = call_.count == length() && result_size_ == sizeof(Entry);
    return fits ? reinterpret_cast<Entry*>(out_) : nullptr;
  }

  /// Writes the results among `count` entries that lie in order from `place` on.
  void deliver(const Entry* entries, std::int64_t place, std::int64_t count) const {
    const std::int64_t begin = std::max(place, first_kept());
    const std::int64_t kept = std::min(place + count, end_kept()) - begin;
    if (kept <= 0) return;
    entries += begin - place;
    std::byte* out = out_ + (begin - first_kept()) * result_size_;
    if constexpr (kPositionBits == 0) {
      loops_.restore(out, entries, kept, call_.descending);
    } else if (call_.positions) {
      std::transform(entries, entries + kept, reinterpret_cast<std::int64_t*>(out), position_of);
    } else {
      visit_dtype(call_.dtype, [&]<class T>(std::type_identity<T>) {
        std::transform(entries, entries + kept, reinterpret_cast<T*>(out), [&](Entry entry) {
          return reinterpret_cast<const T*>(in_)[position_of(entry)];
        });
      });
    }
  }

 private:
  static std::int64_t position_of(Entry entry) {
    return static_cast<std::int64_t>(entry & ((Entry{1} << kPositionBits) - 1));
  }

  const kernel::SortCall& call_;
  const Sorter& loops_;
  std::int64_t element_size_;
  std::int64_t result_size_;
  const std::byte* in_;
  std::byte* out_;
  bool may_use_pool_;
};

}  // namespace ndloom::cpu
