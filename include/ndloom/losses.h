#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ndloom/tensor.h"

/// Losses. `reduction` is `mean`, `sum`, or `none` for each position's own loss. Predictions and
/// targets broadcast together, and weights broadcast to them. Half types compute in float32.
namespace ndloom {

/// `d * d / (2 * beta)` where the distance `d` is below `beta`, else `d - beta / 2`.
Tensor smooth_l1(const Tensor& x, const Operand& target, double beta = 1,
                 std::string_view reduction = "mean");
/// Throws unless both lie from zero to one. So that a certain prediction gives finite numbers,
/// logarithms stop at -100, and the gradient's divisor `p * (1 - p)` at 1e-12.
Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target,
                            const std::optional<Tensor>& weight = {},
                            std::string_view reduction = "mean");
/// The same for `sigmoid(logits)`, with no such limits. `positive_weight` multiplies the term in
/// which the target is true.
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const std::optional<Tensor>& weight = {},
                                        const std::optional<Tensor>& positive_weight = {},
                                        std::string_view reduction = "mean");

struct ClassLossOptions {
  /// The axis that holds the classes.
  std::int64_t axis = -1;
  /// One for each class. A mean over integer targets divides by the sum of theirs.
  std::optional<Tensor> weight = std::nullopt;
  /// Integer targets with this value count for nothing.
  std::optional<std::int64_t> ignore_index = std::nullopt;
  /// This share of each target is spread evenly over all classes.
  double label_smoothing = 0;
  std::string_view reduction = "mean";
};
/// Minus the log-probability of each target. An integer `target` names classes and lacks their
/// axis; a float one has the input's shape and holds each class's probability.
Tensor nll_loss(const Tensor& log_probabilities, const Tensor& target,
                const ClassLossOptions& options = {});
/// `nll_loss` of `log_softmax(logits)`.
Tensor cross_entropy(const Tensor& logits, const Tensor& target,
                     const ClassLossOptions& options = {});

}  // namespace ndloom
