#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/primitive.h"

namespace ndloom::kernel {

/// Each sample's connectionist temporal classification loss, or the gradient of that.
///
/// The scores are log-probabilities of shape `(steps, batch, classes)`, in float32 or float64 and
/// with any strides. The other operands are row-major. `Labels`, `(batch, longest)`, and `Lengths`,
/// `(batch, 2)` with a sample's steps and then its labels, are checked int64. With `Seeds`, the
/// gradient of each loss, the output is the scores' gradient.
struct Ctc {
  static constexpr std::string_view kName = "ctc";
  enum Input : std::uint8_t { Scores, Labels, Lengths, Seeds };

  std::int64_t blank;

  static bool is_backward(const Operands& operands) { return operands.inputs.size() > Seeds; }
  static std::int64_t work(const Operands& operands) {
    const Shape& labels = operands.input(Labels).shape;
    const std::int64_t cells = operands.input(Scores).shape[0] * labels[0] * (2 * labels[1] + 1);
    return cells * (is_backward(operands) ? 50 : 20) + operands.output().size;
  }
  static Summary summary(const Operands& operands) {
    return summarise_whole(is_backward(operands) ? "ctc_gradient" : "ctc_loss", operands,
                           operands.input(Scores).shape);
  }
};

}  // namespace ndloom::kernel
