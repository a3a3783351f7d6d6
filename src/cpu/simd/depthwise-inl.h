// The loops of a depthwise convolution along a plane's rows. A strip of results stays in registers,
// and each row of the source is loaded once for all the results that it reaches.

#if defined(NDLOOM_CPU_SIMD_DEPTHWISE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NDLOOM_CPU_SIMD_DEPTHWISE_INL_H_
#undef NDLOOM_CPU_SIMD_DEPTHWISE_INL_H_
#else
#define NDLOOM_CPU_SIMD_DEPTHWISE_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>

#include "cpu/primitives/convolution_loops.h"

#ifndef NDLOOM_UNROLL_STRIP
#define NDLOOM_UNROLL_STRIP _Pragma("GCC unroll 20")
#endif

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Tag, std::int64_t kTaps, std::int64_t kStride>
struct PlaneFilter {
  using Vector = hn::Vec<Tag>;
  using Strip = std::array<Vector, kFilterRows>;
  using Column = std::array<Vector, kTaps>;
  static constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(Tag()));

  static HWY_INLINE Vector load(const float* from) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kStride == 2) {
      return hn::ConcatEven(Tag(), hn::LoadU(Tag(), from + kLanes), hn::LoadU(Tag(), from));
    }
#endif
    return hn::LoadU(Tag(), from);
  }

  /// Calls `visit(source, row, tap)` for each tap down one column of the filter.
  template <class Visitor>
  static HWY_INLINE void for_each_tap(const float* from, std::int64_t pitch, const Visitor& visit) {
    NDLOOM_UNROLL_STRIP
    for (std::int64_t line = 0; line < (kFilterRows - 1) * kStride + kTaps; ++line, from += pitch) {
      const Vector source = load(from);
      NDLOOM_UNROLL_STRIP
      for (std::int64_t tap = line % kStride; tap < kTaps; tap += kStride) {
        const std::int64_t row = (line - tap) / kStride;
        if (row >= 0 && row < kFilterRows) visit(source, row, tap);
      }
    }
  }

  /// Calls `visit(source, result, rows, columns)`. The last strips of a band overlap those before
  /// them, by that many rows and columns.
  template <class Visitor>
  static HWY_INLINE void for_each_strip(const PaddedBand& band, const Visitor& visit) {
    for (std::int64_t y = 0; y < band.rows; y += kFilterRows) {
      const std::int64_t top = std::min(y, band.rows - kFilterRows);
      for (std::int64_t x = 0; x < band.columns; x += kLanes) {
        const std::int64_t left = std::min(x, band.columns - kLanes);
        visit(band.source + (top * band.pitch + left) * kStride,
              band.result + top * band.columns + left, y - top, x - left);
      }
    }
  }

  static HWY_FLATTEN void filter(PaddedBand band, const float* taps) {
    for_each_strip(band, [&](const float* from, float* to, auto, auto) HWY_ATTR {
      Strip sums;
      NDLOOM_UNROLL_STRIP
      for (Vector& sum : sums) sum = hn::Zero(Tag());
      for (std::int64_t x = 0; x < band.taps_across; ++x) {
        Column factors;
        NDLOOM_UNROLL_STRIP
        for (std::int64_t y = 0; y < kTaps; ++y)
          factors[y] = hn::Set(Tag(), taps[y * band.taps_across + x]);
        for_each_tap(from + x, band.pitch, [&](Vector source, auto row, auto tap) HWY_ATTR {
          sums[row] = hn::MulAdd(source, factors[tap], sums[row]);
        });
      }
      NDLOOM_UNROLL_STRIP
      for (std::int64_t row = 0; row < kFilterRows; ++row)
        hn::StoreU(sums[row], Tag(), to + row * band.columns);
    });
  }

  static HWY_FLATTEN void correlate(PaddedBand band, double* totals) {
    std::array<Column, kWidestFilter> sums;
    for (std::int64_t x = 0; x < band.taps_across; ++x) sums[x].fill(hn::Zero(Tag()));
    for_each_strip(
        band, [&](const float* from, const float* given, auto rows, auto columns) HWY_ATTR {
          Strip factors;
          NDLOOM_UNROLL_STRIP
          for (std::int64_t row = 0; row < kFilterRows; ++row) {
            factors[row] = row < rows
                               ? hn::Zero(Tag())
                               : hn::IfThenZeroElse(hn::FirstN(Tag(), columns),
                                                    hn::LoadU(Tag(), given + row * band.columns));
          }
          for (std::int64_t x = 0; x < band.taps_across; ++x) {
            Column own;
            NDLOOM_UNROLL_STRIP
            for (Vector& sum : own) sum = hn::Zero(Tag());
            for_each_tap(from + x, band.pitch, [&](Vector source, auto row, auto tap) HWY_ATTR {
              own[tap] = hn::MulAdd(source, factors[row], own[tap]);
            });
            NDLOOM_UNROLL_STRIP
            for (std::int64_t y = 0; y < kTaps; ++y) sums[x][y] = hn::Add(sums[x][y], own[y]);
          }
        });
    for (std::int64_t y = 0; y < kTaps; ++y) {
      for (std::int64_t x = 0; x < band.taps_across; ++x) {
        *totals++ += hn::GetLane(hn::SumOfLanes(Tag(), sums[x][y]));
      }
    }
  }

  static constexpr PlaneLoops kLoops{kLanes, kTaps, kStride, filter, correlate};
};

/// The widest vectors first.
template <class... Tags>
inline constexpr std::array kPlaneLoopsOf{
    PlaneFilter<Tags, 3, 1>::kLoops..., PlaneFilter<Tags, 3, 2>::kLoops...,
    PlaneFilter<Tags, 5, 1>::kLoops..., PlaneFilter<Tags, 5, 2>::kLoops...,
    PlaneFilter<Tags, 7, 1>::kLoops...};
inline constexpr auto kPlaneLoops = kPlaneLoopsOf<hn::ScalableTag<float>, hn::CappedTag<float, 8>>;

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
