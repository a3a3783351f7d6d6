// Losses.

#include "ndloom/losses.h"
#include "adapter.h"
#include "module.h"
#include "ndloom/ctc.h"
#include "ndloom/linalg.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

template <Tensor (*kLoss)(const Tensor&, const Tensor&, const ClassLossOptions&)>
void define_class_loss(nb::module_& module, const char* name, const char* input,
                       const char* summary) {
  define(
      module, name,
      +[](const Tensor& x, const Tensor& target, std::int64_t axis,
          const std::optional<Tensor>& weight, std::optional<std::int64_t> ignore_index,
          double label_smoothing, std::string_view reduction) {
        return kLoss(x, target, {axis, weight, ignore_index, label_smoothing, reduction});
      },
      nb::arg(input), "target"_a, nb::kw_only(), "axis"_a = -1, "weight"_a = nb::none(),
      "ignore_index"_a = nb::none(), "label_smoothing"_a = 0.0, "reduction"_a = "mean", summary);
}

void bind_ctc(nb::module_& module) {
  define(
      module, "ctc_loss",
      +[](const Tensor& x, const Tensor& targets, const std::optional<Tensor>& input_lengths,
          const std::optional<Tensor>& target_lengths, std::int64_t blank,
          std::string_view reduction, bool zero_infinity) {
        return ctc_loss(x, targets,
                        {input_lengths, target_lengths, blank, reduction, zero_infinity});
      },
      "log_probabilities"_a, "targets"_a, "input_lengths"_a = nb::none(),
      "target_lengths"_a = nb::none(), nb::kw_only(), "blank"_a = 0, "reduction"_a = "mean",
      "zero_infinity"_a = false,
      "Minus the log-probability that a sample's classes, with repeats merged and blanks dropped, "
      "are its labels.\n\n"
      "The input has the shape (steps, batch, classes). `targets` has a padded row for each "
      "sample, or all labels one after another. A mean first divides each loss by its number of "
      "labels. `zero_infinity` counts an infinite loss as zero.");
}

void bind_margins(nb::module_& module) {
  define(module, "soft_margin_loss", soft_margin_loss, "x"_a, "target"_a, nb::kw_only(),
         "reduction"_a = "mean", "log(1 + exp(-target * x)), for targets of 1 and -1.");
  define(module, "margin_ranking_loss", margin_ranking_loss, "a"_a, "b"_a, "target"_a,
         nb::kw_only(), "margin"_a = 0.0, "reduction"_a = "mean",
         "How far target * (a - b) falls short of `margin`.");
  define(module, "hinge_embedding_loss", hinge_embedding_loss, "distances"_a, "target"_a,
         nb::kw_only(), "margin"_a = 1.0, "reduction"_a = "mean",
         "The distance where `target` is 1, its shortfall from `margin` where -1, else their sum.");
  define(module, "cosine_embedding_loss", cosine_embedding_loss, "a"_a, "b"_a, "target"_a,
         nb::kw_only(), "margin"_a = 0.0, "eps"_a = 1e-8, "guard"_a = "floor",
         "reduction"_a = "mean",
         "One less the `cosine_similarity` where `target` is 1, its excess over `margin` where -1, "
         "and else zero.");
  define(
      module, "triplet_margin_loss",
      +[](const Tensor& anchor, const Tensor& positive, const Tensor& negative, double margin,
          bool swap, std::int64_t axis, double ord, double eps, std::string_view reduction) {
        return triplet_margin_loss(anchor, positive, negative,
                                   {margin, swap, axis, ord, eps, reduction});
      },
      "anchor"_a, "positive"_a, "negative"_a, nb::kw_only(), "margin"_a = 1.0, "swap"_a = false,
      "axis"_a = -1, "ord"_a = 2.0, "eps"_a = 1e-6, "reduction"_a = "mean",
      "How far `negative` falls short of lying `margin` further from `anchor` than `positive`, by "
      "`pairwise_distance`. With `swap`, its distance from `positive` counts if that is less.");
  define(module, "multi_margin_loss", multi_margin_loss, "scores"_a, "target"_a, nb::kw_only(),
         "power"_a = 1, "margin"_a = 1.0, "weight"_a = nb::none(), "reduction"_a = "mean",
         "How far the target class's lead over each other one on the last axis falls short of "
         "`margin`, to the `power` 1 or 2, over the number of classes.");
  define(
      module, "multilabel_margin_loss", multilabel_margin_loss, "scores"_a, "target"_a,
      nb::kw_only(), "reduction"_a = "mean",
      "`multi_margin_loss` for lists of target classes, each of which ends at a negative entry.");
}

}  // namespace

