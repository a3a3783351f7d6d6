// Losses that measure a difference or a likelihood.

#include "ndloom/losses.h"

#include <cmath>
#include <numbers>
#include <span>

#include "core/fail.h"
#include "core/geometry.h"
#include "engine/engine.h"
#include "ndloom/activations.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/special.h"
#include "ndloom/statistics.h"
#include "ops/nn/loss_terms.h"
#include "ops/reduce/cross_entropy.h"
#include "ops/support/checks.h"
#include "ops/support/selection.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

using ops::reduced;
using ops::weighted;
using ops::Widening;

constexpr double kLowestLogarithm = -100;
constexpr double kLowestVariance = 1e-12;

/// Like `weighted` and then `reduced`, but a mean divides by the sum of the weights.
Tensor averaged(const Tensor& losses, const std::optional<Tensor>& weight,
                std::string_view reduction, const Widening& widening, std::string_view operation) {
  const Tensor terms = weighted(losses, weight, widening, operation);
  if (!weight || reduction != "mean") return reduced(terms, reduction, operation);
  return sum(terms) / sum(broadcast_to(widening.widened(*weight), terms.shape()));
}

/// `-share * logarithm`, in which an impossible outcome costs nothing if it has no share.
Tensor surprise(const Tensor& share, const Tensor& logarithm) {
  return 0 - share * where((share == 0) & isinf(logarithm), 0, logarithm);
}

Tensor floored_log(const Tensor& p) { return maximum(log(p), kLowestLogarithm); }
Tensor floored_log_of_rest(const Tensor& p) { return maximum(log1p(-p), kLowestLogarithm); }

Tensor binary_gradient(Node& node, std::size_t input, const Tensor& g) {
  const Tensor p = node.saved(0);
  if (input == 1) return g * (floored_log_of_rest(p) - floored_log(p));
  return g * (p - node.saved(1)) / maximum(p * (1 - p), kLowestVariance);
}

Tensor logistic_losses(const Tensor& logits, const Tensor& target,
                       const std::optional<Tensor>& weight,
                       const std::optional<Tensor>& positive_weight, const Widening& widening,
                       std::string_view operation) {
  const Tensor x = widening.widened(logits);
  const Tensor t = widening.widened(target);
  const Tensor if_true =
      weighted(surprise(t, log_sigmoid(x)), positive_weight, widening, operation);
  return weighted(if_true + surprise(1 - t, log_sigmoid(-x)), weight, widening, operation);
}

/// Stirling's estimate of `log(count!)`, and zero up to a count of one.
Tensor log_factorial_estimate(const Tensor& counts) {
  const Tensor n = where(counts > 1, counts, 1);
  return where(counts > 1, n * log(n) - n + log(2 * std::numbers::pi * n) / 2, 0);
}

/// A loss over classes, which `logs` holds along its last axis.
class ClassLoss {
 public:
  ClassLoss(const Tensor& x, const Tensor& target, const ClassLossOptions& options,
            std::string_view operation)
      : options_(options),
        operation_(operation),
        widening_(operation,
                  {x, is_inexact(target.dtype()) && target.shape() == x.shape() ? Operand(target)
                                                                                : Operand(0)}),
        classes_(x.shape()[normalize_axis(options.axis, x.shape().size(), operation)]) {
    ops::check_same_device(x.device(), target.device(), operation);
    if (!(options.label_smoothing >= 0 && options.label_smoothing <= 1)) {
      fail(ErrorKind::Value, "{}: label_smoothing is {}, but must lie from 0 to 1", operation,
           options.label_smoothing);
    }
    ops::require_class_weights(options.weight, classes_, operation);
  }

  Tensor of(const Tensor& x, const Tensor& target, bool normalizes) const {
    const Tensor wide = classes_last(x);
    const Shape positions(wide.shape().begin(), wide.shape().end() - 1);
    const bool soft = is_inexact(target.dtype());
    if (target.dtype() == DType::Bool) {
      fail(ErrorKind::DType, "{}: a target holds integers or floats, not bool", operation_);
    }
    if (target.shape() != (soft ? x.shape() : positions)) {
      fail(ErrorKind::Shape, "{}: for an input of shape {}, a target of {} needs shape {}, not {}",
           operation_, x.shape(), target.dtype(), soft ? x.shape() : positions, target.shape());
    }
    if (normalizes && !soft && options_.label_smoothing == 0) {
      if (const Tensor loss = by_kernel(wide, target); loss.defined())
        return widening_.rounded(loss);
    }
    const Tensor logs = normalizes ? log_softmax(wide) : wide;
    return widening_.rounded(soft ? of_probabilities(logs, classes_last(target))
                                  : of_indices(logs, target));
  }

 private:
  Tensor classes_last(const Tensor& x) const {
    const Tensor wide = widening_.widened(x);
    const bool is_last = options_.axis == -1 || options_.axis == x.ndim() - 1;
    return is_last ? wide : moveaxis(wide, {options_.axis}, {-1});
  }
  Tensor weights() const {
    return options_.weight ? widening_.widened(*options_.weight)
                           : broadcast_to(widening_.widened(1), {classes_});
  }
  double even_share() const { return options_.label_smoothing / static_cast<double>(classes_); }

