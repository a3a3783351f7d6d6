// Where the points of a grid read an image, and with which weights.

#if defined(NDLOOM_CPU_SIMD_GRID_TAPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NDLOOM_CPU_SIMD_GRID_TAPS_INL_H_
#undef NDLOOM_CPU_SIMD_GRID_TAPS_INL_H_
#else
#define NDLOOM_CPU_SIMD_GRID_TAPS_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

#include "cpu/primitives/pooling_loops.h"
#include "cpu/simd/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {

/// The taps along one axis. Its loops cover a whole block, and round exactly.
template <class T>
class AxisTaps {
 public:
  /// `at` holds the coordinates, and is used up.
  AxisTaps(T* HWY_RESTRICT at, std::int64_t length, const kernel::GridSample& how)
      : margin_(how.align_corners ? 0 : 0.5),
        last_(static_cast<T>(length - 1)),
        extent_(last_ + 2 * margin_),
        reflects_(how.outside == kernel::GridSample::Outside::Reflection && extent_ > 0),
        has_zeros_(how.outside == kernel::GridSample::Outside::Zeros) {
    std::array<T, kGridBlock> rates;
    std::array<T, kGridBlock> below;
    locate(at, rates.data(), how.taps);
    for (std::int64_t i = 0; i < kGridBlock; ++i) {
      const T whole = how.taps == 1 ? std::nearbyint(at[i]) : std::floor(at[i]);
      at[i] -= whole;
      below[i] = std::isnan(whole) ? 0 : whole;
    }
    weigh(at, rates.data(), how.taps);
    for (int tap = 0; tap < how.taps; ++tap) {
      for (std::int64_t i = 0; i < kGridBlock; ++i) {
        at[i] = below[i] + static_cast<T>(how.taps == 4 ? tap - 1 : tap);
      }
      if (how.taps == 4 && reflects_) reflect(at, rates.data());
      place(places[tap].data(), at, how.taps == 4 && !has_zeros_);
    }
  }

  std::array<std::array<std::int32_t, kGridBlock>, 4> places;
  std::array<std::array<T, kGridBlock>, 4> weights;
  std::array<std::array<T, kGridBlock>, 4> slopes;

 private:
  void reflect(T* HWY_RESTRICT at, T* HWY_RESTRICT rates) const {
    const T period = 2 * extent_;
    for (std::int64_t i = 0; i < kGridBlock; ++i) {
      const T distance = std::fabs(at[i] + margin_);
      const T within = distance - std::floor(distance / period) * period;
      rates[i] = (at[i] + margin_ < 0) != (within > extent_) ? -rates[i] : rates[i];
      at[i] = (within > extent_ ? period - within : within) - margin_;
    }
  }

  /// Turns coordinates into pixels, and finds how fast those move with them.
  void locate(T* HWY_RESTRICT at, T* HWY_RESTRICT rates, int taps) const {
    for (std::int64_t i = 0; i < kGridBlock; ++i) {
      at[i] = (at[i] + 1) * (extent_ / 2) - margin_;
      rates[i] = extent_ / 2;
    }
    if (reflects_) reflect(at, rates);
    // Three pixels out, every tap is outside; a cubic's taps are kept inside one by one.
    const T least = has_zeros_ || taps == 4 ? -3 : 0;
    const T most = last_ - least;
    for (std::int64_t i = 0; i < kGridBlock; ++i) {
      const T given = at[i];
      const T raised = given < least ? least : given;
      rates[i] = (given <= least) | (given >= most) ? 0 : rates[i];
      at[i] = raised > most ? most : raised;
    }
  }

