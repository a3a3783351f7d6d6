#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "ndloom/tensor.h"

namespace ndloom {

/// The same elements in row-major order under another shape, in which one length may be -1.
/// A view where the strides allow; `copy` set to true or false insists on one or the other.
Tensor reshape(const Tensor& x, const Shape& shape, std::optional<bool> copy = {});
/// `reshape` with the axes from `first` to `last` merged into one. It is a template so that a
/// program's own `flatten` comes first.
template <class = void>
Tensor flatten(const Tensor& x, std::int64_t first = 0, std::int64_t last = -1) {
  return x.flatten(first, last);
}
/// A view whose axis `i` is `x`'s axis `axes[i]`.
Tensor permute_dims(const Tensor& x, const Dims& axes);
/// A view with the last two axes swapped.
Tensor matrix_transpose(const Tensor& x);
/// A view with two axes swapped.
Tensor swapaxes(const Tensor& x, std::int64_t first, std::int64_t second);
/// A view of any elements of the storage of `x`. `offset` counts from the start of that, as
/// `x.storage_offset()` does.
Tensor as_strided(const Tensor& x, const Shape& shape, const Strides& strides, std::int64_t offset);
/// A view of the same bytes as another dtype. If the sizes differ, the last axis changes length
/// and must have no gaps. Gradients pass only between a complex dtype and that of its parts.
Tensor reinterpret(const Tensor& x, DType dtype);
/// A view with an axis of length one at each of `axes`, which are counted in the result.
Tensor expand_dims(const Tensor& x, const Axes& axes);
/// A view without `axes`, which must have length one; by default without all such axes.
Tensor squeeze(const Tensor& x, const Axes& axes = {});
/// A view that repeats `x` to fill `shape`. It cannot be written where it repeats.
Tensor broadcast_to(const Tensor& x, const Shape& shape);
/// The reverse: the sums over the axes along which `shape` broadcasts to that of `x`.
Tensor sum_to_shape(const Tensor& x, const Shape& shape);

/// The tensors joined along an existing axis, in their promoted dtype.
Tensor concat(const std::vector<Tensor>& tensors, std::int64_t axis = 0);

/// A row-major copy.
Tensor copy(const Tensor& x);
/// `x` if it is row-major, else a row-major copy.
Tensor contiguous(const Tensor& x);
/// `x` in another dtype; `x` itself if it has that dtype and `copy` is false. Integers wrap; floats
/// going to integers are truncated and clamped to the range, and NaN gives zero.
Tensor astype(const Tensor& x, DType dtype, bool copy = true);

/// A view with the axes `source` at the places `destination`, and the others in their old order.
Tensor moveaxis(const Tensor& x, const Dims& source, const Dims& destination);
/// A view with the order of the elements reversed along `axes`.
Tensor flip(const Tensor& x, const Axes& axes = {});
/// A view of the diagonal that lies `offset` above the main one of the last two axes.
Tensor diagonal(const Tensor& x, std::int64_t offset = 0);
/// A view turned by `k` right angles, from the first of two axes toward the second.
Tensor rot90(const Tensor& x, std::int64_t k = 1, const Dims& axes = {0, 1});
/// A view of the runs of `size` slices along `axis` that start `step` apart. Each run lies along a
/// new last axis.
Tensor sliding_windows(const Tensor& x, std::int64_t size, std::int64_t step = 1,
                       std::int64_t axis = -1);
/// Views of one shape.
std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors);
/// Views of the slices along `axis`, without that axis.
std::vector<Tensor> unstack(const Tensor& x, std::int64_t axis = 0);
/// Views of consecutive parts with the given lengths. One length alone is repeated as need be, and
/// the last part may then be shorter.
std::vector<Tensor> split(const Tensor& x, const Dims& lengths, std::int64_t axis = 0);
/// Views of at most `count` parts of equal length, but for the last.
std::vector<Tensor> chunk(const Tensor& x, std::int64_t count, std::int64_t axis = 0);
/// Views of exactly `count` parts, of which the first may be one longer than the rest.
std::vector<Tensor> split_evenly(const Tensor& x, std::int64_t count, std::int64_t axis = 0);
/// Views of the parts before, between and after `cuts`, which are read as the bounds of slices.
std::vector<Tensor> split_at(const Tensor& x, const Dims& cuts, std::int64_t axis = 0);

