// How many values fall into each bin.

#include <cmath>

#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/order/rows.h"
#include "ops/support/axes.h"
#include "ops/support/checks.h"
#include "ops/support/selection.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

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

}  // namespace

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
  const ops::Widening widening(kName, {x});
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
      is_inexact(counts.dtype()) ? densities.astype(counts.dtype()) : widening.rounded(densities),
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
