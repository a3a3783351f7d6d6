// The register tiles, copies and Winograd transforms that convolutions are made of.

#include <algorithm>
#include <array>
#include <utility>

#include "core/element.h"
#include "core/geometry.h"
#include "cpu/primitives/convolution_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/convolution.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/depthwise-inl.h"

#ifndef NDLOOM_CONV_UNROLL
#define NDLOOM_CONV_UNROLL _Pragma("GCC unroll 6")
#endif

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(hn::ScalableTag<T>()));
constexpr std::int64_t kRows = 6;
/// With `kRows`, as many accumulators as the registers hold.
constexpr std::int64_t kVectors =
    (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) || HWY_ARCH_ARM_A64 ? 4 : 2;
constexpr std::int64_t kCacheLine = 64;

template <std::int64_t... I>
using Indices = std::integer_sequence<std::int64_t, I...>;
template <std::int64_t kCount>
using IndicesBelow = std::make_integer_sequence<std::int64_t, kCount>;

/// Strips of one height, from the row `first` to `end`.
struct Strips {
  std::int64_t first;
  std::int64_t end;
  /// What to fetch, and how far that advances with each step of the depth.
  const std::byte* ahead;
  std::int64_t ahead_step;
};

/// The accumulators are a parameter pack, so that they stay in registers.
template <class T, bool kLanewise, std::int64_t kWidth, std::int64_t... I, class... Sums>
HWY_INLINE void multiply_strip(const GatheredProduct& product, std::int64_t row,
                               std::int64_t column, Strips& strips, Indices<I...> /*indices*/,
                               Sums... sums) {
  const hn::ScalableTag<T> tag;
  const std::array a{static_cast<const T*>(product.a) + column + product.rows[row + I / kWidth]...};
  const T* b = static_cast<const T*>(product.b) + column;
  for (const std::int64_t k : product.depth) {
    if constexpr (kLanewise) {
      ((sums = hn::MulAdd(hn::LoadU(tag, a[I] + k), hn::LoadU(tag, b), sums)), ...);
      b += product.width;
    } else {
      __builtin_prefetch(strips.ahead, 0, 2);
      strips.ahead += strips.ahead_step;
      ((sums = hn::MulAdd(hn::Set(tag, a[I / kWidth * kWidth][k]),
                          hn::LoadU(tag, b + I % kWidth * kLanes<T>), sums)),
       ...);
      b += kWidth * kLanes<T>;
    }
  }
  const std::int64_t c_row = product.c_row;
  T* c = static_cast<T*>(product.c) + row * c_row + column;
  if (product.accumulate) {
    ((sums = hn::Add(sums, hn::LoadU(tag, c + I / kWidth * c_row + I % kWidth * kLanes<T>))), ...);
  }
  (hn::StoreU(sums, tag, c + I / kWidth * c_row + I % kWidth * kLanes<T>), ...);
}

template <class T, bool kLanewise, std::int64_t kWidth, std::int64_t... I>
HWY_INLINE void multiply_from_zero(const GatheredProduct& product, Strips strips,
                                   Indices<I...> indices) {
  constexpr std::int64_t kHeight = sizeof...(I) / kWidth;
  for (std::int64_t column = 0; column < (kLanewise ? product.width : 1); column += kLanes<T>) {
    for (std::int64_t row = strips.first; row < strips.end; row += kHeight) {
      multiply_strip<T, kLanewise, kWidth>(
          product, row, column, strips, indices,
          (static_cast<void>(I), hn::Zero(hn::ScalableTag<T>()))...);
    }
  }
}

template <class T, bool kLanewise, std::int64_t kHeight, std::int64_t kWidth>
HWY_NOINLINE void multiply_strips(const GatheredProduct& product, const Strips& strips) {
  multiply_from_zero<T, kLanewise, kWidth>(product, strips, IndicesBelow<kHeight * kWidth>());
}

template <class T, bool kLanewise, std::int64_t... I>
constexpr auto strip_routines(Indices<I...> /*indices*/) {
  return std::array{&multiply_strips<T, kLanewise, I % kRows + 1, I / kRows + 1>...};
}

/// Cuts the rows into strips whose heights differ by one at most.
template <class T, bool kLanewise>
void multiply(const GatheredProduct& product) {
  static constexpr auto kRoutines =
      strip_routines<T, kLanewise>(IndicesBelow<(kLanewise ? 1 : kVectors) * kRows>());
  const auto* routines = &kRoutines[kLanewise ? 0 : (product.width / kLanes<T> - 1) * kRows];
  const std::int64_t rows = std::ssize(product.rows);
  const std::int64_t strips = ceil_div(rows, kRows);
  const std::int64_t height = ceil_div(rows, strips);
  const std::int64_t tall = rows - strips * (height - 1);
  const std::int64_t depth = std::ssize(product.depth);
  const std::int64_t step =
      std::min(kCacheLine, ceil_div(std::ssize(product.ahead), strips * depth));
  const std::byte* ahead =
      step > 0 ? product.ahead.data() : static_cast<const std::byte*>(product.b);
  routines[height - 1](product, {0, tall * height, ahead, step});
  if (tall == strips) return;
  routines[height - 2](product, {tall * height, rows, ahead + tall * depth * step, step});
}

