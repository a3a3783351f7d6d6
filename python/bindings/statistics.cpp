// Statistics beyond the plain reductions: moments, ranks, sampled functions and totals by group.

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

using OptionalAxis = std::optional<std::int64_t>;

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

Tensors parts_of(const ValuesAndIndices& chosen) { return {chosen.values, chosen.indices}; }
Tensors parts_of(const Unique& found) {
  return {found.values, found.indices, found.inverse_indices, found.counts};
}

/// A function whose result has named parts, as one that returns them in a row.
template <auto kFunction, class... Arguments>
Tensors in_parts(const Tensor& x, Arguments... arguments) {
  return parts_of(kFunction(x, arguments...));
}

void bind_moments(nb::module_& module, nb::module_& parts) {
  const auto axis = "axis"_a = nb::none();
  const auto keepdims = "keepdims"_a = false;
  const auto correction = "correction"_a = 0.0;
  define(module, "nanvar", nanvar, "x"_a, axis, nb::kw_only(), keepdims, correction,
         "`var` of the elements that are not NaN.");
  define(module, "nanstd", nanstd, "x"_a, axis, nb::kw_only(), keepdims, correction,
         "`std` of the elements that are not NaN.");
  define(module, "corrcoef", corrcoef, "x"_a, "Pearson's correlation between each two rows.");
  define(module, "average", average, "x"_a, "weights"_a, axis, nb::kw_only(), keepdims,
         "The mean in which each element counts with its weight. The weights broadcast to `x`, but "
         "a vector of them lies along the axis if just one is chosen.");
  define(parts, "truncated_mean", truncated_mean, "x"_a, axis, nb::kw_only(), keepdims,
         "The exact mean of integers, rounded toward zero, in their own dtype.");
  define(parts, "masked_mean", masked_mean, "x"_a, "mask"_a, axis, nb::kw_only(), keepdims,
         "`mean` of the elements at which `mask` is not zero.");
  define(parts, "masked_var", masked_var, "x"_a, "mask"_a, axis, nb::kw_only(), keepdims,
         correction, "centre"_a = nb::none(),
         "`var` of the elements at which `mask` is not zero, about `centre` or their mean.");
  define(parts, "masked_std", masked_std, "x"_a, "mask"_a, axis, nb::kw_only(), keepdims,
         correction, "centre"_a = nb::none(), "The square root of `masked_var`.");
}

void bind_calculus(nb::module_& module) {
  const auto spacing = "spacing"_a = 1;
  const auto axis = "axis"_a = -1;
  define(module, "trapezoid", trapezoid, "y"_a, spacing, nb::kw_only(), axis,
         "The integral along `axis` by the trapezoid rule. `spacing` is the step between the "
         "samples, or a vector of their coordinates, or coordinates that broadcast with `y`.");
  define(module, "cumulative_trapezoid", cumulative_trapezoid, "y"_a, spacing, nb::kw_only(), axis,
         "The running totals of `trapezoid`, which are one fewer than the samples.");
  define(module, "gradient", gradient, "y"_a, spacing, nb::kw_only(), axis, "edge_order"_a = 1,
         "The slope along `axis` at each of the samples `y`, estimated from its neighbours. "
         "`spacing` is that of `trapezoid`. For derivatives of a program, see `grad`.");
  define(module, "interp", interp, "x"_a, "points"_a, "values"_a, nb::kw_only(),
         "left"_a = nb::none(), "right"_a = nb::none(),
         "The values at `x` of the straight lines through `values` at the rising `points`. Beyond "
         "the ends they are `left` and `right`, or by default the nearest value.");
  define(module, "logcumsumexp", logcumsumexp, "x"_a, axis,
         "log(cumulative_sum(exp(x))) along `axis`, without overflow.");
}

void bind_ranks(nb::module_& module, nb::module_& parts) {
  const auto axis = "axis"_a = nb::none();
  const auto keepdims = "keepdims"_a = false;
  define(module, "nanmedian", nanmedian, "x"_a, axis, nb::kw_only(), keepdims,
         "`median` of the elements that are not NaN.");
  define(parts, "nanmedian_with_indices", in_parts<nanmedian_with_indices, const Axes&, bool>,
         "x"_a, axis, nb::kw_only(), keepdims,
         "`median_with_indices` of the elements that are not NaN.");
  define(parts, "kthvalue", in_parts<kthvalue, std::int64_t, const Axes&, bool>, "x"_a, "k"_a, axis,
         nb::kw_only(), keepdims, "The `k`-th smallest element, counting from one, and its index.");
  define(parts, "in_top_k", in_top_k, "scores"_a, "targets"_a, "k"_a,
         "For each row, whether fewer than `k` scores exceed that of its target.");
  define(parts, "unique_unsorted", in_parts<unique_unsorted>, "x"_a,
         "`unique_all`, with the values in the order in which they first occur.");
  define(parts, "unique_slices", in_parts<unique_slices, std::int64_t>, "x"_a, "axis"_a,
         "`unique_all` for the slices along `axis`.");
}

}  // namespace

void bind_statistics(nb::module_& module, nb::module_& parts) {
  bind_moments(module, parts);
  bind_calculus(module);
  bind_ranks(module, parts);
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
  define(parts, "unique_consecutive", in_parts<unique_consecutive, OptionalAxis>, "x"_a, axis);
  define(module, "bincount", bincount, "x"_a, "weights"_a = nb::none(), "minlength"_a = 0,
         "How often each integer from zero on occurs in the vector `x`, or its weights' sum.");
  define(module, "scatter_reduce", scatter_reduce, "x"_a, "axis"_a, "indices"_a, "values"_a,
         "reduce"_a, nb::kw_only(), "include_self"_a = true,
         "A copy of `x` in which each place that `scatter` would write holds the 'sum', 'prod', "
         "'mean', 'amax' or 'amin' of its values, and of its old one if `include_self`.");
  define(parts, "cumulative_max_with_indices", in_parts<cumulative_max_with_indices, OptionalAxis>,
         "x"_a, axis);
  define(parts, "cumulative_min_with_indices", in_parts<cumulative_min_with_indices, OptionalAxis>,
         "x"_a, axis);
  define(parts, "histogram", in_equal_bins, "x"_a, "bins"_a, "low"_a.none(), "high"_a.none(),
         "weights"_a.none(), "density"_a);
  define(parts, "histogram_with_edges", between_edges, "x"_a, "edges"_a, "weights"_a.none(),
         "density"_a);
}

}  // namespace ndloom::python
