// Maxima and weighted sums of pixels, and the transposition that makes pixels of rows.

#include <algorithm>
#include <array>
#include <limits>

#include "cpu/kernels.h"
#include "cpu/primitives/pooling_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/pooling.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/grid_taps-inl.h"
#include "cpu/simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

/// Has `job.run<D, kVectors>(pixel, at, gap)` make each pixel's values, in vectors that start `gap`
/// apart. The last ones overlap rather than overhang.
template <class D, class Job>
HWY_INLINE void cover_pixels_with(const Job job, std::int64_t pixels, std::int64_t width) {
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(D()));
  if (width == kLanes) {
    for (std::int64_t pixel = 0; pixel < pixels; ++pixel) job.template run<D, 1>(pixel, 0, 0);
    return;
  }
  const std::int64_t gap = std::min(kLanes, width - kLanes);
  for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
    std::int64_t at = 0;
    if constexpr (kLanes == hn::MaxLanes(hn::ScalableTag<hn::TFromD<D>>())) {
      for (; at + 4 * kLanes <= width; at += 4 * kLanes) job.template run<D, 4>(pixel, at, kLanes);
    }
    for (; at < width; at += 2 * kLanes) {
      job.template run<D, 2>(pixel, std::min(at, width - kLanes - gap), gap);
    }
  }
}

template <class T, class Job>
HWY_INLINE void cover_pixels(const Job& job, std::int64_t pixels, std::int64_t width) {
  using Whole = hn::ScalableTag<T>;
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(Whole()));
  if constexpr (kLanes > 1) {
    if (width < std::min<std::int64_t>(kLanes, 4)) {
      return cover_pixels_with<hn::CappedTag<T, 1>>(job, pixels, width);
    }
  }
  if constexpr (kLanes > 4) {
    if (width < kLanes) return cover_pixels_with<hn::CappedTag<T, 4>>(job, pixels, width);
  }
  cover_pixels_with<Whole>(job, pixels, width);
}

template <class T, bool kIndexed>
struct Maxima : MaximaRow<T> {
  template <class D, int kVectors>
  HWY_INLINE void run(std::int64_t pixel, std::int64_t at, std::int64_t gap) const {
    const D tag;
    const hn::RebindToSigned<D> indices;
    const auto [first, count] = this->spans[pixel];
    const std::int64_t width = this->width;
    const std::int64_t start = count == 0 || this->lines.empty() ? -1 : this->lines[0] + first;
    std::array<hn::Vec<D>, kVectors> best;
    std::array<hn::Vec<decltype(indices)>, kVectors> found;
    for (int i = 0; i < kVectors; ++i) {
      best[i] = hn::Set(tag, -std::numeric_limits<T>::infinity());
      found[i] = hn::Set(indices, static_cast<PixelIndex<T>>(start));
    }
    for (const std::int64_t line : this->lines) {
      for (std::int64_t tap = 0; tap < count; ++tap) {
        const std::int64_t place = line + first + tap * this->step;
        const T* from = this->pixels + (place - this->origin) * width + at;
        for (int i = 0; i < kVectors; ++i) {
          const auto value = hn::LoadU(tag, from + i * gap);
          const auto wins = hn::Or(hn::Gt(value, best[i]), hn::IsNaN(value));
          best[i] = hn::IfThenElse(wins, value, best[i]);
          if constexpr (kIndexed) {
            found[i] =
                hn::IfThenElse(hn::RebindMask(indices, wins),
                               hn::Set(indices, static_cast<PixelIndex<T>>(place)), found[i]);
          }
        }
      }
    }
    for (int i = 0; i < kVectors; ++i) {
      const std::int64_t to = pixel * width + at + i * gap;
      hn::StoreU(best[i], tag, this->values + to);
      if constexpr (kIndexed) hn::StoreU(found[i], indices, this->indices + to);
    }
  }
};

template <class T>
void find_maxima(const MaximaRow<T>& row) {
  if (row.indices == nullptr) {
    return cover_pixels<T>(Maxima<T, false>{row}, std::ssize(row.spans), row.width);
  }
  cover_pixels<T>(Maxima<T, true>{row}, std::ssize(row.spans), row.width);
}

/// A band with one weight is added up first, and scaled once.
template <class T, bool kOneWeight>
struct Sums : BandSums<T> {
  T* to;
  const T* from;

