// Losses that ask for a margin between scores or distances.

#include <cmath>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/layers.h"
#include "ndloom/losses.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/nn/loss_terms.h"
#include "ops/support/submit.h"

namespace ndloom {
namespace {

using ops::reduced;
using ops::Widening;

/// Unlike `relu`, it has a gradient at zero, so that equal scores can be told to part.
Tensor hinge(const Tensor& shortfall) { return clamp(shortfall, 0, HUGE_VAL); }

/// Throws unless labels can choose among the elements of `values`.
void require_labels(const Tensor& target, const Tensor& values, std::string_view operation) {
  ops::check_same_device(values.device(), target.device(), operation);
  broadcast(values.shape(), target.shape(), operation);
}

/// The number of each class, once `target` is known to have the shape `wanted`.
Tensor class_numbers(const Tensor& scores, const Tensor& target, const Shape& wanted,
                     std::string_view operation) {
  ops::check_same_device(scores.device(), target.device(), operation);
  if (target.shape() != wanted) {
    fail(ErrorKind::Shape, "{}: for scores of shape {}, the target needs shape {}, not {}",
         operation, scores.shape(), wanted, target.shape());
  }
  return arange(0, scores.shape(-1), 1, DType::Int64, scores.device());
}

}  // namespace

Tensor soft_margin_loss(const Tensor& x, const Tensor& target, std::string_view reduction) {
  constexpr std::string_view kName = "soft_margin_loss";
  const Widening widening(kName, {x, target});
  const Tensor losses = softplus(-widening.widened(target) * widening.widened(x));
  return widening.rounded(reduced(losses, reduction, kName));
}

Tensor margin_ranking_loss(const Tensor& a, const Tensor& b, const Operand& target, double margin,
                           std::string_view reduction) {
  constexpr std::string_view kName = "margin_ranking_loss";
  const Widening widening(kName, {a, b, target});
  const Tensor lead = widening.widened(target) * (widening.widened(a) - widening.widened(b));
  return widening.rounded(reduced(hinge(margin - lead), reduction, kName));
}

Tensor hinge_embedding_loss(const Tensor& distances, const Tensor& target, double margin,
                            std::string_view reduction) {
  constexpr std::string_view kName = "hinge_embedding_loss";
  require_labels(target, distances, kName);
  const Widening widening(kName, {distances});
  const Tensor d = widening.widened(distances);
  const Tensor losses = where(target != -1, d, 0) + where(target != 1, hinge(margin - d), 0);
  return widening.rounded(reduced(losses, reduction, kName));
}

Tensor cosine_embedding_loss(const Tensor& a, const Tensor& b, const Tensor& target, double margin,
                             double eps, std::string_view guard, std::string_view reduction) {
  constexpr std::string_view kName = "cosine_embedding_loss";
  const Widening widening(kName, {a, b});
  const Tensor cosines =
      cosine_similarity(widening.widened(a), widening.widened(b), -1, eps, guard);
  require_labels(target, cosines, kName);
  const Tensor losses =
      where(target == 1, 1 - cosines, where(target == -1, hinge(cosines - margin), 0));
  return widening.rounded(reduced(losses, reduction, kName));
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletOptions& options) {
  constexpr std::string_view kName = "triplet_margin_loss";
  const Widening widening(kName, {anchor, positive, negative}, true);
  const auto distance = [&](const Tensor& a, const Tensor& b) {
    return pairwise_distance(widening.widened(a), widening.widened(b), options.axis, false,
                             options.ord, options.eps);
  };
  Tensor apart = distance(anchor, negative);
  if (options.swap) apart = minimum(apart, distance(positive, negative));
  const Tensor result =
      reduced(hinge(options.margin + distance(anchor, positive) - apart), options.reduction, kName);
  return result.astype(real_dtype(ops::float_dtype(widening.common_dtype())));
}

Tensor multi_margin_loss(const Tensor& scores, const Tensor& target, std::int64_t power,
                         double margin, const std::optional<Tensor>& weight,
                         std::string_view reduction) {
  constexpr std::string_view kName = "multi_margin_loss";
  if (power != 1 && power != 2) fail(ErrorKind::Value, "{}: power is {}, not 1 or 2", kName, power);
  normalize_axis(-1, scores.shape().size(), kName);
  const Shape samples(scores.shape().begin(), scores.shape().end() - 1);
  const Tensor classes = class_numbers(scores, target, samples, kName);
  ops::require_class_weights(weight, classes.size(), kName);
  const Widening widening(kName, {scores});
  const Tensor x = widening.widened(scores);
  const Tensor chosen = expand_dims(ops::checked_classes(target, classes.size(), kName), -1);
  const Tensor shortfalls = where(classes == chosen, 0, relu(margin - gather(x, -1, chosen) + x));
  Tensor losses = mean(power == 2 ? square(shortfalls) : shortfalls, -1);
  if (weight) losses = losses * take(widening.widened(*weight), target, 0);
  return widening.rounded(reduced(losses, reduction, kName));
}

Tensor multilabel_margin_loss(const Tensor& scores, const Tensor& target,
                              std::string_view reduction) {
  constexpr std::string_view kName = "multilabel_margin_loss";
  normalize_axis(-1, scores.shape().size(), kName);
  const Tensor classes = class_numbers(scores, target, scores.shape(), kName);
  const Widening widening(kName, {scores});
  const Tensor x = widening.widened(scores);
  const Tensor is_listed = cumulative_sum(target < 0, -1) == 0;
  const Tensor chosen = ops::checked_classes(where(is_listed, target, 0), classes.size(), kName);
  // The last two axes pair each entry of a list with each class.
  const Tensor listed = expand_dims(is_listed, -1);
  const Tensor is_target = any(listed & (expand_dims(chosen, -1) == classes), -2, true);
  const Tensor shortfalls = relu(1 - expand_dims(gather(x, -1, chosen), -1) + expand_dims(x, -2));
  const Tensor losses = sum(where(listed & ~is_target, shortfalls, 0), {-2, -1}) / classes.size();
  return widening.rounded(reduced(losses, reduction, kName));
}

}  // namespace ndloom
