#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/kernels.h"

// The loops of convolutions, most of which keep channels in the lanes. Offsets and pitches are in
// elements.
namespace ndloom::cpu {

/// `c[r][n] = sum over k of a[rows[r] + depth[k]] * b[k][n]`, added up in the order of `k`.
struct GatheredProduct {
  const void* a;
  std::span<const std::int64_t> rows;
  std::span<const std::int64_t> depth;
  /// Its rows are adjacent.
  const void* b;
  /// Whole vectors, and at most a panel.
  std::int64_t width;
  void* c;
  std::int64_t c_row;
  /// Adds the sums to `c`.
  bool accumulate = false;
  /// Memory to fetch meanwhile.
  std::span<const std::byte> ahead = {};
};

/// Makes a square of `side` by `side` outputs of a 3 by 3 filter from `side + 2` squared products.
/// Each loop runs on `width` channels, in whole vectors, and a square's points are `point` apart.
struct WinogradLoops {
  std::int64_t side;
  /// The nine `taps` are offsets from `from`.
  void (*weights)(void* to, std::int64_t point, const void* from, const std::int64_t* taps,
                  std::int64_t width);
  void (*inputs)(void* to, std::int64_t point, const void* from, std::int64_t row,
                 std::int64_t column, std::int64_t width);
  void (*outputs)(void* to, std::int64_t row, std::int64_t column, const void* from,
                  std::int64_t point, std::int64_t width);
};

/// With `inputs` of the larger square, these make a 3 by 3 filter's gradient from products that are
/// added up over squares: `results` transforms the result's gradient, and `taps` those sums.
struct WinogradGradientLoops {
  void (*results)(void* to, std::int64_t point, const void* from, std::int64_t row,
                  std::int64_t column, std::int64_t width);
  void (*taps)(void* to, std::int64_t row, std::int64_t column, const void* from,
               std::int64_t point, std::int64_t width);
};

/// The least rows of a band, and the most taps across a filter, for `PlaneLoops`.
inline constexpr std::int64_t kFilterRows = 7;
inline constexpr std::int64_t kWidestFilter = 9;

/// Adjacent rows of a plane's results, and what they read, with one more element in each row.
struct PaddedBand {
  const float* source;
  std::int64_t pitch;
  std::int64_t taps_across;
  float* result;
  std::int64_t rows;
  std::int64_t columns;
};

/// For a filter with `taps` rows, and at least `lanes` columns of results.
struct PlaneLoops {
  std::int64_t lanes;
  std::int64_t taps;
  std::int64_t stride;
  void (*filter)(PaddedBand band, const float* taps);
  /// Adds to each tap's total its products with the results.
  void (*correlate)(PaddedBand band, double* totals);
};

struct ConvolutionLoops {
  std::int64_t lanes;
  /// The most channels that one product makes.
  std::int64_t panel;
  void (*multiply)(const GatheredProduct& product);
  /// Column `n` reads `a` that much further on.
  void (*multiply_lanewise)(const GatheredProduct& product);
  /// Quick on short rows too.
  Copy copy;
};

struct ConvolutionKernels {
  ConvolutionLoops float32;
  ConvolutionLoops float64;
  /// For float32, the larger square first.
  std::array<WinogradLoops, 2> winograd;
  WinogradGradientLoops winograd_gradient;
  std::span<const PlaneLoops> planes;
};

inline const ConvolutionLoops& convolution_loops(DType dtype) {
  return dtype == DType::Float64 ? kernels().convolution->float64 : kernels().convolution->float32;
}

}  // namespace ndloom::cpu
