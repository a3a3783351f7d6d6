#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/primitive.h"

namespace ndloom::kernel {

/// Any norm, in terms of memory. The input has no gaps, and is `samples` matrices of `rows` by
/// `width`. In each, the columns form groups of `span`, which have their own moments, and channels
/// of `repeat`, which have their own weight and bias. Each length divides the one before it.
struct NormLayout {
  std::int64_t samples;
  std::int64_t rows;
  std::int64_t width;
  std::int64_t span;
  std::int64_t repeat;
  /// Without it, the mean is taken to be zero.
  bool centres = true;
  /// These are vectors with no gaps, and the last of the inputs.
  bool has_weight = false;
  bool has_bias = false;

  std::int64_t groups() const { return width / span; }
  std::int64_t channels() const { return width / repeat; }
  std::int64_t group_size() const { return rows * span; }
};

/// Reads float32 or float64, and writes its norm in the same order. A second output, if any, gets
/// `kFrameSize` numbers for each group, from which the gradient standardizes it again. A third, in
/// float64, gets every group's mean, and then every group's sum of squared deviations.
struct Norm : NormLayout {
  static constexpr std::string_view kName = "norm";
  static constexpr bool kFinishesTiles = true;
  static constexpr std::int64_t kFrameSize = 4;

  double eps = 0;
  /// Makes the third output a copy of the input instead. `rows` must be one.
  bool copies_input = false;

  static std::int64_t work(const Operands& operands) { return 4 * operands.input().size; }
  Summary summary(const Operands& operands) const {
    return summarise_whole("standardize", operands, {samples * groups(), group_size()});
  }
};

/// Reads `Norm`'s input, its frames, and its result's gradient in the input's order, but no bias.
/// Writes the gradients of the input and, if it has either, of the weight and the bias.
struct NormGradient : NormLayout {
  static constexpr std::string_view kName = "norm_gradient";

  static std::int64_t work(const Operands& operands) { return 6 * operands.input().size; }
  Summary summary(const Operands& operands) const {
    return summarise_whole("standardize_gradient", operands, {samples * groups(), group_size()});
  }
};

}  // namespace ndloom::kernel
