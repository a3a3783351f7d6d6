#pragma once

#include <cstdint>
#include <optional>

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
Tensor count_nonzero(const Tensor& x, const Axes& axes = {}, bool keepdims = false);

/// Running totals along `axis`, which a vector need not name, with the dtypes of `sum`.
/// `include_initial` puts the total of no elements first.
Tensor cumulative_sum(const Tensor& x, std::optional<std::int64_t> axis = {},
                      std::optional<DType> dtype = {}, bool include_initial = false);
Tensor cumulative_prod(const Tensor& x, std::optional<std::int64_t> axis = {},
                       std::optional<DType> dtype = {}, bool include_initial = false);
/// The `n`-th differences of neighbours along `axis`, after joining on `prepend` and `append`.
Tensor diff(const Tensor& x, std::int64_t axis = -1, std::int64_t n = 1,
            const std::optional<Tensor>& prepend = {}, const std::optional<Tensor>& append = {});

/// None of these overflows on large inputs.
Tensor logsumexp(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor softmax(const Tensor& x, const Axes& axes = -1);
Tensor log_softmax(const Tensor& x, const Axes& axes = -1);

}  // namespace ndloom
