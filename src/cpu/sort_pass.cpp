// Elements become unsigned keys in the same order, packed with their positions. No two packed keys
// are equal, so an unstable sort gives the stable order, however the work is split.

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/passes.h"

namespace ndloom::cpu {
namespace {

constexpr std::int64_t kGrain = 32 << 10;
constexpr std::int64_t kShortRow = 24;
/// Selection beats a full vectorised sort only for a small part of a row.
constexpr std::int64_t kSelectionShare = 16;
constexpr std::int64_t kSamples = 1024;

__extension__ using Wide = unsigned __int128;

template <class T>
using KeyOf = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <class T>
KeyOf<T> key_of(T value, bool descending) {
  using Key = KeyOf<T>;
  constexpr Key kTop = Key{1} << (8 * sizeof(Key) - 1);
  Key key = 0;
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = std::bit_cast<Key>(value + T{0});  // Makes -0 into +0.
    key = value != value ? ~Key{0} : (bits & kTop) != 0 ? ~bits : bits | kTop;
  } else {
    key = std::is_signed_v<T> ? static_cast<Key>(value) ^ kTop : static_cast<Key>(value);
  }
  return descending ? ~key : key;
}

template <class Key>
void sort_serially(Key* keys, std::int64_t count) {
  if (count < kShortRow) {
    std::sort(keys, keys + count);
    return;
  }
  thread_local const hwy::Sorter sorter;
  if constexpr (std::is_same_v<Key, Wide>) {
    static_assert(std::endian::native == std::endian::little);
    sorter(reinterpret_cast<hwy::uint128_t*>(keys), count, hwy::SortAscending());
  } else {
    sorter(keys, count, hwy::SortAscending());
  }
}

template <class Key>
std::vector<Key> sorted_sample(const Key* keys, std::int64_t count) {
  std::vector<Key> sample(std::min(count, kSamples));
  for (std::int64_t i = 0; i < std::ssize(sample); ++i) {
    // The golden ratio spreads the picks evenly without falling in step with any period.
    sample[i] = keys[static_cast<std::int64_t>(Wide{0x9e3779b97f4a7c15U * i} * count >> 64)];
  }
  sort_serially(sample.data(), std::ssize(sample));
  return sample;
}

/// Moves the keys below `pivot` to the front and counts them, with no branch to mispredict.
template <class Key>
std::int64_t partition(Key* keys, std::int64_t count, Key pivot) {
  std::int64_t below = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const Key key = keys[i];
    keys[i] = keys[below];
    keys[below] = key;
    below += key < pivot ? 1 : 0;
  }
  return below;
}

/// Splits a long row around sampled medians until each thread has a part to sort.
template <class Key>
void sort_in_parallel(Key* keys, std::int64_t count) {
  ThreadPool& pool = ThreadPool::instance();
  std::vector<std::int64_t> bounds{0, count};
  for (std::int64_t parts = 1; parts < pool.size() && count / parts > 2 * kGrain; parts *= 2) {
    std::vector<std::int64_t> finer(2 * parts + 1, count);
    pool.for_each(parts, [&](std::int64_t part) {
      Key* first = keys + bounds[part];
      const std::int64_t length = bounds[part + 1] - bounds[part];
      finer[2 * part] = finer[2 * part + 1] = bounds[part];
      if (length == 0) return;
      const std::vector<Key> sample = sorted_sample(first, length);
      finer[2 * part + 1] += partition(first, length, sample[sample.size() / 2]);
    });
    bounds = finer;
  }
  pool.for_each(std::ssize(bounds) - 1, [&](std::int64_t part) {
    sort_serially(keys + bounds[part], bounds[part + 1] - bounds[part]);
  });
}

/// Puts in order at least the places from `first` to `last`, by cutting away what a sample shows to
/// lie well outside them.
template <class Key>
void sort_places(Key* keys, std::int64_t count, std::int64_t first, std::int64_t last) {
  constexpr std::int64_t kMargin = kSamples / 16;
  const std::vector<Key> sample = sorted_sample(keys, count);
  std::int64_t begin = 0;
  std::int64_t end = count;
  if (const std::int64_t above = last * kSamples / count + kMargin; above < kSamples) {
    if (const std::int64_t cut = partition(keys, count, sample[above]); cut >= last) end = cut;
  }
  if (const std::int64_t below = first * kSamples / count - kMargin; below > 0) {
    if (const std::int64_t cut = partition(keys, end, sample[below]); cut <= first) begin = cut;
  }
  sort_serially(keys + begin, end - begin);
}

