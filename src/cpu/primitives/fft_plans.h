#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/function_ref.h"
#include "cpu/primitives/fft_loops.h"

// The tables of a Fourier transform, and the cache that keeps them.
namespace ndloom::cpu {

/// Complex numbers of one dtype.
using FftTable = std::vector<std::byte>;

/// `exp(-2 pi i * power(k) / order)` for each `k` below `count`, in that order.
FftTable fft_roots(DType dtype, std::int64_t count, std::int64_t order,
                   FunctionRef<std::int64_t(std::int64_t)> power);

/// All that a plan depends on.
struct FftKey {
  std::int64_t length;
  DType dtype;
  std::int64_t lanes;
  /// False for a plan that serves both directions.
  bool inverse = false;

  bool operator==(const FftKey&) const = default;
};

struct FftPlan {
  FftPlan() = default;
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;

  /// What its tables take.
  std::size_t bytes = 0;
};

/// The passes over a panel, for a length with no prime factor above the largest radix.
struct PanelPlan : FftPlan {
  explicit PanelPlan(const FftKey& key);

  std::vector<FftPass> passes;
  std::vector<std::int32_t> places;
  std::vector<FftTable> twiddles;
};

/// Such a line, seen as a matrix. Its columns are transformed, twiddled and written as rows, and
/// the columns of that are transformed in turn. Either step has lines enough to fill the lanes.
struct MatrixPlan : FftPlan {
  explicit MatrixPlan(const FftKey& key);

  std::int64_t rows;
  std::int64_t columns;
  PanelPlan first;
  PanelPlan second;
  /// A twiddle is the product of its panel's and its lane's, so both tables are small.
  FftTable shared_twiddles;
  FftTable lane_twiddles;
};

/// The twiddles of an `FftUntangling` whose `half` is the key's length.
struct UntanglingPlan : FftPlan {
  explicit UntanglingPlan(const FftKey& key);

  FftTable twiddles;
};

using MakeFftPlan = std::shared_ptr<const FftPlan> (*)(const FftKey& key);
/// The cache is bounded in plans and in bytes, and drops the one that was used longest ago.
std::shared_ptr<const FftPlan> find_or_make_plan(const FftKey& key, MakeFftPlan make);

template <class Plan>
std::shared_ptr<const Plan> cached_plan(const FftKey& key) {
  return std::static_pointer_cast<const Plan>(
      find_or_make_plan(key, [](const FftKey& own) -> std::shared_ptr<const FftPlan> {
        return std::make_shared<const Plan>(own);
      }));
}

}  // namespace ndloom::cpu
