// Losses.

#include "ndloom/losses.h"
#include "adapter.h"
#include "module.h"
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

}  // namespace

void bind_losses(nb::module_& module) {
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
  define_class_loss<nll_loss>(
      module, "nll_loss", "log_probabilities",
      "Minus the log-probability of each target.\n\n"
      "An integer target names classes and lacks `axis`; a float one holds each class's "
      "probability. `weight` has an entry for each class, and a mean over integer targets divides "
      "by the sum of theirs. Targets equal to `ignore_index` count for nothing.");
  define_class_loss<cross_entropy>(module, "cross_entropy", "logits",
                                   "`nll_loss` of log_softmax(logits).");
}

}  // namespace ndloom::python
