#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ndloom/tensor.h"

namespace ndloom {

/// The same elements in row-major order under another shape, in which one length may be -1.
/// A view where the strides allow; `copy` set to true or false insists on one or the other.
Tensor reshape(const Tensor& x, const Shape& shape, std::optional<bool> copy = {});
/// A view whose axis `i` is `x`'s axis `axes[i]`.
Tensor permute_dims(const Tensor& x, const Dims& axes);
/// A view with the last two axes swapped.
Tensor matrix_transpose(const Tensor& x);
/// A view with an axis of length one at each of `axes`, which are counted in the result.
Tensor expand_dims(const Tensor& x, const Axes& axes);
/// A view without `axes`, which must have length one; by default without all such axes.
Tensor squeeze(const Tensor& x, const Axes& axes = {});
/// A view that repeats `x` to fill `shape`. It cannot be written where it repeats.
Tensor broadcast_to(const Tensor& x, const Shape& shape);

/// The tensors joined along an existing axis, in their promoted dtype.
Tensor concat(const std::vector<Tensor>& tensors, std::int64_t axis = 0);

/// A row-major copy.
Tensor copy(const Tensor& x);
/// `x` if it is row-major, else a row-major copy.
Tensor contiguous(const Tensor& x);
/// `x` in another dtype; `x` itself if it has that dtype and `copy` is false. Integers wrap; floats
/// going to integers are truncated and clamped to the range, and NaN gives zero.
Tensor astype(const Tensor& x, DType dtype, bool copy = true);

}  // namespace ndloom
