#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/primitive.h"

// The images of these primitives have the axes (batch, channel, space...). All of a call's are free
// of gaps, and either row-major or with the channels fastest.
namespace ndloom::kernel {

/// The elements of one axis that each result reads: `count` of them from `first`, `step` apart.
struct AxisWindows {
  struct Span {
    std::int64_t first;
    std::int64_t count;
  };
  std::vector<Span> spans;
  std::int64_t step = 1;

  std::int64_t widest() const;
};

/// The greatest of each window of float images with at most three axes of space, and under 2^31
/// elements in a channel. A second output, of int32 or int64, gets their positions.
struct MaxPool {
  static constexpr std::string_view kName = "max_pool";

  std::shared_ptr<const std::vector<AxisWindows>> axes;
  bool channels_last;

  std::int64_t work(const Operands& operands) const;
  static Summary summary(const Operands& operands) {
    return summarise_whole("max_pool", operands, operands.output().shape);
  }
};

/// Adds each element of the first input, of float32 or float64, to images of zeros at the position
/// that the second has for it. One that is out of range is left out.
struct MaxPoolGradient {
  static constexpr std::string_view kName = "max_pool_gradient";

  bool channels_last;

  static std::int64_t work(const Operands& operands) {
    return operands.output().size + 8 * operands.input().size;
  }
  static Summary summary(const Operands& operands) {
    return summarise_whole("max_pool_gradient", operands, operands.output().shape);
  }
};

}  // namespace ndloom::kernel