/// For rows of at least a vector.
template <class T>
void copy_rows(T* to, const T* from, const CopyShape shape) {
  const hn::ScalableTag<T> tag;
  const std::int64_t last = shape.columns - kLanes<T>;
  for (std::int64_t row = 0; row < shape.rows; ++row, to += shape.to_row, from += shape.from_row) {
    for (std::int64_t i = 0; i < shape.columns; i += kLanes<T>) {
      hn::StoreU(hn::LoadU(tag, from + std::min(i, last)), tag, to + std::min(i, last));
    }
  }
}

template <class T>
void copy(void* destination, const void* source, const CopyShape& given) {
  const bool turns = given.columns == 1 ||
                     (given.to_column != 1 && given.rows > 1 && given.to_row < given.to_column);
  const CopyShape shape = turns ? CopyShape{given.columns, given.rows,        given.to_column,
                                            given.to_row,  given.from_column, given.from_row}
                                : given;
  T* to = static_cast<T*>(destination);
  const T* from = static_cast<const T*>(source);
  if (shape.to_column == 1 && shape.from_column == 1 && shape.columns >= kLanes<T>) {
    return copy_rows(to, from, shape);
  }
  kernels().copy[dtype_of<T>()](to, from, shape);
}

using Floats = hn::ScalableTag<float>;
template <std::size_t kCount>
using Line = std::array<hn::Vec<Floats>, kCount>;

HWY_INLINE hn::Vec<Floats> times(float factor, hn::Vec<Floats> x) {
  return hn::Mul(hn::Set(Floats(), factor), x);
}
HWY_INLINE hn::Vec<Floats> plus(hn::Vec<Floats> sum, float factor, hn::Vec<Floats> x) {
  return hn::MulAdd(hn::Set(Floats(), factor), x, sum);
}

/// Evaluates at 0, 1, -1 and infinity.
struct TwoOutputs {
  static constexpr std::size_t kSide = 2;

  static HWY_INLINE Line<4> of(const Line<3>& g) {
    const auto even = hn::Add(g[0], g[2]);
    return {g[0], times(0.5F, hn::Add(even, g[1])), times(0.5F, hn::Sub(even, g[1])), g[2]};
  }
  static HWY_INLINE Line<4> of(const Line<4>& d) {
    return {hn::Sub(d[0], d[2]), hn::Add(d[2], d[1]), hn::Sub(d[2], d[1]), hn::Sub(d[3], d[1])};
  }
  static HWY_INLINE Line<2> back(const Line<4>& m) {
    return {hn::Add(hn::Add(m[1], m[2]), m[0]), hn::Add(hn::Sub(m[1], m[2]), m[3])};
  }
};

/// Evaluates at 0, a, -a, b, -b and infinity. These lose about half as much as the usual 1 and 2.
struct FourOutputs {
  static constexpr std::size_t kSide = 4;
  static constexpr float kA = 0.625F;
  static constexpr float kB = 1.5F;
  static constexpr float kAA = kA * kA;
  static constexpr float kBB = kB * kB;
  static constexpr float kScaleA = 1 / (2 * kAA * (kAA - kBB));
  static constexpr float kScaleB = 1 / (2 * kBB * (kBB - kAA));

  static HWY_INLINE Line<6> of(const Line<3>& g) {
    const auto even_a = plus(g[0], kAA, g[2]);
    const auto even_b = plus(g[0], kBB, g[2]);
    return {times(1 / (kAA * kBB), g[0]),
            times(kScaleA, plus(even_a, kA, g[1])),
            times(kScaleA, plus(even_a, -kA, g[1])),
            times(kScaleB, plus(even_b, kB, g[1])),
            times(kScaleB, plus(even_b, -kB, g[1])),
            g[2]};
  }
  static HWY_INLINE Line<6> of(const Line<6>& d) {
    const auto even_a = plus(d[4], -kBB, d[2]);
    const auto odd_a = plus(d[3], -kBB, d[1]);
    const auto even_b = plus(d[4], -kAA, d[2]);
    const auto odd_b = plus(d[3], -kAA, d[1]);
    return {plus(plus(d[4], -kAA - kBB, d[2]), kAA * kBB, d[0]),
            plus(even_a, kA, odd_a),
            plus(even_a, -kA, odd_a),
            plus(even_b, kB, odd_b),
            plus(even_b, -kB, odd_b),
            plus(plus(d[5], -kAA - kBB, d[3]), kAA * kBB, d[1])};
  }
  static HWY_INLINE Line<4> back(const Line<6>& m) {
    const auto even_a = hn::Add(m[1], m[2]);
    const auto odd_a = hn::Sub(m[1], m[2]);
    const auto even_b = hn::Add(m[3], m[4]);
    const auto odd_b = hn::Sub(m[3], m[4]);
    return {hn::Add(hn::Add(even_a, even_b), m[0]), plus(times(kA, odd_a), kB, odd_b),
            plus(times(kAA, even_a), kBB, even_b),
            plus(plus(m[5], kAA * kA, odd_a), kBB * kB, odd_b)};
  }
};

