#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ndloom/sorting.h"
#include "ndloom/tensor.h"

namespace ndloom {

/// The squared deviations' sum over `count - correction`; NaN unless that is above zero.
Tensor var(const Tensor& x, const Axes& axes = {}, bool keepdims = false, double correction = 0);
/// Its square root.
Tensor stddev(const Tensor& x, const Axes& axes = {}, bool keepdims = false, double correction = 0);
/// The same under its Python name, which must be written `ndloom::std` to tell it from the
/// namespace.
inline Tensor std(const Tensor& x, const Axes& axes = {}, bool keepdims = false,
                  double correction = 0) {
  return stddev(x, axes, keepdims, correction);
}
/// The covariances of the rows of `x`, whose columns are observations; of a vector, its variance.
/// Each observation counts as often as its integer frequency, and with its weight.
Tensor cov(const Tensor& x, double correction = 1, const std::optional<Tensor>& frequencies = {},
           const std::optional<Tensor>& weights = {});
/// How many elements are not zero, as int64.
Tensor count_nonzero(const Tensor& x, const Axes& axes = {}, bool keepdims = false);

/// These leave out the elements that are NaN.
Tensor nansum(const Tensor& x, const Axes& axes = {}, bool keepdims = false,
              std::optional<DType> dtype = {});
Tensor nanprod(const Tensor& x, const Axes& axes = {}, bool keepdims = false,
               std::optional<DType> dtype = {});
Tensor nanmean(const Tensor& x, const Axes& axes = {}, bool keepdims = false);

/// The values below which the shares `q` of the elements lie; the axes of `q` come first. Between
/// two elements, `interpolation` is `linear`, `lower`, `higher`, `nearest` or `midpoint`. The
/// result is NaN if there are no elements, or if one is NaN and `skip_nan` is not set.
Tensor quantile(const Tensor& x, const Operand& q, const Axes& axes = {}, bool keepdims = false,
                std::string_view interpolation = "linear", bool skip_nan = false);

/// How often each integer from zero on occurs in the vector `x`, or the sum of its `weights`.
Tensor bincount(const Tensor& x, const std::optional<Tensor>& weights = {},
                std::int64_t minlength = 0);
struct Histogram {
  Tensor counts;
  Tensor edges;
};
/// How many elements lie in each bin, or the sum of their `weights`; with `density`, scaled to
/// integrate to one. A bin includes its left edge, and the last one its right edge too.
Histogram histogram(const Tensor& x, const Tensor& edges, const std::optional<Tensor>& weights = {},
                    bool density = false);
/// The same for equal bins from `low` to `high`, which are by default the extremes of `x`.
Histogram histogram(const Tensor& x, std::int64_t bins = 10, std::optional<double> low = {},
                    std::optional<double> high = {}, const std::optional<Tensor>& weights = {},
                    bool density = false);

/// Running totals along `axis`, which a vector need not name, with the dtypes of `sum`.
/// `include_initial` puts the total of no elements first.
Tensor cumulative_sum(const Tensor& x, std::optional<std::int64_t> axis = {},
                      std::optional<DType> dtype = {}, bool include_initial = false);
Tensor cumulative_prod(const Tensor& x, std::optional<std::int64_t> axis = {},
                       std::optional<DType> dtype = {}, bool include_initial = false);
/// Running extremes, which stay NaN from the first NaN on. Of equal elements, the last is chosen.
Tensor cumulative_max(const Tensor& x, std::optional<std::int64_t> axis = {});
Tensor cumulative_min(const Tensor& x, std::optional<std::int64_t> axis = {});
ValuesAndIndices cumulative_max_with_indices(const Tensor& x,
                                             std::optional<std::int64_t> axis = {});
ValuesAndIndices cumulative_min_with_indices(const Tensor& x,
                                             std::optional<std::int64_t> axis = {});
/// The `n`-th differences of neighbours along `axis`, after joining on `prepend` and `append`.
Tensor diff(const Tensor& x, std::int64_t axis = -1, std::int64_t n = 1,
            const std::optional<Tensor>& prepend = {}, const std::optional<Tensor>& append = {});

/// None of these overflows on large inputs.
Tensor logsumexp(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor softmax(const Tensor& x, const Axes& axes = -1);
Tensor log_softmax(const Tensor& x, const Axes& axes = -1);

}  // namespace ndloom
