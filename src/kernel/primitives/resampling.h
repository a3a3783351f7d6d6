#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/primitive.h"

namespace ndloom::kernel {

/// A banded matrix that acts along one axis. Neither end of its bands ever moves back.
struct AxisWeights {
  /// Result `i` is the sum, for `j` below `count`, of element `first + j` times the weight at
  /// `start + j * weight_step`.
  struct Band {
    std::int64_t first;
    std::int64_t count;
    std::int64_t start;
  };
  /// Of the axis that it reads.
  std::int64_t length = 0;
  std::vector<Band> bands = {};
  std::vector<double> weights = {};
  /// Zero for averages, which have one weight for each band however wide it is.
  std::int64_t weight_step = 1;

  std::int64_t widest() const;
  bool is_identity() const;
  AxisWeights transposed() const;
};

/// Applies a matrix along each axis of space, unless it is null; one at least is not. The images
/// are laid out as those of `MaxPool`, and are floats or uint8, which is rounded half up and
/// clamped.
struct Resample {
  static constexpr std::string_view kName = "resample";

  std::vector<std::shared_ptr<const AxisWeights>> axes;
  bool channels_last;

  std::int64_t work(const Operands& operands) const;
  static Summary summary(const Operands& operands) {
    return summarise_whole("resample", operands, operands.output().shape);
  }
};

/// The weight of a cubic convolution at a distance of at most one, and from one to two. They take
/// numbers or tensors.
template <class T, class Number>
T near_cubic_weight(const T& x, Number a) {
  return ((a + 2) * x - (a + 3)) * x * x + 1;
}
template <class T, class Number>
T far_cubic_weight(const T& x, Number a) {
  return (((x - 5) * x + 8) * x - 4) * a;
}
/// Their derivatives.
template <class T, class Number>
T near_cubic_slope(const T& x, Number a) {
  return (3 * (a + 2) * x - 2 * (a + 3)) * x;
}
template <class T, class Number>
T far_cubic_slope(const T& x, Number a) {
  return ((3 * x - 10) * x + 8) * a;
}
/// The `a` of all but antialiased filters.
inline constexpr double kCubicSharpness = -0.75;

/// Reads images at the points of a grid, or finds one of that operation's gradients. Its arrays are
/// row-major, and all float32 or all float64. A channel has under 2^31 pixels.
struct GridSample {
  static constexpr std::string_view kName = "grid_sample";

  /// The inputs are the images and the grid; the result's gradient and the grid; and the images,
  /// the grid and the result's gradient.
  enum class Output : std::uint8_t { Samples, ImageGradient, GridGradient };
  enum class Outside : std::uint8_t { Zeros, Border, Reflection };

  /// Pixels that a point reads along each axis: one, two or four.
  int taps;
  Outside outside;
  bool align_corners;
  Output output = Output::Samples;

  std::int64_t work(const Operands& operands) const;
  static Summary summary(const Operands& operands) {
    return summarise_whole("grid_sample", operands, operands.output().shape);
  }
};

}  // namespace ndloom::kernel
