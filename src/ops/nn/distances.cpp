// The lengths of vectors, and the angles and distances between them.

#include <cmath>
#include <utility>

#include "core/fail.h"
#include "ndloom/layers.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/nn/rescaling.h"
#include "ops/support/axes.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

using ops::Widening;

/// Vectors, each scaled so that its norm is within range.
struct Vectors {
  Vectors(const Tensor& x, const Axes& axes, double ord, double eps, const Widening& widening)
      // Other orders cannot overflow, and counting does not scale.
      : scales(ord > 0 ? ops::unit_scales(x, axes, std::abs(eps)) : real(widening.widened(1))),
        values(x * scales),
        norms(norm(values, axes, true, ord)) {}

  Tensor divisors(double eps, std::string_view guard, std::string_view operation) const {
    if (guard == "floor") return clamp(norms, scales * eps, HUGE_VAL);
    if (guard == "smooth") return ops::padded_norms(norms, scales, eps);
    fail(ErrorKind::Value, "{}: there is no guard '{}'", operation, guard);
  }

  Tensor scales;
  Tensor values;
  Tensor norms;
};

}  // namespace

Tensor normalize(const Tensor& x, const Axes& axes, double ord, double eps,
                 std::string_view guard) {
  constexpr std::string_view kName = "normalize";
  (guard == "smooth" ? ops::require_number : ops::require_not_negative)(eps, "eps", kName);
  const Widening widening(kName, {x}, true);
  const Vectors vectors(widening.widened(x), ops::Geometry(x, axes, kName).listed(), ord, eps,
                        widening);
  return widening.rounded(vectors.values / vectors.divisors(eps, guard, kName));
}

Tensor cosine_similarity(const Tensor& a, const Tensor& b, std::int64_t axis, double eps,
                         std::string_view guard) {
  constexpr std::string_view kName = "cosine_similarity";
  ops::require_not_negative(eps, "eps", kName);
  const Widening widening(kName, {a, b});
  const Tensors pair = broadcast_arrays({widening.widened(a), widening.widened(b)});
  normalize_axis(axis, pair[0].shape().size(), kName);
  const Vectors u(pair[0], axis, 2, eps, widening);
  const Vectors v(pair[1], axis, 2, eps, widening);
  const Tensor divisors = guard == "product"
                              ? clamp(u.norms * v.norms, u.scales * eps * v.scales, HUGE_VAL)
                              : u.divisors(eps, guard, kName) * v.divisors(eps, guard, kName);
  return widening.rounded(sum(u.values * v.values, axis) / squeeze(divisors, axis));
}

Tensor pairwise_distance(const Tensor& a, const Tensor& b, std::int64_t axis, bool keepdims,
                         double ord, double eps) {
  const Widening widening("pairwise_distance", {a, b}, true);
  const Tensor differences = widening.widened(a) - widening.widened(b) + eps;
  normalize_axis(axis, differences.shape().size(), "pairwise_distance");
  return norm(differences, axis, keepdims, ord)
      .astype(real_dtype(ops::float_dtype(widening.common_dtype())));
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
  const Vectors slices(wide, others, ord, eps, widening);
  const Tensor too_long = slices.norms > slices.scales * limit;
  const Tensor divisors = where(too_long, slices.norms, 1) + slices.scales * eps;
  return widening.rounded(where(too_long, slices.values, wide) *
                          where(too_long, limit / divisors, 1));
}

}  // namespace ndloom