void bind_losses(nb::module_& module) {
  define(module, "mse_loss", mse_loss, "x"_a, "target"_a, nb::kw_only(), "weight"_a = nb::none(),
         "reduction"_a = "mean",
         "The squared differences. With `weight`, a mean divides by its sum.");
  define(module, "l1_loss", l1_loss, "x"_a, "target"_a, nb::kw_only(), "weight"_a = nb::none(),
         "reduction"_a = "mean",
         "The absolute differences. With `weight`, a mean divides by its sum.");
  define(module, "huber_loss", huber_loss, "x"_a, "target"_a, nb::kw_only(), "delta"_a = 1.0,
         "weight"_a = nb::none(), "reduction"_a = "mean",
         "d * d / 2 where the distance d is at most `delta`, and a straight line from there.");
  define(module, "smooth_l1", smooth_l1, "x"_a, "target"_a, nb::kw_only(), "beta"_a = 1.0,
         "reduction"_a = "mean",
         "d * d / (2 * beta) where the distance d is below `beta`, else d - beta / 2.");
  define(module, "binary_cross_entropy", binary_cross_entropy, "probabilities"_a, "target"_a,
         nb::kw_only(), "weight"_a = nb::none(), "reduction"_a = "mean",
         "The cross entropy of two-way probabilities. Logarithms stop at -100, and the gradient's "
         "divisor p * (1 - p) at 1e-12.");
  define(module, "binary_cross_entropy_with_logits", binary_cross_entropy_with_logits, "logits"_a,
         "target"_a, nb::kw_only(), "weight"_a = nb::none(), "positive_weight"_a = nb::none(),
         "reduction"_a = "mean",
         "`binary_cross_entropy` of sigmoid(logits), accurate at any size. `positive_weight` "
         "multiplies the term in which the target is true.");
  define(module, "multilabel_soft_margin_loss", multilabel_soft_margin_loss, "logits"_a, "target"_a,
         nb::kw_only(), "weight"_a = nb::none(), "reduction"_a = "mean",
         "The mean over the last axis of `binary_cross_entropy_with_logits`.");
  define(module, "kl_div", kl_div, "log_probabilities"_a, "target"_a, nb::kw_only(),
         "log_target"_a = false, "reduction"_a = "mean",
         "target * (log(target) - log_probabilities); with `log_target`, `target` is a logarithm "
         "too. The reduction 'batchmean' divides the sum by the length of the first axis.");
  define(module, "poisson_nll_loss", poisson_nll_loss, "x"_a, "target"_a, nb::kw_only(),
         "log_input"_a = true, "full"_a = false, "eps"_a = 1e-8, "reduction"_a = "mean",
         "x - target * log(x + eps), or with `log_input` exp(x) - target * x. `full` adds "
         "Stirling's estimate of log(target!).");
  define(module, "gaussian_nll_loss", gaussian_nll_loss, "x"_a, "target"_a, "variance"_a,
         nb::kw_only(), "full"_a = false, "eps"_a = 1e-6, "reduction"_a = "mean",
         "Minus the log-density of normal distributions around x; only `full` includes its "
         "constant. A variance below `eps` counts as that, but keeps its gradient.");
  define_class_loss<nll_loss>(
      module, "nll_loss", "log_probabilities",
      "Minus the log-probability of each target.\n\n"
      "An integer target names classes and lacks `axis`; a float one holds each class's "
      "probability. `weight` has an entry for each class, and a mean over integer targets divides "
      "by the sum of theirs. Targets equal to `ignore_index` count for nothing.");
  define_class_loss<cross_entropy>(module, "cross_entropy", "logits",
                                   "`nll_loss` of log_softmax(logits).");
  bind_margins(module);
  bind_ctc(module);
}

}  // namespace ndloom::python