  Tensor of_probabilities(const Tensor& logs, const Tensor& target) const {
    if (options_.ignore_index.value_or(-1) >= 0) {
      fail(ErrorKind::Value, "{}: ignore_index needs an integer target", operation_);
    }
    const Tensor shares = target * (1 - options_.label_smoothing) + even_share();
    return reduced(sum(surprise(shares * weights(), logs), -1), options_.reduction, operation_);
  }

  /// Undefined where the composed form must serve, which is also what reports a bad class.
  Tensor by_kernel(const Tensor& logits, const Tensor& target) const {
    if (!logits.device().is_cpu() || !ops::has_cross_entropy_kernel(logits)) return {};
    const Tensor chosen = contiguous(target.astype(DType::Int64));
    const Array& array = array_of(chosen);
    engine::wait_to_read(*array.storage);
    std::int64_t count = 0;
    for (const auto each : std::span(reinterpret_cast<std::int64_t*>(array.data()), array.size)) {
      if (each == options_.ignore_index) continue;
      if (each < 0 || each >= classes_) return {};
      ++count;
    }
    if (count == 0) return {};
    const std::int64_t skipped = options_.ignore_index.value_or(-1);
    const Tensor losses = ops::row_cross_entropies(logits, chosen, skipped);
    if (options_.weight) {
      const Tensor ignored = chosen == skipped;
      const Tensor shares = weights_of(where(ignored, 0, chosen), ignored);
      return total(surprise(shares, where(ignored, 0, -losses)), shares);
    }
    if (options_.reduction == "mean" && count < array.size) return sum(losses) / count;
    return reduced(losses, options_.reduction, operation_);
  }

  Tensor of_indices(const Tensor& logs, const Tensor& target) const {
    const Tensor ignored = options_.ignore_index
                               ? target == *options_.ignore_index
                               : zeros(target.shape(), DType::Bool, target.device());
    const Tensor indices = ops::checked_classes(where(ignored, 0, target), classes_, operation_);
    const Tensor picked = ops::gather_selected(
        logs, ops::lines_along(logs, logs.ndim() - 1, expand_dims(indices, -1)));
    const Tensor counted = weights_of(indices, ignored);
    Tensor losses =
        surprise(counted * (1 - options_.label_smoothing), where(ignored, 0, squeeze(picked, -1)));
    if (options_.label_smoothing > 0) {
      const Tensor kept = where(expand_dims(ignored, -1), 0, logs);
      losses = losses + sum(surprise(weights(), kept), -1) * even_share();
    }
    return total(losses, counted);
  }

  Tensor weights_of(const Tensor& indices, const Tensor& ignored) const {
    return where(ignored, 0, ops::gather_selected(weights(), {0, {indices}}));
  }

  Tensor total(const Tensor& losses, const Tensor& counted) const {
    if (options_.reduction == "mean") return sum(losses) / sum(counted);
    return reduced(losses, options_.reduction, operation_);
  }

  const ClassLossOptions& options_;
  std::string_view operation_;
  Widening widening_;
  std::int64_t classes_;
};

}  // namespace

Tensor mse_loss(const Tensor& x, const Operand& target, const std::optional<Tensor>& weight,
                std::string_view reduction) {
  constexpr std::string_view kName = "mse_loss";
  const Widening widening(kName, {x, target});
  const Tensor losses = square(widening.widened(x) - widening.widened(target));
  return widening.rounded(averaged(losses, weight, reduction, widening, kName));
}

Tensor l1_loss(const Tensor& x, const Operand& target, const std::optional<Tensor>& weight,
               std::string_view reduction) {
  constexpr std::string_view kName = "l1_loss";
  const Widening widening(kName, {x, target}, true);
  const Tensor losses = abs(widening.widened(x) - widening.widened(target));
  const Tensor result = averaged(losses, weight, reduction, widening, kName);
  return is_complex(widening.common_dtype()) ? result : widening.rounded(result);
}

Tensor huber_loss(const Tensor& x, const Operand& target, double delta,
                  const std::optional<Tensor>& weight, std::string_view reduction) {
  constexpr std::string_view kName = "huber_loss";
  if (!(delta >= 0))
    fail(ErrorKind::Value, "huber_loss: delta is {}, but must be zero or more", delta);
  const Widening widening(kName, {x, target});
  const Tensor losses = ops::pointwise(
      kName, widening.widened(x) - widening.widened(target),
      [&](const Tensor& d) {
        return where(abs(d) <= delta, d / 2 * d, delta * (abs(d) - delta / 2));
      },
      [delta](const Tensor& g, const Tensor& d) { return g * clamp(d, -delta, delta); });
  return widening.rounded(reduced(weighted(losses, weight, widening, kName), reduction, kName));
}

