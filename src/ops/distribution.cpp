// How a tensor's values are distributed: quantiles, counts and covariances.

#include <cmath>

#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/ndloom.h"
#include "ops/formula.h"
#include "ops/matrices.h"
#include "ops/reduced.h"
#include "ops/selection.h"
#include "ops/submit.h"

namespace ndloom {
namespace {

/// Up to here, float32 holds every integer.
constexpr std::int64_t kExactInFloat32 = 1 << 24;

/// The shares as a vector. A float32 one stays so while it can, because 0.1 is then a tenth of ten.
Tensor shares_of(const Operand& q, const Tensor& x, std::int64_t length) {
  const ops::Formula formula("quantile", {q});
  if (q.is_tensor()) ops::check_same_device(x.device(), q.tensor().device(), "quantile");
  const Tensor given =
      q.is_tensor() ? formula.widened(q) : full({}, q.scalar(), DType::Float64, x.device());
  ops::require_all((given >= 0) & (given <= 1), given, "q must lie from 0 to 1", "quantile");
  return given.astype(length > kExactInFloat32 ? DType::Float64 : given.dtype());
}

/// Moves places between two elements as `interpolation` says.
Tensor settled(const Tensor& places, std::string_view interpolation) {
  if (interpolation == "linear") return places;
  if (interpolation == "lower") return floor(places);
  if (interpolation == "higher") return ceil(places);
  if (interpolation == "nearest") return round(places);
  if (interpolation == "midpoint") return (floor(places) + ceil(places)) / 2;
  fail(ErrorKind::Value,
       "quantile: interpolation '{}' is not 'linear', 'lower', 'higher', 'nearest' or 'midpoint'",
       interpolation);
}

/// Each row's values at its fractional `places`, in float64.
Tensor interpolated(const Tensor& sorted, const Tensor& places) {
  const auto read = [&](const Tensor& whole) {
    return ops::gather_selected(
               sorted, ops::lines_along(sorted, sorted.ndim() - 1, whole.astype(DType::Int64)))
        .astype(DType::Float64);
  };
  const Tensor below = read(floor(places));
  const Tensor above = read(ceil(places));
  // An infinity outweighs its neighbour, which their difference would not tell.
  return where(isinf(below) | isinf(above), (below + above) / 2, lerp(below, above, frac(places)));
}

/// For each of `count` bins, how many of `bins` name it, or the sum of their weights.
Tensor tally(const Tensor& bins, std::int64_t count, const std::optional<Tensor>& weights,
             std::string_view operation) {
  if (weights && weights->shape() != bins.shape()) {
    fail(ErrorKind::Shape, "{}: weights of shape {} do not match shape {}", operation,
         weights->shape(), bins.shape());
  }
  if (weights) ops::check_same_device(bins.device(), weights->device(), operation);
  const DType dtype = weights ? ops::total_dtype(weights->dtype(), {}, operation) : DType::Int64;
  const Tensor totals = zeros(
      {count}, is_inexact(dtype) ? promote_types(dtype, DType::Float64) : dtype, bins.device());
  ops::scatter_selected(totals, {0, {bins}}, weights ? Operand(*weights) : Operand(1), true,
                        operation);
  return totals.astype(dtype);
}

/// One float64 for each observation in `rows`; ones if none are given.
Tensor observation_weights(const std::optional<Tensor>& given, const Tensor& rows) {
  if (!given) return ones({rows.shape(1)}, DType::Float64, rows.device());
  if (given->shape() != Shape{rows.shape(1)}) {
    fail(ErrorKind::Shape, "cov: weights of shape {} do not suit {} observations", given->shape(),
         rows.shape(1));
  }
  Tensor wide = ops::Formula("cov", {rows}, true).converted(*given, DType::Float64);
  ops::require_all(wide >= 0, *given, "weights must be zero or more", "cov");
  return wide;
}

}  // namespace

Tensor quantile(const Tensor& x, const Operand& q, const Axes& axes, bool keepdims,
                std::string_view interpolation, bool skip_nan) {
  const ops::Formula formula("quantile", {x});
  const ops::Geometry geometry(x, axes, "quantile");
  const Tensor shares = shares_of(q, x, geometry.length);
  Tensor rows = geometry.to_rows(x);
  // The mean of nothing is the NaN that stands for the missing elements.
  if (geometry.length == 0) rows = mean(rows, -1, true);
  const Tensor sorted = sort(rows);
  const Tensor known = sum(~isnan(sorted), -1, true);
  Tensor places = shares.reshape({shares.size()}) * maximum(known - 1, 0);
  if (!skip_nan) places = where(known < rows.shape(-1), rows.shape(-1) - 1, places);
  const Tensor values = interpolated(sorted, settled(places.astype(DType::Float64), interpolation));
  Shape shape = shares.shape();
  for (const std::int64_t length : geometry.result_shape(keepdims)) shape.push_back(length);
  return formula.rounded(moveaxis(values, {-1}, {0}).reshape(shape));
}

Tensor cov(const Tensor& x, double correction, const std::optional<Tensor>& frequencies,
           const std::optional<Tensor>& weights) {
  if (x.ndim() > 2) fail(ErrorKind::Shape, "cov: shape {} has more than two axes", x.shape());
  if (frequencies && is_inexact(frequencies->dtype())) {
    fail(ErrorKind::DType, "cov: frequencies must be integers, not {}", frequencies->dtype());
  }
  const ops::Formula formula("cov", {x}, true);
  const Tensor rows = (x.ndim() == 2 ? x : x.reshape({1, x.size()}))
                          .astype(promote_types(x.dtype(), DType::Float64));
  const Tensor importance = observation_weights(weights, rows);
  const Tensor counted = observation_weights(frequencies, rows) * importance;
  const Tensor total = sum(counted);
  const Tensor degrees = total - correction * sum(counted * importance) / total;
  const Tensor errors = rows - sum(rows * counted, 1, true) / total;
  const Tensor result = matmul(errors * counted, ops::adjoint(errors)) / relu(degrees);
  return formula.rounded(x.ndim() == 2 ? result : result.reshape({}));
}

Tensor bincount(const Tensor& x, const std::optional<Tensor>& weights, std::int64_t minlength) {
  if (is_inexact(x.dtype())) fail(ErrorKind::DType, "bincount: not defined for {}", x.dtype());
  if (x.ndim() != 1) fail(ErrorKind::Shape, "bincount: shape {} is not a vector", x.shape());
  if (minlength < 0) fail(ErrorKind::Value, "bincount: minlength {} is negative", minlength);
  const Tensor bins = x.astype(DType::Int64);
  ops::require_all((bins >= 0) & (bins < std::numeric_limits<std::int64_t>::max()), x,
                   "values must lie from 0 to 2^63 - 2", "bincount");
  const std::int64_t needed = x.size() == 0 ? 0 : max(bins).item<std::int64_t>() + 1;
  return tally(bins, std::max(needed, minlength), weights, "bincount");
}

Histogram histogram(const Tensor& x, const Tensor& edges, const std::optional<Tensor>& weights,
                    bool density) {
  constexpr std::string_view kName = "histogram";
  const ops::Formula formula(kName, {x});
  if (edges.ndim() != 1 || edges.size() < 2) {
    fail(ErrorKind::Shape, "histogram: the edges must be a vector of two or more, not of shape {}",
         edges.shape());
  }
  if (is_complex(edges.dtype())) fail(ErrorKind::DType, "histogram: the edges must be real");
  ops::check_same_device(x.device(), edges.device(), kName);
  const bool exact = !is_inexact(x.dtype()) && !is_inexact(edges.dtype());
  const DType dtype = exact ? promote(x.dtype(), edges.dtype(), kName) : DType::Float64;
  const Tensor bounds = edges.detach().astype(dtype);
  const Tensor rights = bounds[Slice{.start = 1}];
  ops::require_all(rights >= bounds[Slice{.stop = -1}], rights,
                   "no edge may lie below the one before", kName);
  // Bin zero and the one after the last take what lies outside.
  const std::int64_t count = rights.size();
  const Tensor values = x.detach().astype(dtype).reshape({x.size()});
  const Tensor bins = where(values == bounds[-1], count, ops::search_rows(bounds, values, true));
  const Tensor counts =
      copy(tally(bins.reshape(x.shape()), count + 2, weights, kName)[Slice{1, count + 1}]);
  if (!density) return {counts, edges};
  const Tensor wide = counts.astype(promote_types(counts.dtype(), DType::Float64));
  const Tensor densities = wide / sum(wide) / diff(bounds.astype(DType::Float64));
  return {
      is_inexact(counts.dtype()) ? densities.astype(counts.dtype()) : formula.rounded(densities),
      edges};
}

Histogram histogram(const Tensor& x, std::int64_t bins, std::optional<double> low,
                    std::optional<double> high, const std::optional<Tensor>& weights,
                    bool density) {
  if (is_complex(x.dtype())) fail(ErrorKind::DType, "histogram: not defined for {}", x.dtype());
  if (bins < 1 || bins == std::numeric_limits<std::int64_t>::max()) {
    fail(ErrorKind::Value, "histogram: there cannot be {} bins", bins);
  }
  if (!low) low = x.size() == 0 ? 0 : min(x.detach()).item<double>();
  if (!high) high = x.size() == 0 ? 1 : max(x.detach()).item<double>();
  if (!std::isfinite(*low) || !std::isfinite(*high) || *low > *high) {
    fail(ErrorKind::Value, "histogram: there is no finite range from {} to {}", *low, *high);
  }
  const double margin = *low == *high ? 0.5 : 0;
  const DType dtype = is_float(x.dtype()) ? compute_dtype(x.dtype()) : DType::Float64;
  return histogram(x, linspace(*low - margin, *high + margin, bins + 1, true, dtype, x.device()),
                   weights, density);
}

}  // namespace ndloom