  void weigh(const T* HWY_RESTRICT fractions, const T* HWY_RESTRICT rates, int taps) {
    constexpr T kA = kernel::kCubicSharpness;
    for (std::int64_t i = 0; taps == 1 && i < kGridBlock; ++i) {
      weights[0][i] = fractions[i] * 0 + 1;
      slopes[0][i] = 0;
    }
    for (std::int64_t i = 0; taps == 2 && i < kGridBlock; ++i) {
      weights[0][i] = 1 - fractions[i];
      weights[1][i] = fractions[i];
      slopes[0][i] = -rates[i];
      slopes[1][i] = rates[i];
    }
    for (std::int64_t i = 0; taps == 4 && i < kGridBlock; ++i) {
      const T t = fractions[i];
      weights[0][i] = kernel::far_cubic_weight(1 + t, kA);
      weights[1][i] = kernel::near_cubic_weight(t, kA);
      weights[2][i] = kernel::near_cubic_weight(1 - t, kA);
      weights[3][i] = kernel::far_cubic_weight(2 - t, kA);
      slopes[0][i] = rates[i] * kernel::far_cubic_slope(1 + t, kA);
      slopes[1][i] = rates[i] * kernel::near_cubic_slope(t, kA);
      slopes[2][i] = -rates[i] * kernel::near_cubic_slope(1 - t, kA);
      slopes[3][i] = -rates[i] * kernel::far_cubic_slope(2 - t, kA);
    }
  }

  void place(std::int32_t* HWY_RESTRICT to, const T* HWY_RESTRICT at, bool clamps) const {
    const T under = clamps ? 0 : -1;
    const T over = clamps ? last_ : -1;
    for (std::int64_t i = 0; i < kGridBlock; ++i) {
      const T raised = at[i] < 0 ? under : at[i];
      to[i] = static_cast<std::int32_t>(raised > last_ ? over : raised);
    }
  }

  T margin_;
  T last_;
  T extent_;
  bool reflects_;
  bool has_zeros_;
};

/// `to` may be `slow`.
template <class T>
HWY_NOINLINE void multiply_taps(T* to, const T* slow, const T* HWY_RESTRICT fast) {
  NDLOOM_INDEPENDENT
  for (std::int64_t i = 0; i < kGridBlock; ++i) to[i] = slow[i] * fast[i];
}

template <class T>
void find_grid_taps(const GridTapTables<T>& all, const T* points, std::int64_t count,
                    std::span<const std::int64_t> lengths, const kernel::GridSample& how) {
  const std::int64_t rank = std::ssize(lengths);
  const std::int64_t table = kGridBlock * how.taps * how.taps * (rank == 3 ? how.taps : 1);
  std::fill_n(all.places, kGridBlock, 0);
  std::fill_n(all.weights, kGridBlock, T{1});
  std::int64_t known = 1;
  for (std::int64_t axis = 0; axis < rank; ++axis, known *= how.taps) {
    const std::int64_t coordinate = rank - 1 - axis;
    const auto length = static_cast<std::int32_t>(lengths[axis]);
    std::array<T, kGridBlock> at{};
    for (std::int64_t i = 0; rank == 2 && i < count; ++i) at[i] = points[2 * i + coordinate];
    for (std::int64_t i = 0; rank == 3 && i < count; ++i) at[i] = points[3 * i + coordinate];
    const AxisTaps<T> next(at.data(), length, how);
    // Each tap becomes several, from the last so that none is overwritten before it is read.
    for (std::int64_t tap = known * how.taps; tap-- > 0;) {
      const std::int64_t to = tap * kGridBlock;
      const std::int64_t from = tap / how.taps * kGridBlock;
      const std::int64_t own = tap % how.taps;
      std::int32_t* places = all.places;
      NDLOOM_INDEPENDENT
      for (std::int64_t i = 0; i < kGridBlock; ++i) {
        const std::int32_t slow = places[from + i];
        const std::int32_t fast = next.places[own][i];
        places[to + i] = (slow | fast) < 0 ? -1 : slow * length + fast;
      }
      for (std::int64_t by = coordinate; all.slopes != nullptr && by < rank; ++by) {
        T* slopes = all.slopes + by * table;
        multiply_taps(slopes + to, (by == coordinate ? all.weights : slopes) + from,
                      (by == coordinate ? next.slopes : next.weights)[own].data());
      }
      multiply_taps(all.weights + to, all.weights + from, next.weights[own].data());
    }
  }
}

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