/// The transposes of `FourOutputs::back`, and of its transform of the weights.
struct FourOutputsGradient : FourOutputs {
  static HWY_INLINE Line<6> of(const Line<4>& g) {
    const auto even_a = plus(g[0], kAA, g[2]);
    const auto odd_a = plus(g[1], kAA, g[3]);
    const auto even_b = plus(g[0], kBB, g[2]);
    const auto odd_b = plus(g[1], kBB, g[3]);
    return {g[0],
            plus(even_a, kA, odd_a),
            plus(even_a, -kA, odd_a),
            plus(even_b, kB, odd_b),
            plus(even_b, -kB, odd_b),
            g[3]};
  }
  static HWY_INLINE Line<3> back(const Line<6>& m) {
    const auto even_a = times(kScaleA, hn::Add(m[1], m[2]));
    const auto even_b = times(kScaleB, hn::Add(m[3], m[4]));
    return {plus(hn::Add(even_a, even_b), 1 / (kAA * kBB), m[0]),
            plus(times(kScaleA * kA, hn::Sub(m[1], m[2])), kScaleB * kB, hn::Sub(m[3], m[4])),
            plus(plus(m[5], kAA, even_a), kBB, even_b)};
  }
};

/// Transforms a square of `kFrom` a side along both axes. `place` gives each element's offset.
template <class Rule, std::size_t kFrom, std::size_t kTo, class Place>
HWY_INLINE void transform(void* destination, std::int64_t row, std::int64_t column,
                          const void* source, const Place& place, std::int64_t width) {
  for (std::int64_t lane = 0; lane < width; lane += kLanes<float>) {
    const float* from = static_cast<const float*>(source) + lane;
    float* to = static_cast<float*>(destination) + lane;
    std::array<Line<kFrom>, kTo> columns;
    Line<kTo> made;
    NDLOOM_CONV_UNROLL
    for (std::size_t y = 0; y < kFrom; ++y) {
      Line<kFrom> line;
      NDLOOM_CONV_UNROLL
      for (std::size_t x = 0; x < kFrom; ++x) line[x] = hn::LoadU(Floats(), from + place(y, x));
      if constexpr (kTo < kFrom) {
        made = Rule::back(line);
      } else {
        made = Rule::of(line);
      }
      NDLOOM_CONV_UNROLL
      for (std::size_t x = 0; x < kTo; ++x) columns[x][y] = made[x];
    }
    NDLOOM_CONV_UNROLL
    for (std::size_t x = 0; x < kTo; ++x) {
      if constexpr (kTo < kFrom) {
        made = Rule::back(columns[x]);
      } else {
        made = Rule::of(columns[x]);
      }
      NDLOOM_CONV_UNROLL
      for (std::size_t y = 0; y < kTo; ++y)
        hn::StoreU(made[y], Floats(), to + y * row + x * column);
    }
  }
}

template <class Rule>
struct Winograd {
  static constexpr std::size_t kSpan = Rule::kSide + 2;

  static void weights(void* to, std::int64_t point, const void* from, const std::int64_t* taps,
                      std::int64_t width) {
    const auto place = [=](std::int64_t y, std::int64_t x) { return taps[3 * y + x]; };
    transform<Rule, 3, kSpan>(to, kSpan * point, point, from, place, width);
  }
  template <std::size_t kFrom>
  static void spread(void* to, std::int64_t point, const void* from, std::int64_t row,
                     std::int64_t column, std::int64_t width) {
    const auto place = [=](std::int64_t y, std::int64_t x) { return y * row + x * column; };
    transform<Rule, kFrom, kSpan>(to, kSpan * point, point, from, place, width);
  }
  template <std::size_t kTo>
  static void gather(void* to, std::int64_t row, std::int64_t column, const void* from,
                     std::int64_t point, std::int64_t width) {
    const auto place = [=](std::int64_t y, std::int64_t x) { return (y * kSpan + x) * point; };
    transform<Rule, kSpan, kTo>(to, row, column, from, place, width);
  }
};

template <class Rule, class Own = Winograd<Rule>>
constexpr WinogradLoops kWinograd{Rule::kSide, Own::weights, Own::template spread<Own::kSpan>,
                                  Own::template gather<Rule::kSide>};

template <class T>
constexpr ConvolutionLoops kLoops{kLanes<T>, (kVectors * kLanes<T>), multiply<T, false>,
                                  multiply<T, true>, copy<T>};
constexpr ConvolutionKernels kConvolutionKernels{
    kLoops<float>,
    kLoops<double>,
    {kWinograd<FourOutputs>, kWinograd<TwoOutputs>},
    {Winograd<FourOutputsGradient>::spread<4>, Winograd<FourOutputsGradient>::gather<3>},
    kPlaneLoops};

}  // namespace

void add_convolution_loops(Kernels& table) { table.convolution = &kConvolutionKernels; }

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_convolution_loops);
void add_convolution_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_convolution_loops)(table); }
}  // namespace ndloom::cpu
#endif