template <class T>
class RowSorter {
 public:
  RowSorter(const kernel::SortCall& call, bool may_use_pool)
      : call_(call), length_(call.in.length), may_use_pool_(may_use_pool) {}

  void sort_row(std::int64_t row) {
    const T* in = static_cast<const T*>(call_.in.storage->data()) + call_.in.offset + row * length_;
    if constexpr (sizeof(T) >= 4) {
      if (!call_.positions && sort_bare_keys(in, row)) return;
    }
    if (sizeof(T) <= 4 && length_ >> 32 == 0) {
      sort_with_positions<std::uint64_t>(in, row);
    } else {
      sort_with_positions<Wide>(in, row);
    }
  }

 private:
  using Key = KeyOf<T>;

  template <class Packed>
  Packed* buffer() {
    const std::int64_t size = ceil_div(length_ * std::int64_t{sizeof(Packed)}, sizeof(Wide));
    if (size > capacity_) buffer_ = std::make_unique_for_overwrite<Wide[]>(capacity_ = size);
    return reinterpret_cast<Packed*>(buffer_.get());
  }

  template <class Packed>
  void order(Packed* keys) const {
    if (length_ > 4 * kSamples && call_.count * kSelectionShare < length_) {
      sort_places(keys, length_, call_.first, call_.first + call_.count);
    } else if (may_use_pool_) {
      sort_in_parallel(keys, length_);
    } else {
      sort_serially(keys, length_);
    }
  }

  static T value_of(Key key) {
    constexpr Key kTop = Key{1} << (8 * sizeof(Key) - 1);
    if constexpr (std::is_floating_point_v<T>) {
      return std::bit_cast<T>((key & kTop) != 0 ? key ^ kTop : ~key);
    } else {
      return static_cast<T>(std::is_signed_v<T> ? key ^ kTop : key);
    }
  }

  /// Keys alone will do if each gives its element back, which a negative zero does not.
  bool sort_bare_keys(const T* in, std::int64_t row) {
    Key* keys = buffer<Key>();
    const std::int64_t length = length_;
    const Key flip = call_.descending ? ~Key{0} : 0;
    Key lossy = 0;
    for (std::int64_t i = 0; i < length; ++i) {
      keys[i] = key_of(in[i], false) ^ flip;
      if constexpr (std::is_floating_point_v<T>) {
        lossy |= std::bit_cast<Key>(in[i]) == std::bit_cast<Key>(-T{0}) ? 1 : 0;
      }
    }
    if (lossy != 0) return false;
    order(keys);
    T* out = static_cast<T*>(call_.out->data()) + row * call_.count;
    std::transform(keys + call_.first, keys + call_.first + call_.count, out,
                   [flip](Key key) { return value_of(key ^ flip); });
    return true;
  }

  template <class Packed>
  void sort_with_positions(const T* in, std::int64_t row) {
    using Position = std::conditional_t<sizeof(Packed) == 8, std::uint32_t, std::uint64_t>;
    Packed* keys = buffer<Packed>();
    const std::int64_t length = length_;
    const bool descending = call_.descending;
    for (std::int64_t i = 0; i < length; ++i) {
      keys[i] = (Packed{key_of(in[i], descending)} << (8 * sizeof(Position))) | i;
    }
    order(keys);
    const Packed* first = keys + call_.first;
    const Packed* last = first + call_.count;
    if (call_.positions) {
      std::transform(first, last,
                     static_cast<std::uint64_t*>(call_.out->data()) + row * call_.count,
                     [](Packed key) { return static_cast<Position>(key); });
    } else {
      std::transform(first, last, static_cast<T*>(call_.out->data()) + row * call_.count,
                     [in](Packed key) { return in[static_cast<Position>(key)]; });
    }
  }

  const kernel::SortCall& call_;
  std::int64_t length_;
  bool may_use_pool_;
  std::unique_ptr<Wide[]> buffer_;
  std::int64_t capacity_ = 0;
};

template <class T>
void sort_rows(const kernel::SortCall& call) {
  const std::int64_t rows = call.in.outer;
  const bool splits_rows = call.in.length > 2 * kGrain && rows < ThreadPool::instance().size();
  parallel_for(rows, splits_rows ? rows : ceil_div(kGrain, call.in.length),
               [&](std::int64_t begin, std::int64_t end) {
                 RowSorter<T> sorter(call, splits_rows);
                 for (std::int64_t row = begin; row < end; ++row) sorter.sort_row(row);
               });
}

}  // namespace

void run_sort(const kernel::SortCall& call) {
  visit_dtype(call.dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T>) {
      sort_rows<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>>(call);
    }
  });
}

}  // namespace ndloom::cpu
