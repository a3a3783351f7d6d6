// A short row is sorted whole. A long one is first dealt into buckets that fit in the cache, which
// threads then sort apart.

#include <atomic>
#include <limits>
#include <optional>
#include <tuple>

#include "core/geometry.h"
#include "cpu/kernels.h"
#include "cpu/primitives/registration.h"
#include "cpu/primitives/sort_keys.h"
#include "cpu/primitives/sort_selection.h"
#include "kernel/primitives/sort.h"

namespace ndloom::cpu {
namespace {

constexpr std::int64_t kGrain = 32 << 10;
constexpr std::int64_t kLongRow = 2 * kGrain;
/// Selection beats a full sort for this small a part of a row this long.
constexpr std::int64_t kSelectionShare = 8;
constexpr std::int64_t kLeastSelectedRow = 512;
/// Bare keys sort faster, so their rows must be longer.
constexpr std::int64_t kLeastSelectedBareRow = 4096;
/// Below this, clearing and adding up the counters of digits costs more than comparing.
constexpr std::int64_t kLeastRadixSorted = 2048;

/// Sorts and delivers the entries that belong from `place` on. Equal keys come in position order.
template <class Row>
void sort_part(const Row& row, typename Row::Entry* entries, std::int64_t place,
               std::int64_t count) {
  using Entry = Row::Entry;
  if constexpr (sizeof(typename Row::Key) == 4 && sizeof(Entry) <= 8) {
    // Bare keys are as quick to compare, unless a bucket has left them fewer digits.
    const bool pays = Row::kPositionBits > 0 || count < row.length();
    if (pays && count >= kLeastRadixSorted && count <= std::numeric_limits<std::int32_t>::max()) {
      const Entries<Entry> spare(count);
      const RadixSort sort = sizeof(Entry) == 4 ? kernels().sort_keys : kernels().sort_by_high_half;
      row.deliver(static_cast<const Entry*>(sort(entries, spare.data(), count)), place, count);
      return;
    }
  }
  sort_by_comparing(entries, count);
  row.deliver(entries, place, count);
}

template <class Row>
bool sort_short_row(const Row& row, typename Row::Entry* entries) {
  const bool exact = row.for_each_block(
      0, row.length(), [&](const auto* keys, std::int64_t start, std::int64_t count) {
        for (std::int64_t i = 0; i < count; ++i) {
          entries[start + i] = Row::entry_of(keys[i], start + i);
        }
      });
  if (exact) sort_part(row, entries, 0, row.length());
  return exact;
}

/// Cuts the keys' range into equal cells, and joins those into buckets of about equal counts.
template <class Key>
class Buckets {
 public:
  template <class Row>
  explicit Buckets(const Row& row)
      : find_cells_(row.loops().find_cells), count_(std::min(row.length() / kLeastSize, kMost)) {
    std::vector<Key> sample;
    sample.reserve(count_ * kSamplesEach);
    for (const auto entry : row.sample(count_ * kSamplesEach)) sample.push_back(Row::key_of(entry));
    sort_by_comparing(sample.data(), std::ssize(sample));
    // Outliers such as NaN would leave the rest in one cell, so the range stops just short of them.
    const Key least = sample[kSamplesEach];
    const Key greatest = sample[sample.size() - kSamplesEach];
    low_ = least < greatest ? *std::ranges::upper_bound(sample, least) - 1 : least;
    high_ = least < greatest ? std::ranges::lower_bound(sample, greatest)[-1] + 1 : greatest;
    if (low_ >= high_) std::tie(low_, high_) = std::pair(least, greatest);
    shift_ = std::max(0, static_cast<int>(std::bit_width(high_ - low_)) - kCellBits);
    for (std::int64_t bucket = 0; bucket < count_; ++bucket) {
      const Key next = bucket + 1 < count_ ? sample[(bucket + 1) * kSamplesEach] : high_;
      std::uint16_t cell = 0;
      find_cells_(&cell, &next, 1, low_, high_, shift_);
      by_cell_.resize(cell + 1, static_cast<std::uint16_t>(bucket));
    }
  }

  std::int64_t count() const { return count_; }
  /// Calls `visit(i, bucket)` for each key of a block. Their cells are found first, as that
  /// vectorises.
  template <class Visitor>
  void for_each(const Key* keys, std::int64_t count, const Visitor& visit) const {
    std::array<std::uint16_t, kKeyBlock> cells;
    find_cells_(cells.data(), keys, count, low_, high_, shift_);
    const std::uint16_t* by_cell = by_cell_.data();
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count; ++i) visit(i, by_cell[cells[i]]);
  }

 private:
  static constexpr std::int64_t kLeastSize = 4096;
  static constexpr std::int64_t kMost = 1024;
  static constexpr std::int64_t kSamplesEach = 8;
  static constexpr int kCellBits = 16;

