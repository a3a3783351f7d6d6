// Statistics that skip NaN, running extremes, quantiles, covariances, runs and totals by group.

#include "ndloom/statistics.h"
#include "adapter.h"
#include "module.h"
#include "ndloom/autograd.h"
#include "ndloom/indexing.h"
#include "ndloom/linalg.h"
#include "ndloom/sorting.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

template <ValuesAndIndices (*kScan)(const Tensor&, std::optional<std::int64_t>)>
Tensors scanned_pair(const Tensor& x, std::optional<std::int64_t> axis) {
  const auto [values, indices] = kScan(x, axis);
  return {values, indices};
}

Tensors in_equal_bins(const Tensor& x, std::int64_t bins, std::optional<double> low,
                      std::optional<double> high, const std::optional<Tensor>& weights,
                      bool density) {
  const auto [counts, edges] = histogram(x, bins, low, high, weights, density);
  return {counts, edges};
}

Tensor between_edges(const Tensor& x, const Tensor& edges, const std::optional<Tensor>& weights,
                     bool density) {
  return histogram(x, edges, weights, density).counts;
}

Tensors runs_of(const Tensor& x, std::optional<std::int64_t> axis) {
  const auto [values, indices, inverse_indices, counts] = unique_consecutive(x, axis);
  return {values, indices, inverse_indices, counts};
}

}  // namespace

void bind_statistics(nb::module_& module, nb::module_& parts) {
  const auto axis = "axis"_a = nb::none();
  define(module, "nansum", nansum, "x"_a, axis, nb::kw_only(), "keepdims"_a = false,
         "dtype"_a = nb::none(), "The sum of the elements that are not NaN.");
  define(module, "nanprod", nanprod, "x"_a, axis, nb::kw_only(), "keepdims"_a = false,
         "dtype"_a = nb::none(), "The product of the elements that are not NaN.");
  define(module, "nanmean", nanmean, "x"_a, axis, nb::kw_only(), "keepdims"_a = false,
         "The mean of the elements that are not NaN.");
  define(module, "cumulative_max", cumulative_max, "x"_a, axis,
         "Running maxima along `axis`, which are NaN from the first NaN on.");
  define(module, "cumulative_min", cumulative_min, "x"_a, axis,
         "Running minima along `axis`, which are NaN from the first NaN on.");
  define(
      module, "quantile", quantile, "x"_a, "q"_a, axis, nb::kw_only(), "keepdims"_a = false,
      "interpolation"_a = "linear", "skip_nan"_a = false,
      "The values below which the shares `q` of the elements lie; the axes of `q` come first.\n\n"
      "Between two elements, `interpolation` is 'linear', 'lower', 'higher', 'nearest' or "
      "'midpoint'. A NaN element makes the result NaN, unless `skip_nan` is set.");
  define(module, "cov", cov, "x"_a, nb::kw_only(), "correction"_a = 1.0,
         "frequencies"_a = nb::none(), "weights"_a = nb::none(),
         "The covariances of the rows of `x`, whose columns are observations. Each of those counts "
         "as often as its integer frequency, and with its weight.");
  define(parts, "unique_consecutive", runs_of, "x"_a, axis);
  define(module, "bincount", bincount, "x"_a, "weights"_a = nb::none(), "minlength"_a = 0,
         "How often each integer from zero on occurs in the vector `x`, or its weights' sum.");
  define(module, "scatter_reduce", scatter_reduce, "x"_a, "axis"_a, "indices"_a, "values"_a,
         "reduce"_a, nb::kw_only(), "include_self"_a = true,
         "A copy of `x` in which each place that `scatter` would write holds the 'sum', 'prod', "
         "'mean', 'amax' or 'amin' of its values, and of its old one if `include_self`.");
  define(parts, "cumulative_max_with_indices", scanned_pair<cumulative_max_with_indices>, "x"_a,
         axis);
  define(parts, "cumulative_min_with_indices", scanned_pair<cumulative_min_with_indices>, "x"_a,
         axis);
  define(parts, "histogram", in_equal_bins, "x"_a, "bins"_a, "low"_a.none(), "high"_a.none(),
         "weights"_a.none(), "density"_a);
  define(parts, "histogram_with_edges", between_edges, "x"_a, "edges"_a, "weights"_a.none(),
         "density"_a);
}

}  // namespace ndloom::python
