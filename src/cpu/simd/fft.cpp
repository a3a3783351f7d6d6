// Fourier transforms with a line in each lane, so that a butterfly needs no shuffle. A panel holds
// a vector of real parts and one of imaginary parts for each point. Exchanging the two on the way
// in and out gives the inverse.

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numbers>

#include "cpu/primitives/fft_loops.h"
#include "cpu/scratch.h"
#include "kernel/primitives/fft.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/fft.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include <hwy/highway.h>

#ifndef NDLOOM_FFT_UNROLL
#define NDLOOM_FFT_UNROLL _Pragma("GCC unroll 16")
#endif

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A block of a panel that is no larger stays in the first cache for all its passes.
constexpr std::int64_t kCachedBytes = 32 << 10;
/// The hardware does not fetch ahead along a column.
constexpr std::int64_t kPointsAhead = 16;

template <class T>
constexpr std::int64_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());

/// A complex number in each lane.
template <class Tag>
struct Points {
  using T = hn::TFromD<Tag>;

  hn::Vec<Tag> re;
  hn::Vec<Tag> im;

  static HWY_INLINE Points repeated(const T* pair) {
    return {hn::Set(Tag(), pair[0]), hn::Set(Tag(), pair[1])};
  }
  static HWY_INLINE Points from_pairs(const T* pairs) {
    Points points;
    hn::LoadInterleaved2(Tag(), pairs, points.re, points.im);
    return points;
  }
  HWY_INLINE void to_pairs(T* pairs) const { hn::StoreInterleaved2(re, im, Tag(), pairs); }
  static HWY_INLINE Points from_panel(const T* point) {
    return {hn::Load(Tag(), point), hn::Load(Tag(), point + kLanes<T>)};
  }
  HWY_INLINE void to_panel(T* point) const {
    hn::Store(re, Tag(), point);
    hn::Store(im, Tag(), point + kLanes<T>);
  }

  HWY_INLINE Points operator+(const Points& b) const { return {re + b.re, im + b.im}; }
  HWY_INLINE Points operator-(const Points& b) const { return {re - b.re, im - b.im}; }
  HWY_INLINE Points operator*(const Points& b) const {
    return {hn::NegMulAdd(im, b.im, re * b.re), hn::MulAdd(im, b.re, re * b.im)};
  }
  HWY_INLINE Points plus_i_times(const Points& b) const { return {re - b.im, im + b.re}; }
  HWY_INLINE Points minus_i_times(const Points& b) const { return {re + b.im, im - b.re}; }
  HWY_INLINE Points plus_scaled(const Points& b, T factor) const {
    const auto factors = hn::Set(Tag(), factor);
    return {hn::MulAdd(b.re, factors, re), hn::MulAdd(b.im, factors, im)};
  }
  HWY_INLINE Points reversed_conjugate() const {
    return {hn::Reverse(Tag(), re), hn::Neg(hn::Reverse(Tag(), im))};
  }
};

template <class T>
using Point = Points<hn::ScalableTag<T>>;

/// One butterfly's place in a panel.
template <class T>
struct Butterfly {
  T* first;
  std::int64_t step;
  /// Null where they are all one.
  const T* twiddles;

  HWY_INLINE Point<T> get(std::int64_t i) const { return Point<T>::from_panel(first + i * step); }
  HWY_INLINE void put(std::int64_t i, Point<T> value) const {
    if (i > 0 && twiddles != nullptr) value = value * Point<T>::repeated(twiddles + 2 * (i - 1));
    value.to_panel(first + i * step);
  }
};

template <class P>
HWY_INLINE std::array<P, 4> four_points(const P& a, const P& b, const P& c, const P& d) {
  return {(a + c) + (b + d), (a - c).minus_i_times(b - d), (a + c) - (b + d),
          (a - c).plus_i_times(b - d)};
}