  decltype(Sorter::find_cells) find_cells_;
  std::int64_t count_;
  Key low_;
  Key high_;
  int shift_;
  std::vector<std::uint16_t> by_cell_;
};

template <class Row>
bool sort_long_row(const Row& row, typename Row::Entry* entries) {
  const Buckets<typename Row::Key> buckets(row);
  const std::int64_t chunk =
      std::max(kGrain, ceil_div(row.length(), 4 * ThreadPool::instance().size()));
  // For each chunk of the row and each bucket: how many entries go there, then where the next does.
  std::vector<std::vector<std::int64_t>> cursors(ceil_div(row.length(), chunk),
                                                 std::vector<std::int64_t>(buckets.count()));
  std::atomic<bool> exact{true};
  row.share(row.length(), chunk, [&](std::int64_t begin, std::int64_t end) {
    std::int64_t* counts = cursors[begin / chunk].data();
    const auto count_keys = [&](const auto* keys, std::int64_t /*start*/, std::int64_t count) {
      buckets.for_each(keys, count, [=](std::int64_t, std::uint16_t bucket) { ++counts[bucket]; });
    };
    if (!row.for_each_block(begin, end, count_keys)) exact = false;
  });
  if (!exact) return false;

  std::vector<std::int64_t> starts(buckets.count() + 1);
  for (std::int64_t bucket = 0, place = 0; bucket < buckets.count(); ++bucket) {
    for (std::vector<std::int64_t>& counts : cursors) place += std::exchange(counts[bucket], place);
    starts[bucket + 1] = place;
  }
  row.share(row.length(), chunk, [&](std::int64_t begin, std::int64_t end) {
    std::int64_t* next = cursors[begin / chunk].data();
    row.for_each_block(begin, end, [&](const auto* keys, std::int64_t start, std::int64_t count) {
      // Places come first: a counter's load would wait behind a store whose address is unknown.
      std::array<typename Row::Entry*, kKeyBlock> places;
      buckets.for_each(keys, count, [&places, entries, next](std::int64_t i, std::uint16_t bucket) {
        places[i] = entries + next[bucket]++;
      });
      for (std::int64_t i = 0; i < count; ++i) {
        *places[i] = Row::entry_of(keys[i], start + i);
        // The processor's own prefetcher cannot follow this many streams.
        __builtin_prefetch(reinterpret_cast<std::byte*>(places[i]) + 64, 1);
      }
    });
  });
  row.share(buckets.count(), 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t bucket = begin; bucket < end; ++bucket) {
      const std::int64_t place = starts[bucket];
      if (place >= row.end_kept() || starts[bucket + 1] <= row.first_kept()) continue;
      sort_part(row, entries + place, place, starts[bucket + 1] - place);
    }
  });
  return true;
}

/// False, with nothing delivered, if the row's entries would not give its elements back.
template <class Row>
bool sort_whole(const Row& row) {
  std::optional<Entries<typename Row::Entry>> own;
  auto* entries = row.room_in_result();
  if (entries == nullptr) entries = own.emplace(row.length()).data();
  return row.length() > kLongRow ? sort_long_row(row, entries) : sort_short_row(row, entries);
}

template <class Key, class Entry>
void sort_rows(const kernel::SortCall& call) {
  const std::int64_t rows = call.in.outer;
  const std::int64_t length = call.in.length;
  const bool selects = length >= (call.positions ? kLeastSelectedRow : kLeastSelectedBareRow) &&
                       call.count * kSelectionShare <= length;
  const bool splits_rows = length > kLongRow && rows < 2 * ThreadPool::instance().size();
  const auto sort_row = [&](std::int64_t index) {
    const SortedRow<Key, Entry> row(call, index, splits_rows);
    if (selects && select_places(row)) return;
    if (!call.positions && sort_whole(SortedRow<Key, Key>(call, index, splits_rows))) return;
    sort_whole(row);
  };
  parallel_for(rows, splits_rows ? rows : ceil_div(kGrain, length),
               [&](std::int64_t begin, std::int64_t end) {
                 for (std::int64_t index = begin; index < end; ++index) sort_row(index);
               });
}

void run_sort(const kernel::SortCall& call) {
  if (itemsize(call.dtype) == 8) {
    sort_rows<std::uint64_t, WideEntry>(call);
  } else if (call.in.length >> 32 == 0) {
    sort_rows<std::uint32_t, std::uint64_t>(call);
  } else {
    sort_rows<std::uint32_t, WideEntry>(call);
  }
}

}  // namespace

void add_sort(kernel::Backend& backend) {
  backend.add_kernel<kernel::Sort>([](const kernel::Sort& sort, const kernel::Operands& operands) {
    run_sort(kernel::call_of(sort, operands));
  });
}

}  // namespace ndloom::cpu
