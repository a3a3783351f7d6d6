#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kernel/primitive.h"

// The inputs are float32 or float64, have no gaps, and lie in memory as rows of `length`.
namespace ndloom::kernel {

/// Writes each row's shares, or their logarithms. A second output, if any, gets the shares.
struct Softmax {
  static constexpr std::string_view kName = "softmax";

  std::int64_t length;
  bool logarithms;

  static std::int64_t work(const Operands& operands) { return 6 * operands.input().size; }
  Summary summary(const Operands& operands) const {
    return summarise_whole(logarithms ? "log_softmax" : "softmax", operands,
                           {operands.input().size / length, length});
  }
};

/// Reads the shares and the gradient of `Softmax`'s result, and writes that of its input.
struct SoftmaxGradient {
  static constexpr std::string_view kName = "softmax_gradient";

  std::int64_t length;
  bool logarithms;

  static std::int64_t work(const Operands& operands) { return 3 * operands.input().size; }
  Summary summary(const Operands& operands) const {
    return summarise_whole(logarithms ? "log_softmax_gradient" : "softmax_gradient", operands,
                           {operands.input().size / length, length});
  }
};

/// Reads logits and an int64 class for each row, and writes minus the logarithm of that class's
/// share. A second output, if any, gets its slope for each logit. A row whose class is `ignored`,
/// or is out of range, gives zeros.
struct CrossEntropy {
  static constexpr std::string_view kName = "cross_entropy";

  std::int64_t length;
  std::int64_t ignored;

  static std::int64_t work(const Operands& operands) { return 6 * operands.input().size; }
  Summary summary(const Operands& operands) const {
    return summarise_whole("cross_entropy", operands, {operands.output().size, length});
  }
};

}  // namespace ndloom::kernel