template <int kRadix, class T>
HWY_INLINE void even_butterfly(const Butterfly<T>& at) {
  if constexpr (kRadix == 2) {
    const Point<T> a = at.get(0);
    const Point<T> b = at.get(1);
    at.put(0, a + b);
    at.put(1, a - b);
  } else if constexpr (kRadix == 4) {
    const auto y = four_points(at.get(0), at.get(1), at.get(2), at.get(3));
    NDLOOM_FFT_UNROLL
    for (int i = 0; i < 4; ++i) at.put(i, y[i]);
  } else {
    constexpr T kHalfRoot = std::numbers::sqrt2_v<T> / 2;
    const auto even = four_points(at.get(0), at.get(2), at.get(4), at.get(6));
    const auto odd = four_points(at.get(1), at.get(3), at.get(5), at.get(7));
    const Point<T> eighth = odd[1].minus_i_times(odd[1]);
    const Point<T> three_eighths = odd[3].plus_i_times(odd[3]);
    at.put(0, even[0] + odd[0]);
    at.put(4, even[0] - odd[0]);
    at.put(1, even[1].plus_scaled(eighth, kHalfRoot));
    at.put(5, even[1].plus_scaled(eighth, -kHalfRoot));
    at.put(2, even[2].minus_i_times(odd[2]));
    at.put(6, even[2].plus_i_times(odd[2]));
    at.put(3, even[3].plus_scaled(three_eighths, -kHalfRoot));
    at.put(7, even[3].plus_scaled(three_eighths, kHalfRoot));
  }
}

/// Opposite points share their cosines and sines. `roots` starts at the first power.
template <int kMost, class T>
HWY_INLINE void odd_butterfly(const Butterfly<T>& at, std::int64_t radix, const T* roots) {
  std::array<Point<T>, kMost / 2> sums;
  std::array<Point<T>, kMost / 2> differences;
  const Point<T> first = at.get(0);
  Point<T> total = first;
  for (std::int64_t j = 0; j < radix / 2; ++j) {
    sums[j] = at.get(j + 1) + at.get(radix - 1 - j);
    differences[j] = at.get(j + 1) - at.get(radix - 1 - j);
    total = total + sums[j];
  }
  at.put(0, total);
  for (std::int64_t k = 1; k <= radix / 2; ++k) {
    Point<T> cosines = first;
    Point<T> sines{hn::Zero(hn::ScalableTag<T>()), hn::Zero(hn::ScalableTag<T>())};
    for (std::int64_t j = 0, power = 0; j < radix / 2; ++j) {
      power += power + k < radix ? k : k - radix;
      cosines = cosines.plus_scaled(sums[j], roots[2 * power - 2]);
      sines = sines.plus_scaled(differences[j], roots[2 * power - 1]);
    }
    at.put(k, cosines.plus_i_times(sines));
    at.put(radix - k, cosines.minus_i_times(sines));
  }
}

/// A `kRadix` of zero stands for any odd prime.
template <int kRadix, class T>
HWY_NOINLINE void run_pass(T* panel, std::int64_t length, const FftPass& pass) {
  const std::int64_t radix = kRadix > 0 ? kRadix : pass.radix;
  const std::int64_t span = pass.span;
  const T* twiddles = static_cast<const T*>(pass.twiddles);
  for (std::int64_t block = 0; block < length; block += radix * span) {
    for (std::int64_t j = 0; j < span; ++j) {
      const Butterfly<T> at{panel + (block + j) * 2 * kLanes<T>, span * 2 * kLanes<T>,
                            j > 0 ? twiddles + 2 * j * (radix - 1) : nullptr};
      if constexpr (kRadix > 0 && kRadix % 2 == 0) {
        even_butterfly<kRadix>(at);
      } else {
        odd_butterfly<(kRadix > 0 ? kRadix : kernel::Fft::kLargestRadix)>(at, radix, twiddles);
      }
    }
  }
}

