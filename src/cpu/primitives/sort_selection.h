#pragma once

#include <atomic>
#include <cmath>

#include "cpu/primitives/sort_keys.h"

// Finds a few places of a row's order without sorting it. A sample gives two entries that almost
// surely enclose them, and one pass keeps only what lies between.
namespace ndloom::cpu {

/// Bounds on some places among `length` entries, inclusive.
template <class Entry>
struct Enclosure {
  /// Large enough that few entries pass, and small enough to sort in less time than they take.
  static std::int64_t sample_size(std::int64_t length) {
    const double root = std::cbrt(static_cast<double>(length));
    return static_cast<std::int64_t>(root * root / 4) + 16;
  }

  Enclosure(std::vector<Entry> sample, std::int64_t length, std::int64_t first, std::int64_t end) {
    const auto size = static_cast<double>(sample.size());
    sort_by_comparing(sample.data(), std::ssize(sample));
    const auto rank = [&](std::int64_t place, double direction) {
      const double share = static_cast<double>(place) / static_cast<double>(length);
      return share * size + direction * (3.5 * std::sqrt(size * share * (1 - share)) + 2);
    };
    const double lowest = rank(first, -1);
    const double highest = rank(end, 1);
    if (lowest >= 0) low = sample[static_cast<std::size_t>(lowest)];
    if (highest < size) high = sample[static_cast<std::size_t>(highest)];
    const double share = (std::min(highest, size) - std::max(lowest, 0.0) + 2) / size;
    room = std::min(length, static_cast<std::int64_t>(4 * share * static_cast<double>(length)));
  }

  /// Adds an entry to those `inside` or counts it as `below`, with no branch to mispredict.
  void classify(Entry entry, Entry*& inside, std::int64_t& below) const {
    *inside = entry;
    inside += entry - low <= high - low ? 1 : 0;
    below += entry < low ? 1 : 0;
  }

  Entry low = 0;
  Entry high = ~Entry{0};
  /// Far more entries than are likely to lie between.
  std::int64_t room;
};

/// Neighbours in a row's order, from `place` on, though not yet in that order.
template <class Row>
struct Candidates {
  using Entry = Row::Entry;

  bool cover(const Row& row) const {
    return place <= row.first_kept() && row.end_kept() <= place + count;
  }

  /// Narrows them in the same way while that is cheaper than sorting them.
  void deliver(const Row& row) const {
    constexpr std::int64_t kLeastNarrowed = 1024;
    if (count > kLeastNarrowed && 4 * (row.end_kept() - row.first_kept()) < count) {
      std::vector<Entry> sample(Enclosure<Entry>::sample_size(count));
      for (std::int64_t i = 0; i < std::ssize(sample); ++i) {
        sample[i] = entries[sampled_position(i, count)];
      }
      const Enclosure<Entry> bounds(std::move(sample), count, row.first_kept() - place,
                                    row.end_kept() - place);
      const Entries<Entry> kept(count);
      Entry* end = kept.data();
      std::int64_t below = 0;
      for (std::int64_t i = 0, size = count; i < size; ++i) bounds.classify(entries[i], end, below);
      const Candidates fewer{kept.data(), place + below, end - kept.data()};
      if (fewer.cover(row) && 4 * fewer.count < 3 * count) {
        fewer.deliver(row);
        return;
      }
    }
    sort_by_comparing(entries, count);
    row.deliver(entries, place, count);
  }

  Entry* entries;
  std::int64_t place;
  std::int64_t count;
};

/// False, with nothing written, in the rare case that the sample misled.
template <class Row>
bool select_places(const Row& row) {
  using Entry = Row::Entry;
  constexpr std::int64_t kGrain = 64 * kKeyBlock;
  const Enclosure<Entry> bounds(row.sample(Enclosure<Entry>::sample_size(row.length())),
                                row.length(), row.first_kept(), row.end_kept());
  const Entries<Entry> kept(bounds.room);
  std::atomic<std::int64_t> all_kept{0};
  std::atomic<std::int64_t> all_below{0};
  row.share(row.length(), kGrain, [&](std::int64_t begin, std::int64_t end) {
    std::array<std::uint16_t, kKeyBlock> found;
    std::array<Entry, 2 * kKeyBlock> waiting;
    Entry* inside = waiting.data();
    std::int64_t below = 0;
    row.for_each_block(begin, end, [&](const auto* keys, std::int64_t start, std::int64_t count) {
      const Sifted sifted = row.loops().sift(found.data(), keys, count, Row::key_of(bounds.low),
                                             Row::key_of(bounds.high));
      below += sifted.below;
      // Positions decide about the keys that equal a bound's.
      for (std::int64_t i = 0; i < sifted.between; ++i) {
        bounds.classify(Row::entry_of(keys[found[i]], start + found[i]), inside, below);
      }
      const std::int64_t held = inside - waiting.data();
      if (held < kKeyBlock && start + count < end) return;
      const std::int64_t at = all_kept.fetch_add(held);
      if (at + held <= bounds.room) std::copy_n(waiting.data(), held, kept.data() + at);
      inside = waiting.data();
    });
    all_below += below;
  });
  const Candidates<Row> candidates{kept.data(), all_below, all_kept};
  if (candidates.count > bounds.room || !candidates.cover(row)) return false;
  candidates.deliver(row);
  return true;
}

}  // namespace ndloom::cpu