/// Tensors of one shape, joined along a new axis.
Tensor stack(const std::vector<Tensor>& tensors, std::int64_t axis = 0);
/// Copies of the whole, side by side: `repetitions` of them along each of the last axes.
Tensor tile(const Tensor& x, const Dims& repetitions);
/// Each slice along `axis`, or each element, repeated by one count or by its own.
Tensor repeat(const Tensor& x, const Operand& repeats, std::optional<std::int64_t> axis = {});
/// The elements shifted along `axes`, or in row-major order, wrapping around.
Tensor roll(const Tensor& x, const Dims& shifts, const Axes& axes = {});
/// Adds `widths[i].first` elements before axis `i` and `.second` after it. `mode` is `constant`
/// (filled with `value`), `edge`, `reflect`, `symmetric` (which mirrors the edge too) or `wrap`.
Tensor pad(const Tensor& x, const std::vector<std::pair<std::int64_t, std::int64_t>>& widths,
           std::string_view mode = "constant", const Scalar& value = 0);
/// A copy under any shape. It keeps the elements that fit, in row-major order, and adds zeros.
Tensor resize(const Tensor& x, const Shape& shape);
/// A vector as the `k`-th diagonal of a matrix of zeros, or a copy of a matrix's `k`-th diagonal.
Tensor diag(const Tensor& x, std::int64_t k = 0);
/// Each matrix with zeros above, or below, its `k`-th diagonal.
Tensor tril(const Tensor& x, std::int64_t k = 0);
Tensor triu(const Tensor& x, std::int64_t k = 0);
/// Each matrix with zeros but for the main diagonal, `lower` below it and `upper` above. A negative
/// count keeps that whole side.
Tensor band_part(const Tensor& x, std::int64_t lower, std::int64_t upper);
/// The int64 rows, and below them the columns, of the places that `tril` and `triu` keep.
Tensor tril_indices(std::int64_t rows, std::int64_t columns, std::int64_t k = 0,
                    Device device = {});
Tensor triu_indices(std::int64_t rows, std::int64_t columns, std::int64_t k = 0,
                    Device device = {});
/// Matrices of zeros across two axes of the result, with the last axis of `x` as their `k`-th
/// diagonal.
Tensor diag_embed(const Tensor& x, std::int64_t k = 0, const Dims& axes = {-2, -1});
/// A matrix of zeros with `blocks` along its diagonal, in their promoted dtype. A vector is a row.
Tensor block_diag(const std::vector<Tensor>& blocks);
/// The first `count` powers of each element along a new last axis, highest first unless
/// `increasing`. By default they are as many as the last axis is long. Its dtypes are `prod`'s.
Tensor vander(const Tensor& x, std::optional<std::int64_t> count = {}, bool increasing = false);

/// For each vector, the grid of its coordinates. `indexing` is `ij`, or `xy` to swap the first two
/// axes.
std::vector<Tensor> meshgrid(const std::vector<Tensor>& vectors, std::string_view indexing = "xy");
/// A row for each way to take one element from every vector; the last varies fastest.
Tensor cartesian_prod(const std::vector<Tensor>& vectors);
/// A row for each way to choose `count` of a vector's elements, in the order of their positions.
Tensor combinations(const Tensor& x, std::int64_t count = 2, bool with_replacement = false);

/// Copies of images, whose last axes are channels, rows and columns. Each `side * side`
/// neighbouring channels become one, whose pixels are squares of that side; and the reverse.
Tensor pixel_shuffle(const Tensor& x, std::int64_t side);
Tensor pixel_unshuffle(const Tensor& x, std::int64_t side);
/// The same, but it is the channels for one place in the square that are neighbours.
Tensor depth_to_space(const Tensor& x, std::int64_t side);
Tensor space_to_depth(const Tensor& x, std::int64_t side);
/// A copy whose slices along `axis` are taken from each of `groups` equal runs in turn.
Tensor channel_shuffle(const Tensor& x, std::int64_t groups, std::int64_t axis = 1);

}  // namespace ndloom