/// Decimation in frequency, in place.
template <class T>
HWY_NOINLINE void run_passes(T* panel, std::int64_t length, std::span<const FftPass> passes) {
  for (; !passes.empty(); passes = passes.subspan(1)) {
    const FftPass& pass = passes.front();
    switch (pass.radix) {
      case 2: run_pass<2>(panel, length, pass); break;
      case 3: run_pass<3>(panel, length, pass); break;
      case 4: run_pass<4>(panel, length, pass); break;
      case 5: run_pass<5>(panel, length, pass); break;
      case 7: run_pass<7>(panel, length, pass); break;
      case 8: run_pass<8>(panel, length, pass); break;
      default: run_pass<0>(panel, length, pass);
    }
    if (length * std::int64_t{sizeof(Point<T>)} <= kCachedBytes) continue;
    for (std::int64_t block = 0; block < length; block += pass.span) {
      run_passes(panel + block * 2 * kLanes<T>, pass.span, passes.subspan(1));
    }
    return;
  }
}

template <class T>
using Square = std::array<hn::Vec<hn::ScalableTag<T>>, kLanes<T>>;

template <class T, std::int64_t kDone = 1>
HWY_INLINE Square<T> transposed(const Square<T>& rows) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kDone < kLanes<T>) {
    const hn::ScalableTag<T> tag;
    Square<T> dealt;
    NDLOOM_FFT_UNROLL
    for (std::int64_t i = 0; i < kLanes<T> / 2; ++i) {
      dealt[i] = hn::ConcatEven(tag, rows[2 * i + 1], rows[2 * i]);
      dealt[i + kLanes<T> / 2] = hn::ConcatOdd(tag, rows[2 * i + 1], rows[2 * i]);
    }
    return transposed<T, 2 * kDone>(dealt);
  }
#endif
  return rows;
}

/// Rows move in squares, the last of which may overlap the one before. Lanes that have no line of
/// their own repeat the last line.
template <class T>
HWY_NOINLINE void load_rows(T* panel, const FftPanel& call) {
  const hn::ScalableTag<T> tag;
  const T* from = reinterpret_cast<const T*>(call.from.data);
  const std::int64_t parts = 2 * std::ssize(call.places);
  const std::int64_t pitch = 2 * call.from.pitch;
  const std::int64_t last = call.lines - 1;
  const std::int64_t exchange = call.inverse ? 1 : 0;
  if (parts < kLanes<T>) {
    for (std::int64_t i = 0; i < parts * kLanes<T>; ++i) {
      panel[i] = from[std::min(i % kLanes<T>, last) * pitch + ((i / kLanes<T>)^exchange)];
    }
    return;
  }
  for (std::int64_t next = 0; next < parts; next += kLanes<T>) {
    const std::int64_t start = std::min(next, parts - kLanes<T>);
    Square<T> square;
    NDLOOM_FFT_UNROLL
    for (std::int64_t i = 0; i < kLanes<T>; ++i) {
      square[i] = hn::LoadU(tag, from + std::min(i, last) * pitch + start);
    }
    square = transposed<T>(square);
    NDLOOM_FFT_UNROLL
    for (std::int64_t i = 0; i < kLanes<T>; ++i) {
      hn::Store(square[i], tag, panel + ((start + i) ^ exchange) * kLanes<T>);
    }
  }
}

