#include "cpu/primitives/fft_plans.h"

#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <list>
#include <mutex>
#include <numbers>

#include "core/geometry.h"

namespace ndloom::cpu {
namespace {

constexpr std::size_t kMostPlans = 64;
constexpr std::size_t kMostPlanBytes = std::size_t{256} << 20;

/// Whole quarter turns come off exactly, which leaves an angle too small to lose any bits.
std::complex<double> unit_root(std::int64_t power, std::int64_t order) {
  power = (power % order + order) % order;
  const std::int64_t quarters = (8 * power + order) / (2 * order);
  const double angle =
      std::numbers::pi / 2 *
      (static_cast<double>(4 * power - quarters * order) / static_cast<double>(order));
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  switch (quarters % 4) {
    case 0: return {cosine, -sine};
    case 1: return {-sine, -cosine};
    case 2: return {-cosine, sine};
    default: return {sine, cosine};
  }
}

std::int64_t next_radix(std::int64_t length) {
  if (length % 8 == 0 && length % 32 != 16) return 8;
  if (length % 4 == 0) return 4;
  std::int64_t radix = 2;
  while (length % radix != 0) ++radix;
  return radix;
}

/// The matrix that leaves the fewest lanes idle, and of those the squarest.
std::int64_t best_row_count(const FftKey& key) {
  std::int64_t best = 1;
  double least = std::numeric_limits<double>::infinity();
  for (std::int64_t rows = 1; rows * rows <= key.length; ++rows) {
    if (key.length % rows != 0) continue;
    const std::int64_t columns = key.length / rows;
    const std::int64_t points =
        rows * round_up(columns, key.lanes) + columns * round_up(rows, key.lanes);
    const double cost = static_cast<double>(points) * (16 + std::log2(columns));
    if (cost < least) best = rows;
    least = std::min(least, cost);
  }
  return best;
}

struct PlanCache {
  struct Entry {
    FftKey key;
    MakeFftPlan make;
    std::shared_ptr<const FftPlan> plan;
  };

  std::mutex mutex;
  /// The latest to be used comes first.
  std::list<Entry> entries;
  std::size_t bytes = 0;
};

/// Never destroyed, since workers may be running when the process exits. A forked child starts
/// afresh, because a thread that stays behind may hold the lock.
PlanCache& plan_cache() {
  static PlanCache* cache = [] {
    pthread_atfork(nullptr, nullptr, [] { cache = new PlanCache; });
    return new PlanCache;
  }();
  return *cache;
}

}  // namespace

FftTable fft_roots(DType dtype, std::int64_t count, std::int64_t order,
                   FunctionRef<std::int64_t(std::int64_t)> power) {
  FftTable table(count * itemsize(dtype));
  for (std::int64_t k = 0; k < count; ++k) {
    const std::complex<double> root = unit_root(power(k), order);
    if (dtype == DType::Complex128) {
      std::memcpy(&table[k * sizeof(root)], &root, sizeof(root));
    } else {
      const std::complex<float> narrow(root);
      std::memcpy(&table[k * sizeof(narrow)], &narrow, sizeof(narrow));
    }
  }
  return table;
}

PanelPlan::PanelPlan(const FftKey& key) : places(key.length) {
  for (std::int64_t block = key.length; block > 1; block = passes.back().span) {
    const std::int64_t radix = next_radix(block);
    const std::int64_t span = block / radix;
    twiddles.push_back(fft_roots(key.dtype, span * (radix - 1), block, [&](std::int64_t i) {
      const std::int64_t butterfly = i / (radix - 1);
      return (butterfly > 0 ? butterfly : span) * (i % (radix - 1) + 1);
    }));
    passes.push_back({radix, span, twiddles.back().data()});
    bytes += twiddles.back().size();
  }
  for (std::int64_t frequency = 0; frequency < key.length; ++frequency) {
    std::int64_t digits = frequency;
    for (const FftPass& pass : passes) {
      places[frequency] += static_cast<std::int32_t>(digits % pass.radix * pass.span);
      digits /= pass.radix;
    }
  }
  bytes += places.size() * sizeof(places[0]);
}

MatrixPlan::MatrixPlan(const FftKey& key)
    : rows(best_row_count(key)),
      columns(key.length / rows),
      first({rows, key.dtype, key.lanes}),
      second({columns, key.dtype, key.lanes}) {
  std::vector<std::int64_t> frequencies(rows);
  for (std::int64_t k = 0; k < rows; ++k) frequencies[first.places[k]] = k;
  shared_twiddles =
      fft_roots(key.dtype, ceil_div(columns, key.lanes) * rows, key.length,
                [&](std::int64_t i) { return frequencies[i % rows] * (i / rows * key.lanes); });
  lane_twiddles = fft_roots(key.dtype, rows * key.lanes, key.length, [&](std::int64_t i) {
    return frequencies[i / key.lanes] * (i % key.lanes);
  });
  bytes = first.bytes + second.bytes + shared_twiddles.size() + lane_twiddles.size();
}

UntanglingPlan::UntanglingPlan(const FftKey& key)
    : twiddles(fft_roots(key.dtype, key.length / 2 + 1, 4 * key.length, [&](std::int64_t k) {
        // The real line's own root, and a quarter turn more.
        return (key.inverse ? -1 : 1) * (2 * k + key.length);
      })) {
  bytes = twiddles.size();
}

std::shared_ptr<const FftPlan> find_or_make_plan(const FftKey& key, MakeFftPlan make) {
  PlanCache& cache = plan_cache();
  const auto find = [&] {
    const auto found = std::ranges::find_if(cache.entries, [&](const PlanCache::Entry& entry) {
      return entry.key == key && entry.make == make;
    });
    if (found == cache.entries.end()) return false;
    cache.entries.splice(cache.entries.begin(), cache.entries, found);
    return true;
  };
  std::unique_lock lock(cache.mutex);
  if (find()) return cache.entries.front().plan;
  lock.unlock();  // One plan may need another.
  std::shared_ptr<const FftPlan> plan = make(key);
  lock.lock();
  if (plan->bytes > kMostPlanBytes || find()) return plan;
  cache.entries.push_front({key, make, plan});
  cache.bytes += plan->bytes;
  while (cache.entries.size() > kMostPlans || cache.bytes > kMostPlanBytes) {
    cache.bytes -= cache.entries.back().plan->bytes;
    cache.entries.pop_back();
  }
  return plan;
}

}  // namespace ndloom::cpu
