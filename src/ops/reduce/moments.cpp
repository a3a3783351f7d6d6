// Variances, covariances and correlations, in two passes of float64.

#include <cmath>
#include <vector>

#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/reduce/scaling.h"
#include "ops/reduce/wide_mean.h"
#include "ops/support/axes.h"
#include "ops/support/checks.h"
#include "ops/support/differences.h"
#include "ops/support/selection.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

using ops::Geometry;

/// Within two to plus or minus this power, deviations can be squared, weighted and summed.
constexpr int kSquarableExponent = 400;

/// Whether a result grows with the values or with their squares. Squares that underflow are too
/// small for the latter anyway, and scaling them up would make its gradient underflow.
enum class Growth : std::uint8_t { Linear, Quadratic };

/// Values times `scale`, if that is defined.
struct Scaled {
  Tensor values;
  Tensor scale;
};

Tensor scale_for_squares(const Tensor& x, const Geometry& geometry, Growth growth) {
  const int lowest = growth == Growth::Linear ? -kSquarableExponent : ops::kAnyExponent;
  return ops::scale_into(x, geometry.listed(), lowest, kSquarableExponent);
}

/// From each slice, the element of most weight, or else the first, as a constant.
Tensor representative(const Tensor& x, const Geometry& geometry,
                      const std::optional<Tensor>& weights) {
  if (weights) {
    const Tensor rows = geometry.to_rows(x.detach());
    const Tensor heaviest = argmax(geometry.to_rows(*weights), -1, true);
    return ops::gather_selected(rows, ops::lines_along(rows, rows.ndim() - 1, heaviest))
        .reshape(geometry.kept);
  }
  std::vector<Index> firsts;
  for (const std::int64_t length : geometry.kept) firsts.emplace_back(Slice{.stop = length});
  return x.detach().index(firsts);
}

/// The distances from the mean, in which `weights` of the shape of `x` may count. Values of 64 bits
/// are first measured from one of themselves: the mean's rounding error could be all their spread.
Scaled deviations(const Tensor& x, const Geometry& geometry, Growth growth,
                  const std::optional<Tensor>& weights = {}) {
  Tensor origin;
  Tensor scale;
  if (!ops::is_narrow(x.dtype()) && x.size() > 0) {
    origin = representative(x, geometry, weights);
    if (is_inexact(x.dtype())) {
      scale = scale_for_squares(weights ? where(*weights, x.detach(), 0) : x, geometry, growth);
    }
  }
  // Each pass computes these anew, which costs less than storing them.
  const auto offsets = [&] {
    if (scale.defined()) return x * scale - origin * scale;
    return origin.defined() ? ops::difference(x, origin, DType::Float64) : x;
  };
  const Axes axes = geometry.listed();
  const Tensor centre =
      weights ? sum(ops::widest(offsets()) * *weights, axes, true) / sum(*weights, axes, true)
              : ops::wide_mean(offsets(), axes);
  return {ops::widest(offsets()) - centre, scale};
}

/// The square root, with a slope of zero at zero.
Tensor root_of(const Tensor& total) {
  if (!is_tracked(total)) return sqrt(total);
  return where(total == 0, 0, sqrt(where(total == 0, 1, total)));
}

/// The variance, or its root, of elements of `dtype`.
Tensor spread(const Scaled& errors, const Geometry& geometry, bool keepdims, Growth growth,
              const Operand& degrees, DType dtype) {
  const auto squares = [](const Tensor& x) {
    return is_complex(x.dtype()) ? square(real(x)) + square(imag(x)) : square(x);
  };
  Tensor result = divide(sum(squares(errors.values), geometry.listed(), keepdims), degrees);
  if (growth == Growth::Linear) result = root_of(result);
  if (errors.scale.defined()) {
    const Tensor scale = errors.scale.reshape(result.shape());
    result = growth == Growth::Linear ? result / scale : result / scale / scale;
  }
  return result.astype(real_dtype(ops::float_dtype(dtype)));
}

Tensor whole_spread(const Tensor& x, const Geometry& geometry, bool keepdims, double correction,
                    Growth growth) {
  const double excess = static_cast<double>(geometry.length) - correction;
  const double degrees = excess > 0 ? excess : std::nan("");
  return spread(deviations(x, geometry, growth), geometry, keepdims, growth, degrees, x.dtype());
}

