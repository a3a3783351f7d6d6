// Means and totals that weigh their elements, or leave some out.

#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/reduce/scaling.h"
#include "ops/support/axes.h"
#include "ops/support/checks.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

using ops::Geometry;

/// Any number of values below two to this power have a finite sum.
constexpr int kSummableExponent = 950;

Tensor without_nan(const Tensor& x, int replacement) {
  return is_inexact(x.dtype()) ? where(isnan(x), replacement, x) : x;
}

/// In float64 or complex128. The weights have the shape of `x`, and are no larger than two.
Tensor weighted_mean(const Tensor& x, const Tensor& weights, const Geometry& geometry,
                     bool keepdims) {
  const Axes axes = geometry.listed();
  const Tensor total = sum(weights, axes, keepdims);
  const auto mean_of = [&](const Tensor& values) {
    // A mask has cleared its elements already.
    return sum(weights.dtype() == DType::Bool ? values : values * weights, axes, keepdims) / total;
  };
  if (!is_inexact(x.dtype()) || ops::is_narrow(x.dtype())) return mean_of(ops::widest(x));
  const Tensor scale = ops::scale_into(x, axes, ops::kAnyExponent, kSummableExponent);
  return mean_of(x * scale) / scale.reshape(total.shape());
}

Tensor mean_within(const Tensor& x, const Tensor& mask, const Geometry& geometry, bool keepdims) {
  return weighted_mean(where(mask, x, false), mask, geometry, keepdims)
      .astype(ops::float_dtype(x.dtype()));
}

}  // namespace

Tensor average(const Tensor& x, const Tensor& weights, const Axes& axes, bool keepdims) {
  const Geometry geometry(x, axes, "average");
  const Axes listed = geometry.listed();
  Shape shape = weights.shape();
  if (shape.size() == 1 && listed.listed().size() == 1) {
    shape.resize(x.ndim() - listed.listed()[0], 1);
  }
  ops::require_fits(weights.reshape(shape), x.shape(), "weights", "average");
  ops::check_same_device(x.device(), weights.device(), "average");
  const DType dtype = promote(x.dtype(), ops::float_dtype(weights.dtype()), "average");
  const Tensor wide = broadcast_to(ops::widest(weights).reshape(shape), x.shape());
  return weighted_mean(x, wide * ops::scale_into(wide, listed, 0, 0), geometry, keepdims)
      .astype(is_inexact(x.dtype()) && !is_inexact(weights.dtype()) ? x.dtype() : dtype);
}

Tensor masked_mean(const Tensor& x, const Tensor& mask, const Axes& axes, bool keepdims) {
  const Geometry geometry(x, axes, "masked_mean");
  ops::require_fits(mask, x.shape(), "mask", geometry.operation);
  ops::check_same_device(x.device(), mask.device(), geometry.operation);
  return mean_within(x, broadcast_to(mask.astype(DType::Bool), x.shape()), geometry, keepdims);
}

Tensor nanmean(const Tensor& x, const Axes& axes, bool keepdims) {
  return mean_within(x, ~isnan(x), {x, axes, "nanmean"}, keepdims);
}

Tensor truncated_mean(const Tensor& x, const Axes& axes, bool keepdims) {
  const Geometry geometry(x, axes, "truncated_mean");
  if (!is_integer(x.dtype())) {
    fail(ErrorKind::DType, "truncated_mean: not defined for {}", x.dtype());
  }
  const std::int64_t count = geometry.length;
  if (count == 0) {
    fail(ErrorKind::ZeroDivision, "truncated_mean: there are no elements along axes {} of shape {}",
         geometry.listed().listed(), x.shape());
  }
  if (ops::is_narrow(x.dtype())) {
    return trunc_divide(sum(x, axes, keepdims), count).astype(x.dtype());
  }
  // The sum may not fit, so the quotients and the remainders are summed apart.
  const Tensor rest = sum(remainder(x, count).astype(DType::UInt64), axes, keepdims);
  const Tensor lower =
      sum(floor_divide(x, count), axes, keepdims) + floor_divide(rest, count).astype(x.dtype());
  return lower + ((lower < 0) & (remainder(rest, count) != 0));
}

Tensor count_nonzero(const Tensor& x, const Axes& axes, bool keepdims) {
  return sum(x.astype(DType::Bool), Geometry(x, axes, "count_nonzero").listed(), keepdims);
}

Tensor nansum(const Tensor& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  return sum(without_nan(x, 0), Geometry(x, axes, "nansum").listed(), keepdims, dtype);
}

Tensor nanprod(const Tensor& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  return prod(without_nan(x, 1), Geometry(x, axes, "nanprod").listed(), keepdims, dtype);
}

}  // namespace ndloom