template <class T>
HWY_NOINLINE void store_rows(const T* panel, const FftPanel& call) {
  const hn::ScalableTag<T> tag;
  T* to = reinterpret_cast<T*>(call.to.data);
  const std::int32_t* places = call.places.data();
  const std::int64_t parts = 2 * std::ssize(call.places);
  const std::int64_t pitch = 2 * call.to.pitch;
  const std::int64_t lines = call.lines;
  const std::int64_t exchange = call.inverse ? 1 : 0;
  const auto scale = static_cast<T>(call.scale);
  if (parts < kLanes<T> || kLanes<T> == 1) {
    for (std::int64_t part = 0; part < parts; ++part) {
      const T* lanes = panel + (2 * places[part / 2] + ((part % 2) ^ exchange)) * kLanes<T>;
      for (std::int64_t i = 0; i < lines; ++i) to[i * pitch + part] = lanes[i] * scale;
    }
    return;
  }
  for (std::int64_t next = 0; next < parts; next += kLanes<T>) {
    const std::int64_t start = std::min(next, parts - kLanes<T>);
    Square<T> square;
    NDLOOM_FFT_UNROLL
    for (std::int64_t i = 0; i < kLanes<T>; ++i) {
      const std::int64_t part = 2 * std::int64_t{places[start / 2 + i / 2]} + ((i % 2) ^ exchange);
      square[i] = hn::Load(tag, panel + part * kLanes<T>) * hn::Set(tag, scale);
    }
    square = transposed<T>(square);
    NDLOOM_FFT_UNROLL
    for (std::int64_t i = 0; i < kLanes<T>; ++i) {
      if (i < lines) hn::StoreU(square[i], tag, to + i * pitch + start);
    }
  }
}

/// Copies the first `count` of a point's parts, and touches no memory beyond them.
template <class T>
HWY_INLINE void copy_parts(T* to, const T* from, std::int64_t count) {
  const hn::ScalableTag<T> tag;
  hn::SafeCopyN(std::min(count, kLanes<T>), tag, from, to);
  if (count > kLanes<T>) hn::SafeCopyN(count - kLanes<T>, tag, from + kLanes<T>, to + kLanes<T>);
}

template <class T>
HWY_NOINLINE void load_columns(T* panel, const FftPanel& call) {
  const hn::ScalableTag<T> tag;
  const T* from = reinterpret_cast<const T*>(call.from.data);
  const std::int64_t length = std::ssize(call.places);
  std::int64_t pitch = 2 * call.from.pitch;
  if (call.lines < kLanes<T>) {
    std::memset(panel, 0, length * sizeof(Point<T>));
    for (std::int64_t i = 0; i < length; ++i) {
      copy_parts(panel + 2 * i * kLanes<T>, from + i * pitch, 2 * call.lines);
    }
    from = panel;
    pitch = 2 * kLanes<T>;
  }
  const std::int64_t real = call.inverse ? kLanes<T> : 0;
  for (std::int64_t i = 0; i < length; ++i, panel += 2 * kLanes<T>) {
    const T* ahead = from + std::min(i + kPointsAhead, length - 1) * pitch;
    hwy::Prefetch(ahead);
    hwy::Prefetch(ahead + 2 * kLanes<T> - 1);
    const auto point = Point<T>::from_pairs(from + i * pitch);
    hn::Store(point.re, tag, panel + real);
    hn::Store(point.im, tag, panel + kLanes<T> - real);
  }
}

template <class T>
HWY_NOINLINE void store_columns(T* panel, const FftPanel& call) {
  const hn::ScalableTag<T> tag;
  T* to = reinterpret_cast<T*>(call.to.data);
  const std::span<const std::int32_t> places = call.places;
  const std::int64_t length = std::ssize(places);
  const std::int64_t pitch = 2 * call.to.pitch;
  const std::int64_t real = call.inverse ? kLanes<T> : 0;
  const std::int64_t lines = call.lines;
  const auto scale = hn::Set(tag, static_cast<T>(call.scale));
  for (std::int64_t i = 0; i < length; ++i) {
    const T* ahead = to + std::min(i + kPointsAhead, length - 1) * pitch;
    hwy::Prefetch(ahead);
    hwy::Prefetch(ahead + 2 * lines - 1);
    T* point = panel + places[i] * 2 * kLanes<T>;
    Point<T>{hn::Load(tag, point + real) * scale, hn::Load(tag, point + kLanes<T> - real) * scale}
        .to_pairs(lines < kLanes<T> ? point : to + i * pitch);
    if (lines < kLanes<T>) copy_parts(to + i * pitch, point, 2 * lines);
  }
}