Tensor masked_spread(const Tensor& x, const Tensor& mask, const Geometry& geometry, bool keepdims,
                     double correction, const std::optional<Tensor>& centre, Growth growth) {
  ops::require_fits(mask, x.shape(), "mask", geometry.operation);
  ops::check_same_device(x.device(), mask.device(), geometry.operation);
  const Tensor counted = broadcast_to(mask.astype(DType::Bool), x.shape());
  Scaled errors;
  if (centre) {
    ops::require_fits(*centre, x.shape(), "centre", geometry.operation);
    ops::check_same_device(x.device(), centre->device(), geometry.operation);
    const bool is_real = !is_complex(x.dtype()) && !is_complex(centre->dtype());
    const Tensor distances = where(
        counted, ops::difference(x, *centre, is_real ? DType::Float64 : DType::Complex128), 0);
    errors.scale = scale_for_squares(distances, geometry, growth);
    errors.values = distances * errors.scale;
  } else {
    errors = deviations(where(counted, x, false), geometry, growth, counted);
    errors.values = where(counted, errors.values, 0);
  }
  const Tensor excess = sum(counted, geometry.listed(), keepdims, DType::Float64) - correction;
  const Tensor degrees = where(excess > 0, excess, std::nan(""));
  return spread(errors, geometry, keepdims, growth, degrees, x.dtype());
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

/// `x` as a matrix with a row for each variable.
Tensor variables_of(const Tensor& x, std::string_view operation) {
  if (x.ndim() > 2) {
    fail(ErrorKind::Shape, "{}: shape {} has more than two axes", operation, x.shape());
  }
  return x.ndim() == 2 ? x : x.reshape({1, x.size()});
}

}  // namespace

Tensor var(const Tensor& x, const Axes& axes, bool keepdims, double correction) {
  return whole_spread(x, {x, axes, "var"}, keepdims, correction, Growth::Quadratic);
}
Tensor stddev(const Tensor& x, const Axes& axes, bool keepdims, double correction) {
  return whole_spread(x, {x, axes, "std"}, keepdims, correction, Growth::Linear);
}

Tensor nanvar(const Tensor& x, const Axes& axes, bool keepdims, double correction) {
  return masked_spread(x, ~isnan(x), {x, axes, "nanvar"}, keepdims, correction, {},
                       Growth::Quadratic);
}
Tensor nanstd(const Tensor& x, const Axes& axes, bool keepdims, double correction) {
  return masked_spread(x, ~isnan(x), {x, axes, "nanstd"}, keepdims, correction, {}, Growth::Linear);
}

Tensor masked_var(const Tensor& x, const Tensor& mask, const Axes& axes, bool keepdims,
                  double correction, const std::optional<Tensor>& centre) {
  return masked_spread(x, mask, {x, axes, "masked_var"}, keepdims, correction, centre,
                       Growth::Quadratic);
}
Tensor masked_std(const Tensor& x, const Tensor& mask, const Axes& axes, bool keepdims,
                  double correction, const std::optional<Tensor>& centre) {
  return masked_spread(x, mask, {x, axes, "masked_std"}, keepdims, correction, centre,
                       Growth::Linear);
}

Tensor cov(const Tensor& x, double correction, const std::optional<Tensor>& frequencies,
           const std::optional<Tensor>& weights) {
  const Tensor rows = variables_of(x, "cov");
  if (frequencies && is_inexact(frequencies->dtype())) {
    fail(ErrorKind::DType, "cov: frequencies must be integers, not {}", frequencies->dtype());
  }
  Tensor importance = observation_weights(weights, rows);
  // Only the ratios of the weights matter.
  if (weights) importance = importance * ops::scale_into(importance, 0, 0, 0);
  const Tensor counted = observation_weights(frequencies, rows) * importance;
  const Tensor total = sum(counted);
  const Tensor degrees = total - correction * sum(counted * importance) / total;
  std::optional<Tensor> uneven;
  if (frequencies || weights) uneven = broadcast_to(counted, rows.shape());
  const auto [errors, scale] = deviations(rows, {rows, 1, "cov"}, Growth::Quadratic, uneven);
  Tensor result = matmul(errors * counted, conj(matrix_transpose(errors))) / relu(degrees);
  if (scale.defined()) result = result / scale / matrix_transpose(scale);
  return (x.ndim() == 2 ? result : result.reshape({})).astype(ops::float_dtype(x.dtype()));
}

Tensor corrcoef(const Tensor& x) {
  const Tensor rows = variables_of(x, "corrcoef");
  // The scales cancel.
  const Tensor errors = deviations(rows, {rows, 1, "corrcoef"}, Growth::Linear).values;
  const Tensor products = matmul(errors, conj(matrix_transpose(errors)));
  const Tensor lengths = sqrt(real(diagonal(products)));
  Tensor result =
      rows.shape(0) == 1 ? products / products : products / expand_dims(lengths, 1) / lengths;
  if (!is_complex(x.dtype())) result = clamp(result, -1, 1);
  return (x.ndim() == 2 ? result : result.reshape({})).astype(ops::float_dtype(x.dtype()));
}

}  // namespace ndloom
