#pragma once

#include <cstdint>
#include <optional>

#include "ndloom/tensor.h"

/// Reductions over any axes, all of them by default. `keepdims` leaves those axes with length one.
namespace ndloom {

/// Bools and integers give int64 (unsigned ones uint64) unless `dtype` says otherwise. Floats
/// accumulate in float64.
Tensor sum(const Tensor& x, const Axes& axes = {}, bool keepdims = false,
           std::optional<DType> dtype = {});
/// The product, with the dtypes of `sum`.
Tensor prod(const Tensor& x, const Axes& axes = {}, bool keepdims = false,
            std::optional<DType> dtype = {});
/// Bools and integers give float32. The mean of nothing is NaN.
Tensor mean(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
/// The `ord`-norm of the elements, taken as one vector. `ord` may be zero, negative or infinite.
Tensor norm(const Tensor& x, const Axes& axes = {}, bool keepdims = false, double ord = 2);

/// NaN if any element is. Ties share the gradient evenly.
Tensor max(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor min(const Tensor& x, const Axes& axes = {}, bool keepdims = false);

/// The int64 position of the first NaN, else of the first extreme. Over several axes it counts
/// through them in row-major order.
Tensor argmax(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor argmin(const Tensor& x, const Axes& axes = {}, bool keepdims = false);

/// Whether all elements, or any, are not zero.
Tensor all(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor any(const Tensor& x, const Axes& axes = {}, bool keepdims = false);

}  // namespace ndloom
