#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ndloom/sorting.h"
#include "ndloom/tensor.h"

namespace ndloom {

/// The squared deviations' sum over `count - correction`; NaN unless that is above zero. This and
/// the other spreads stay in range whenever their result does, and an offset costs them no digits.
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
/// Pearson's correlation between each two rows of `x`.
Tensor corrcoef(const Tensor& x);
/// The mean in which each element counts with its weight. The weights broadcast to `x`, but a
/// vector of them lies along the axis if just one is chosen.
Tensor average(const Tensor& x, const Tensor& weights, const Axes& axes = {},
               bool keepdims = false);
/// The exact mean of integers, rounded toward zero, in their own dtype.
Tensor truncated_mean(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
/// How many elements are not zero, as int64.
Tensor count_nonzero(const Tensor& x, const Axes& axes = {}, bool keepdims = false);

/// These leave out the elements that are NaN.
Tensor nansum(const Tensor& x, const Axes& axes = {}, bool keepdims = false,
              std::optional<DType> dtype = {});
Tensor nanprod(const Tensor& x, const Axes& axes = {}, bool keepdims = false,
               std::optional<DType> dtype = {});
Tensor nanmean(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor nanvar(const Tensor& x, const Axes& axes = {}, bool keepdims = false, double correction = 0);
Tensor nanstd(const Tensor& x, const Axes& axes = {}, bool keepdims = false, double correction = 0);

/// These leave out the elements at which `mask`, which broadcasts to `x`, is zero. With `centre`,
/// deviations are measured from that in place of the mean.
Tensor masked_mean(const Tensor& x, const Tensor& mask, const Axes& axes = {},
                   bool keepdims = false);
Tensor masked_var(const Tensor& x, const Tensor& mask, const Axes& axes = {}, bool keepdims = false,
                  double correction = 0, const std::optional<Tensor>& centre = {});
Tensor masked_std(const Tensor& x, const Tensor& mask, const Axes& axes = {}, bool keepdims = false,
                  double correction = 0, const std::optional<Tensor>& centre = {});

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

/// The next three take samples `y` of a function along `axis`. `spacing` is the step between them,
/// or a vector of their coordinates, or coordinates that broadcast with `y`.
/// The integral by the trapezoid rule, and its running totals, which are one fewer than the
/// samples.
Tensor trapezoid(const Tensor& y, const Operand& spacing = 1, std::int64_t axis = -1);
Tensor cumulative_trapezoid(const Tensor& y, const Operand& spacing = 1, std::int64_t axis = -1);
/// The slope at each sample, from the parabola through it and its neighbours. At the two ends it is
/// that of the nearest line, or with an `edge_order` of two that of the nearest parabola.
Tensor gradient(const Tensor& y, const Operand& spacing = 1, std::int64_t axis = -1,
                std::int64_t edge_order = 1);
/// The values at `x` of the straight lines through `values` at the rising `points`, which are
/// vectors. Beyond the ends they are `left` and `right`, or by default the nearest value.
Tensor interp(const Tensor& x, const Tensor& points, const Tensor& values,
              const std::optional<Operand>& left = {}, const std::optional<Operand>& right = {});

/// None of these overflows on large inputs.
Tensor logsumexp(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
/// `log(cumulative_sum(exp(x)))`.
Tensor logcumsumexp(const Tensor& x, std::int64_t axis = -1);
Tensor softmax(const Tensor& x, const Axes& axes = -1);
Tensor log_softmax(const Tensor& x, const Axes& axes = -1);

}  // namespace ndloom
