// Rescaling by a tensor's own moments or norms.

#include <utility>
#include "core/fail.h"
#include "ndloom/activations.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/support/axes.h"
#include "ops/support/checks.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

using ops::Widening;

Tensor normalized(const Tensor& input, const Axes& axes, bool centres,
                  const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                  double eps, std::string_view operation) {
  const Axes listed = ops::Geometry(input, axes, operation).listed();
  if (!(eps >= 0))
    fail(ErrorKind::Value, "{}: eps is {}, but must be zero or more", operation, eps);
  if (weight) ops::require_fits(*weight, input.shape(), "weight", operation);
  if (bias) ops::require_fits(*bias, input.shape(), "bias", operation);
  const Widening widening(operation, {input});
  Tensor x = widening.widened(input);
  if (centres) x = x - mean(x, listed, true);
  x = x * rsqrt(mean(square(x), listed, true) + eps);
  if (weight) x = x * widening.widened(*weight);
  return widening.rounded(bias ? x + widening.widened(*bias) : x);
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Axes& axes, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, double eps) {
  return normalized(x, axes, true, weight, bias, eps, "layer_norm");
}

Tensor rms_norm(const Tensor& x, const Axes& axes, const std::optional<Tensor>& weight,
                double eps) {
  return normalized(x, axes, false, weight, {}, eps, "rms_norm");
}

Tensor renorm(const Tensor& x, std::int64_t axis, double limit, double ord, double eps) {
  if (!(limit >= 0 && ord > 0 && eps >= 0)) {
    fail(ErrorKind::Value,
         "renorm: ord {} must be above zero, and limit {} and eps {} not below it", ord, limit,
         eps);
  }
  const std::size_t kept = normalize_axis(axis, x.shape().size(), "renorm");
  Dims others;
  for (std::int64_t other = 0; other < x.ndim(); ++other) {
    if (std::cmp_not_equal(other, kept)) others.push_back(other);
  }
  const Widening widening("renorm", {x}, true);
  const Tensor wide = widening.widened(x);
  const Tensor lengths = norm(wide, others, true, ord);
  const Tensor too_long = lengths > limit;
  return widening.rounded(wide * where(too_long, limit / (where(too_long, lengths, 1) + eps), 1));
}

}  // namespace ndloom