Tensor smooth_l1(const Tensor& x, const Operand& target, double beta, std::string_view reduction) {
  constexpr std::string_view kName = "smooth_l1";
  if (!(beta >= 0)) fail(ErrorKind::Value, "smooth_l1: beta is {}, but must be zero or more", beta);
  const Widening widening(kName, {x, target});
  const Tensor losses = ops::pointwise(
      kName, widening.widened(x) - widening.widened(target),
      [&](const Tensor& d) { return where(abs(d) < beta, d / beta * d / 2, abs(d) - beta / 2); },
      [beta](const Tensor& g, const Tensor& d) {
        return g * (beta == 0 ? sign(d) : clamp(d / beta, -1, 1));
      });
  return widening.rounded(reduced(losses, reduction, kName));
}

Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target,
                            const std::optional<Tensor>& weight, std::string_view reduction) {
  constexpr std::string_view kName = "binary_cross_entropy";
  const Widening widening(kName, {probabilities, target});
  const Tensor p = widening.widened(probabilities);
  const Tensor t = widening.widened(target);
  ops::require_all((p >= 0) & (p <= 1), p, "probabilities must lie from 0 to 1", kName);
  ops::require_all((t >= 0) & (t <= 1), t, "targets must lie from 0 to 1", kName);
  const Tensor losses =
      (t.detach() - 1) * floored_log_of_rest(p.detach()) - t.detach() * floored_log(p.detach()) + 0;
  if (is_tracked(p) || is_tracked(t)) {
    Node& node = record(kName, losses, {&p, &t}, binary_gradient);
    node.save(p);
    node.save(t);
  }
  return widening.rounded(reduced(weighted(losses, weight, widening, kName), reduction, kName));
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const std::optional<Tensor>& weight,
                                        const std::optional<Tensor>& positive_weight,
                                        std::string_view reduction) {
  constexpr std::string_view kName = "binary_cross_entropy_with_logits";
  const Widening widening(kName, {logits, target});
  const Tensor losses = logistic_losses(logits, target, weight, positive_weight, widening, kName);
  return widening.rounded(reduced(losses, reduction, kName));
}

Tensor multilabel_soft_margin_loss(const Tensor& logits, const Tensor& target,
                                   const std::optional<Tensor>& weight,
                                   std::string_view reduction) {
  constexpr std::string_view kName = "multilabel_soft_margin_loss";
  const Widening widening(kName, {logits, target});
  const Tensor losses = logistic_losses(logits, target, weight, {}, widening, kName);
  normalize_axis(-1, losses.shape().size(), kName);
  return widening.rounded(reduced(mean(losses, -1), reduction, kName));
}

Tensor kl_div(const Tensor& log_probabilities, const Tensor& target, bool log_target,
              std::string_view reduction) {
  constexpr std::string_view kName = "kl_div";
  const Widening widening(kName, {log_probabilities, target});
  const Tensor x = widening.widened(log_probabilities);
  const Tensor t = widening.widened(target);
  const Tensor losses = log_target ? exp(t) * (t - x) : xlogy(t, t) - t * x;
  if (reduction != "batchmean") return widening.rounded(reduced(losses, reduction, kName));
  return widening.rounded(sum(losses) / (x.ndim() == 0 ? 1 : x.shape(0)));
}

Tensor poisson_nll_loss(const Tensor& x, const Tensor& target, bool log_input, bool full,
                        double eps, std::string_view reduction) {
  constexpr std::string_view kName = "poisson_nll_loss";
  const Widening widening(kName, {x, target});
  const Tensor given = widening.widened(x);
  const Tensor counts = widening.widened(target);
  Tensor losses = log_input ? exp(given) - counts * given : given - counts * log(given + eps);
  if (full) losses = losses + log_factorial_estimate(counts);
  return widening.rounded(reduced(losses, reduction, kName));
}

Tensor gaussian_nll_loss(const Tensor& x, const Tensor& target, const Operand& variance, bool full,
                         double eps, std::string_view reduction) {
  constexpr std::string_view kName = "gaussian_nll_loss";
  const Widening widening(kName, {x, target, variance});
  const Tensor given = widening.widened(variance);
  ops::require_all(~(given < 0), given, "variances must be zero or more", kName);
  const Tensor floored = where(given < eps, given - given.detach() + eps, given);
  const Tensor errors = widening.widened(x) - widening.widened(target);
  Tensor losses = (log(floored) + errors / floored * errors) / 2;
  if (full) losses = losses + std::log(2 * std::numbers::pi) / 2;
  return widening.rounded(reduced(losses, reduction, kName));
}

Tensor nll_loss(const Tensor& log_probabilities, const Tensor& target,
                const ClassLossOptions& options) {
  return ClassLoss(log_probabilities, target, options, "nll_loss")
      .of(log_probabilities, target, false);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& target, const ClassLossOptions& options) {
  return ClassLoss(logits, target, options, "cross_entropy").of(logits, target, true);
}

}  // namespace ndloom
