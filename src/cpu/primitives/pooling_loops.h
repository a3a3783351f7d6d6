#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "cpu/kernels.h"
#include "kernel/primitives/pooling.h"
#include "kernel/primitives/resampling.h"

// The loops of pooling and resampling. Their vectors run along a pixel's adjacent values, so a
// result does not depend on how many of those there are.
namespace ndloom::cpu {

/// As wide as `T`, so that one mask selects both.
template <class T>
using PixelIndex = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

/// One row of maxima. The pixel at position `origin` comes first in `pixels`.
template <class T>
struct MaximaRow {
  const T* pixels;
  std::int64_t origin;
  /// Values in a pixel.
  std::int64_t width;
  /// The first position of each row that the windows cross.
  std::span<const std::int64_t> lines;
  std::span<const kernel::AxisWindows::Span> spans;
  std::int64_t step;
  T* values;
  /// Null if they are not wanted.
  PixelIndex<T>* indices;
};

/// Bands of a matrix, applied to a line of pixels that starts at position `origin`.
template <class T>
struct BandSums {
  std::span<const kernel::AxisWeights::Band> bands;
  const T* weights;
  std::int64_t weight_step;
  std::int64_t origin;
  std::int64_t width;
};

/// Points of a grid that are handled together.
inline constexpr std::int64_t kGridBlock = 128;

/// The pixels that a block of points reads. Each array has the axes (tap, point).
template <class T>
struct GridTapTables {
  /// Negative outside the image.
  std::int32_t* places;
  T* weights;
  /// The weights' derivatives by each coordinate in turn, or null.
  T* slopes;
};

template <class T>
struct PoolingLoops {
  void (*maxima)(const MaximaRow<T>& row);
  void (*sums)(T* to, const T* from, const BandSums<T>& sums);
  /// The sum of each of `lines` lines of 16 or more adjacent values, times `weight`.
  void (*totals)(T* to, const T* from, std::int64_t lines, std::int64_t length, double weight);
  /// `to[row * to_pitch + column] = from[column * from_pitch + row]`. It moves bits unchanged.
  void (*transpose)(T* to, std::int64_t to_pitch, const T* from, std::int64_t from_pitch,
                    std::int64_t rows, std::int64_t columns);
  /// The same, from bytes.
  void (*transpose_bytes)(T* to, std::int64_t to_pitch, const std::uint8_t* from,
                          std::int64_t from_pitch, std::int64_t rows, std::int64_t columns);
  void (*grid_taps)(const GridTapTables<T>& taps, const T* points, std::int64_t count,
                    std::span<const std::int64_t> lengths, const kernel::GridSample& how);
};

struct PoolingKernels : PoolingLoops<float>, PoolingLoops<double> {};

template <class T>
const PoolingLoops<T>& pooling_loops() {
  return *kernels().pooling;
}

}  // namespace ndloom::cpu
