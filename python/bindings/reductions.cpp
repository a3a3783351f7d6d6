// Reductions, statistics and order. Results of several parts are named in Python.

#include "adapter.h"
#include "module.h"
#include "ndloom/autograd.h"
#include "ndloom/linalg.h"
#include "ndloom/reduction.h"
#include "ndloom/sorting.h"
#include "ndloom/statistics.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

template <class Result, class... More, class... Extra>
void define_reduction(nb::module_& module, const char* name,
                      Result (*reduction)(const Tensor&, const Axes&, bool, More...),
                      const Extra&... extra) {
  define(module, name, reduction, "x"_a, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false,
         extra...);
}

template <ValuesAndIndices (*kReduction)(const Tensor&, const Axes&, bool)>
Tensors as_pair(const Tensor& x, const Axes& axes, bool keepdims) {
  const auto [values, indices] = kReduction(x, axes, keepdims);
  return {values, indices};
}

void bind_totals(nb::module_& module) {
  define_reduction(
      module, "sum", sum, "dtype"_a = nb::none(),
      "The sum over `axis`, or of everything. Bools and integers give 64-bit integers.");
  define_reduction(module, "prod", prod, "dtype"_a = nb::none(),
                   "The product over `axis`, or of everything, with the dtypes of `sum`.");
  define_reduction(
      module, "norm", norm, "ord"_a = 2.0,
      "The `ord`-norm of the elements along `axis`, or of them all, taken as one vector.");
  define_reduction(module, "mean", mean, "The mean over `axis`, or of everything.");
  define_reduction(module, "var", var, "correction"_a = 0.0,
                   "The sum of squared deviations over the count less `correction`.");
  define_reduction(module, "std", stddev, "correction"_a = 0.0, "The square root of `var`.");
  define_reduction(module, "all", all, "Whether no element is zero.");
  define_reduction(module, "any", any, "Whether some element is not zero.");
  define_reduction(module, "count_nonzero", count_nonzero, "How many elements are not zero.");
  define_reduction(module, "logsumexp", logsumexp, "log(sum(exp(x))), without overflow.");
  define(module, "softmax", softmax, "x"_a, "axis"_a.none() = -1,
         "exp(x), scaled to sum to one over `axis`.");
  define(module, "log_softmax", log_softmax, "x"_a, "axis"_a.none() = -1,
         "log(softmax(x)), without underflow.");
  const auto define_scan = [&](const char* name, auto* scan, const char* summary) {
    define(module, name, scan, "x"_a, "axis"_a = nb::none(), nb::kw_only(), "dtype"_a = nb::none(),
           "include_initial"_a = false, summary);
  };
  define_scan("cumulative_sum", cumulative_sum,
              "Running sums along `axis`; `include_initial` puts a zero first.");
  define_scan("cumulative_prod", cumulative_prod,
              "Running products along `axis`; `include_initial` puts a one first.");
  define(module, "diff", diff, "x"_a, nb::kw_only(), "axis"_a = -1, "n"_a = 1,
         "prepend"_a = nb::none(), "append"_a = nb::none(),
         "The `n`-th differences of neighbours along `axis`.");
}

void bind_order(nb::module_& module) {
  define_reduction(module, "max", max, "The largest element, or NaN if there is one.");
  define_reduction(module, "min", min, "The smallest element, or NaN if there is one.");
  define_reduction(module, "argmax", argmax,
                   "The position of the first NaN, else the first maximum.");
  define_reduction(module, "argmin", argmin,
                   "The position of the first NaN, else the first minimum.");
  define_reduction(module, "median", median,
                   "The middle element, or the mean of the two; NaN if there is one.");
  const auto define_sort = [&](const char* name, auto* function, const char* summary) {
    define(module, name, function, "x"_a, "axis"_a = -1, nb::kw_only(), "descending"_a = false,
           "stable"_a = true, summary);
  };
  // `stable=False` only permits another order of equal elements.
  define_sort(
      "sort",
      +[](const Tensor& x, std::int64_t axis, bool descending, bool /*stable*/) {
        return sort(x, axis, descending);
      },
      "The elements in order along `axis`, NaN being the largest. It is always stable.");
  define_sort(
      "argsort",
      +[](const Tensor& x, std::int64_t axis, bool descending, bool /*stable*/) {
        return argsort(x, axis, descending);
      },
      "The positions that put `x` in order along `axis`. It is always stable.");
  define(module, "searchsorted", searchsorted, "sorted"_a, "values"_a, nb::kw_only(),
         "side"_a = "left", "sorter"_a = nb::none(),
         "Where each of `values` would go in the vector `sorted`.");
  define(module, "unique_values", unique_values, "x"_a,
         "The distinct elements, in order. No two NaNs are equal.");
  define(module, "isin", isin, "elements"_a, "candidates"_a, nb::kw_only(), "invert"_a = false,
         "Whether each element is among the candidates.");
}

}  // namespace

void bind_reductions(nb::module_& module, nb::module_& parts) {
  bind_totals(module);
  bind_order(module);
  define_reduction(parts, "max_with_indices", as_pair<max_with_indices>);
  define_reduction(parts, "min_with_indices", as_pair<min_with_indices>);
  define_reduction(parts, "median_with_indices", as_pair<median_with_indices>);
  define_reduction(parts, "mode", as_pair<mode>);
  define(
      parts, "topk", +[](const Tensor& x, std::int64_t k, std::int64_t axis, bool largest) {
        const auto [values, indices] = topk(x, k, axis, largest);
        return Tensors{values, indices};
      });
  define(
      parts, "unique_all", +[](const Tensor& x) {
        const auto [values, indices, inverse_indices, counts] = unique_all(x);
        return Tensors{values, indices, inverse_indices, counts};
      });
}

}  // namespace ndloom::python