template <class T>
void transform_panel(const FftPanel& call) {
  const std::int64_t length = std::ssize(call.places);
  T* panel = reinterpret_cast<T*>(scratch(ScratchUse::Tiles, length * sizeof(Point<T>)));
  call.from.are_columns ? load_columns(panel, call) : load_rows(panel, call);
  run_passes(panel, length, call.passes);
  if (const T* shared = static_cast<const T*>(call.shared_twiddles)) {
    const T* own = static_cast<const T*>(call.lane_twiddles);
    for (std::int64_t i = 0; i < length; ++i) {
      T* point = panel + 2 * i * kLanes<T>;
      const Point<T> twiddle =
          Point<T>::from_pairs(own + 2 * i * kLanes<T>) * Point<T>::repeated(shared + 2 * i);
      (Point<T>::from_panel(point) * twiddle).to_panel(point);
    }
  }
  call.to.are_columns ? store_columns(panel, call) : store_rows(panel, call);
}

/// Does as many whole vectors as fit, and returns where they end.
template <class Tag>
HWY_INLINE std::int64_t untangle_vectors(const FftUntangling line, std::int64_t k,
                                         std::int64_t end) {
  using T = hn::TFromD<Tag>;
  constexpr std::int64_t kCount = hn::MaxLanes(Tag());
  T* to = static_cast<T*>(line.to);
  const T* from = static_cast<const T*>(line.from);
  for (; k + kCount <= end; k += kCount) {
    const std::int64_t mirror = line.half - k - (kCount - 1);
    const auto low = Points<Tag>::from_pairs(from + 2 * k);
    const auto high = Points<Tag>::from_pairs(from + 2 * mirror).reversed_conjugate();
    const auto odd =
        (low - high) * Points<Tag>::from_pairs(static_cast<const T*>(line.twiddles) + 2 * k);
    (low + high + odd).to_pairs(to + 2 * k);
    (low + high - odd).reversed_conjugate().to_pairs(to + 2 * mirror);
  }
  return k;
}

template <class T>
void untangle(const FftUntangling& line, std::int64_t begin, std::int64_t end) {
  if (begin == 0) {
    T* to = static_cast<T*>(line.to);
    const T* from = static_cast<const T*>(line.from);
    const T other = from[line.inverse ? 2 * line.half : 1];
    const T sum = from[0] + other;
    const T difference = from[0] - other;
    to[0] = line.inverse ? sum : 2 * sum;
    to[1] = line.inverse ? difference : 0;
    if (!line.inverse) {
      to[2 * line.half] = 2 * difference;
      to[2 * line.half + 1] = 0;
    }
    ++begin;
  }
  begin = untangle_vectors<hn::ScalableTag<T>>(line, begin, end);
  begin = untangle_vectors<hn::CappedTag<T, 4>>(line, begin, end);
  untangle_vectors<hn::CappedTag<T, 1>>(line, begin, end);
}

template <class Tag>
HWY_INLINE void multiply_points(void* to, const void* from, const void* factors, std::int64_t k) {
  using T = hn::TFromD<Tag>;
  (Points<Tag>::from_pairs(static_cast<const T*>(from) + 2 * k) *
   Points<Tag>::from_pairs(static_cast<const T*>(factors) + 2 * k))
      .to_pairs(static_cast<T*>(to) + 2 * k);
}

template <class T>
void multiply(void* to, const void* from, const void* factors, std::int64_t count) {
  std::int64_t k = 0;
  for (; k + kLanes<T> <= count; k += kLanes<T>) {
    multiply_points<hn::ScalableTag<T>>(to, from, factors, k);
  }
  for (; k < count; ++k) multiply_points<hn::CappedTag<T, 1>>(to, from, factors, k);
}

template <class T>
constexpr FftLoops kLoops{kLanes<T>, transform_panel<T>, untangle<T>, multiply<T>};
constexpr FftKernels kFftKernels{kLoops<float>, kLoops<double>};

}  // namespace

void add_fft_loops(Kernels& table) { table.fft = &kFftKernels; }

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_fft_loops);
void add_fft_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_fft_loops)(table); }
}  // namespace ndloom::cpu
#endif
