#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ndloom/tensor.h"

/// Losses. `reduction` is `mean`, `sum`, or `none` for each position's own loss. Predictions and
/// targets broadcast together, and weights broadcast to them. Half types compute in float32.
namespace ndloom {

/// The squared differences, and the absolute ones. With `weight`, a mean divides by its sum.
Tensor mse_loss(const Tensor& x, const Operand& target, const std::optional<Tensor>& weight = {},
                std::string_view reduction = "mean");
Tensor l1_loss(const Tensor& x, const Operand& target, const std::optional<Tensor>& weight = {},
               std::string_view reduction = "mean");
/// `d * d / 2` where the distance `d` is at most `delta`, and a straight line from there.
Tensor huber_loss(const Tensor& x, const Operand& target, double delta = 1,
                  const std::optional<Tensor>& weight = {}, std::string_view reduction = "mean");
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
/// The mean of that over the last axis, which holds the classes.
Tensor multilabel_soft_margin_loss(const Tensor& logits, const Tensor& target,
                                   const std::optional<Tensor>& weight = {},
                                   std::string_view reduction = "mean");

/// `target * (log(target) - log_probabilities)`; with `log_target`, `target` is a logarithm too.
/// The further reduction `batchmean` divides the sum by the length of the first axis.
Tensor kl_div(const Tensor& log_probabilities, const Tensor& target, bool log_target = false,
              std::string_view reduction = "mean");
/// Minus the log-likelihood of counts: `rate - target * log(rate + eps)`, or with `log_input` the
/// same for the rate `exp(x)` and no `eps`. `full` adds Stirling's estimate of `log(target!)`.
Tensor poisson_nll_loss(const Tensor& x, const Tensor& target, bool log_input = true,
                        bool full = false, double eps = 1e-8, std::string_view reduction = "mean");
/// Minus the log-density of normal distributions around `x`; only `full` includes its constant. A
/// variance below `eps` counts as that, but keeps its gradient. Throws for a negative one.
Tensor gaussian_nll_loss(const Tensor& x, const Tensor& target, const Operand& variance,
                         bool full = false, double eps = 1e-6, std::string_view reduction = "mean");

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

/// `log(1 + exp(-target * x))`, for targets of 1 and -1.
Tensor soft_margin_loss(const Tensor& x, const Tensor& target, std::string_view reduction = "mean");
/// How far `target * (a - b)` falls short of `margin`.
Tensor margin_ranking_loss(const Tensor& a, const Tensor& b, const Operand& target,
                           double margin = 0, std::string_view reduction = "mean");
/// The distance where `target` is 1, its shortfall from `margin` where -1, and else their sum.
Tensor hinge_embedding_loss(const Tensor& distances, const Tensor& target, double margin = 1,
                            std::string_view reduction = "mean");
/// One less the cosine along the last axis where `target` is 1, its excess over `margin` where -1,
/// and else zero. `eps` and `guard` are those of `cosine_similarity`.
Tensor cosine_embedding_loss(const Tensor& a, const Tensor& b, const Tensor& target,
                             double margin = 0, double eps = 1e-8, std::string_view guard = "floor",
                             std::string_view reduction = "mean");

struct TripletOptions {
  double margin = 1;
  /// Counts the distance of `negative` from `positive` instead, where that is less.
  bool swap = false;
  /// These three are those of `pairwise_distance`.
  std::int64_t axis = -1;
  double ord = 2;
  double eps = 1e-6;
  std::string_view reduction = "mean";
};
/// How far `negative` falls short of lying the margin further from `anchor` than `positive`.
Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletOptions& options = {});

/// How far the target class's lead over each other one falls short of `margin`, to the `power` 1 or
/// 2, over the number of classes. They lie along the last axis, and each has a `weight` as target.
Tensor multi_margin_loss(const Tensor& scores, const Tensor& target, std::int64_t power = 1,
                         double margin = 1, const std::optional<Tensor>& weight = {},
                         std::string_view reduction = "mean");
/// The same with a margin of one, summed over several target classes, which are not compared with
/// each other. `target` has the shape of `scores`, and each of its lists ends at a negative entry.
Tensor multilabel_margin_loss(const Tensor& scores, const Tensor& target,
                              std::string_view reduction = "mean");

}  // namespace ndloom
