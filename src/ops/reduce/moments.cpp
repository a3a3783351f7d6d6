// Variances and covariances, and totals that leave some elements out.

#include <cmath>
#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/reduce/wide_mean.h"
#include "ops/support/axes.h"
#include "ops/support/checks.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

using ops::Geometry;

/// Two passes in float64, so that a large offset costs no digits.
Tensor deviations(const Tensor& x, const Axes& axes) {
  return ops::widest(x) - ops::wide_mean(x, axes);
}

double degrees_of_freedom(const Geometry& geometry, double correction) {
  const double degrees = static_cast<double>(geometry.length) - correction;
  return degrees > 0 ? degrees : std::nan("");
}

Tensor without_nan(const Tensor& x, int replacement) {
  return is_inexact(x.dtype()) ? where(isnan(x), replacement, x) : x;
}

/// One float64 for each observation in `rows`; ones if none are given.
Tensor observation_weights(const std::optional<Tensor>& given, const Tensor& rows) {
  if (!given) return ones({rows.shape(1)}, DType::Float64, rows.device());
  if (given->shape() != Shape{rows.shape(1)}) {
    fail(ErrorKind::Shape, "cov: weights of shape {} do not suit {} observations", given->shape(),
         rows.shape(1));
  }
  Tensor wide = ops::Widening("cov", {rows}, true).converted(*given, DType::Float64);
  ops::require_all(wide >= 0, *given, "weights must be zero or more", "cov");
  return wide;
}

}  // namespace

Tensor var(const Tensor& x, const Axes& axes, bool keepdims, double correction) {
  const double degrees = degrees_of_freedom({x, axes, "var"}, correction);
  const Tensor errors = deviations(x, axes);
  const Tensor squares =
      is_complex(x.dtype()) ? square(real(errors)) + square(imag(errors)) : square(errors);
  return (sum(squares, axes, keepdims) / degrees).astype(real_dtype(ops::float_dtype(x.dtype())));
}

Tensor stddev(const Tensor& x, const Axes& axes, bool keepdims, double correction) {
  const double degrees = degrees_of_freedom({x, axes, "std"}, correction);
  return (norm(deviations(x, axes), axes, keepdims) / std::sqrt(degrees))
      .astype(real_dtype(ops::float_dtype(x.dtype())));
}

Tensor cov(const Tensor& x, double correction, const std::optional<Tensor>& frequencies,
           const std::optional<Tensor>& weights) {
  if (x.ndim() > 2) fail(ErrorKind::Shape, "cov: shape {} has more than two axes", x.shape());
  if (frequencies && is_inexact(frequencies->dtype())) {
    fail(ErrorKind::DType, "cov: frequencies must be integers, not {}", frequencies->dtype());
  }
  const ops::Widening widening("cov", {x}, true);
  const Tensor rows = (x.ndim() == 2 ? x : x.reshape({1, x.size()}))
                          .astype(promote_types(x.dtype(), DType::Float64));
  const Tensor importance = observation_weights(weights, rows);
  const Tensor counted = observation_weights(frequencies, rows) * importance;
  const Tensor total = sum(counted);
  const Tensor degrees = total - correction * sum(counted * importance) / total;
  const Tensor errors = rows - sum(rows * counted, 1, true) / total;
  const Tensor result = matmul(errors * counted, conj(matrix_transpose(errors))) / relu(degrees);
  return widening.rounded(x.ndim() == 2 ? result : result.reshape({}));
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

Tensor nanmean(const Tensor& x, const Axes& axes, bool keepdims) {
  const Axes listed = Geometry(x, axes, "nanmean").listed();
  return (sum(ops::widest(without_nan(x, 0)), listed, keepdims) / sum(~isnan(x), listed, keepdims))
      .astype(ops::float_dtype(x.dtype()));
}

}  // namespace ndloom