  template <class D, int kVectors>
  HWY_INLINE void run(std::int64_t pixel, std::int64_t at, std::int64_t gap) const {
    const D tag;
    const auto [first, count, start] = this->bands[pixel];
    const std::int64_t width = this->width;
    T* result = to + pixel * width + at;
    if (HWY_UNLIKELY(count == 0)) {
      for (int i = 0; i < kVectors; ++i) hn::StoreU(hn::Zero(tag), tag, result + i * gap);
      return;
    }
    const T* terms = from + (first - this->origin) * width + at;
    const auto leading = hn::Set(tag, this->weights[start]);
    std::array<hn::Vec<D>, kVectors> sums;
    for (int i = 0; i < kVectors; ++i) {
      const auto term = hn::LoadU(tag, terms + i * gap);
      sums[i] = kOneWeight ? term : hn::Mul(term, leading);
    }
    for (std::int64_t tap = 1; tap < count; ++tap) {
      const auto weight = kOneWeight ? leading : hn::Set(tag, this->weights[start + tap]);
      for (int i = 0; i < kVectors; ++i) {
        const auto term = hn::LoadU(tag, terms + tap * width + i * gap);
        sums[i] = kOneWeight ? hn::Add(sums[i], term) : hn::MulAdd(term, weight, sums[i]);
      }
    }
    for (int i = 0; i < kVectors; ++i) {
      hn::StoreU(kOneWeight ? hn::Mul(sums[i], leading) : sums[i], tag, result + i * gap);
    }
  }
};

template <class T>
void find_sums(T* to, const T* from, const BandSums<T>& sums) {
  if (sums.weight_step == 0) {
    return cover_pixels<T>(Sums<T, true>{sums, to, from}, std::ssize(sums.bands), sums.width);
  }
  cover_pixels<T>(Sums<T, false>{sums, to, from}, std::ssize(sums.bands), sums.width);
}

/// Lines are at least a vector long. They are added up in blocks, whose total is float64.
template <class T>
void find_totals(T* to, const T* from, std::int64_t lines, std::int64_t length, double weight) {
  const hn::ScalableTag<T> tag;
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(tag));
  const std::int64_t whole = length - length % kLanes;
  const auto counted = hn::FirstN(tag, kLanes - length % kLanes);
  for (std::int64_t line = 0; line < lines; ++line, from += length) {
    auto even = hn::IfThenZeroElse(counted, hn::LoadU(tag, from + length - kLanes));
    double total = 0;
    for (std::int64_t at = 0; at < whole; even = hn::Zero(tag)) {
      const std::int64_t end = std::min(at + 64 * kLanes, whole);
      auto odd = hn::Zero(tag);
      for (; at + kLanes < end; at += 2 * kLanes) {
        even = hn::Add(even, hn::LoadU(tag, from + at));
        odd = hn::Add(odd, hn::LoadU(tag, from + at + kLanes));
      }
      for (; at < end; at += kLanes) odd = hn::Add(odd, hn::LoadU(tag, from + at));
      total += hn::GetLane(hn::SumOfLanes(tag, hn::Add(even, odd)));
    }
    to[line] = static_cast<T>(total * weight);
  }
}

template <class T, class From>
void transpose_pixels(T* to, std::int64_t to_pitch, const From* from, std::int64_t from_pitch,
                      std::int64_t rows, std::int64_t columns) {
  if constexpr (std::is_same_v<T, From>) {
    transpose(to, to_pitch, from, from_pitch, rows, columns);
  } else if (!transpose_in_vectors(to, to_pitch, from, from_pitch, rows, columns)) {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; ++column) {
        to[row * to_pitch + column] = from[column * from_pitch + row];
      }
    }
  }
}

template <class T>
constexpr PoolingLoops<T> kLoops{find_maxima<T>,
                                 find_sums<T>,
                                 find_totals<T>,
                                 transpose_pixels<T, T>,
                                 transpose_pixels<T, std::uint8_t>,
                                 find_grid_taps<T>};
constexpr PoolingKernels kPooling{kLoops<float>, kLoops<double>};

}  // namespace

void add_pooling_loops(Kernels& table) { table.pooling = &kPooling; }

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_pooling_loops);
void add_pooling_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_pooling_loops)(table); }
}  // namespace ndloom::cpu
#endif
