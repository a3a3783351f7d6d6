#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "ndloom/tensor.h"

/// Reading and writing elements that other tensors choose. Indices may be negative, and are checked
/// before the call returns. Where one repeats in a write, the last value stays.
namespace ndloom {

/// One entry of a subscript: what a view takes, a tensor of integers, or a mask of bools.
struct Key {
  template <std::convertible_to<Index> T>
  Key(const T& entry) : basic(entry) {}
  Key(Tensor chooser) : basic(Slice{}), tensor(std::move(chooser)) {}

  Index basic;
  Tensor tensor;
};

/// NumPy's `x[keys]`: a copy if any key is a tensor, else a view. Either way, `=`, `+=` and the
/// like in the same statement write to `x`. Leave out the last argument.
inline Tensor index(const Tensor& x, const std::vector<Key>& keys,
                    const detail::Choice& choice = {}) {
  return choice.choose(x, &keys);
}
/// For a pointer to a function of two arguments. Calls choose the other.
template <class = void>
Tensor index(const Tensor& x, const std::vector<Key>& keys) {
  return detail::Choice().choose(x, &keys);
}
/// NumPy's `x[keys] = value`. With `accumulate` it adds instead, once for each repeat of an index.
void index_put(const Tensor& x, const std::vector<Key>& keys, const Operand& value,
               bool accumulate = false);

/// The slices at `indices` along `axis`, or the elements at them in row-major order.
Tensor take(const Tensor& x, const Tensor& indices, std::optional<std::int64_t> axis = {});
/// Each line along `axis`, read at the matching line of `indices`. The other axes broadcast.
Tensor take_along_axis(const Tensor& x, const Tensor& indices, std::int64_t axis = -1);
/// The same, but the other axes of `indices` may be shorter than those of `x`, and do not
/// broadcast.
Tensor gather(const Tensor& x, std::int64_t axis, const Tensor& indices);
/// A copy of `x` with `values` written, or added, where `gather` would read.
Tensor scatter(const Tensor& x, std::int64_t axis, const Tensor& indices, const Operand& values);
Tensor scatter_add(const Tensor& x, std::int64_t axis, const Tensor& indices,
                   const Operand& values);
/// A copy of `x` in which each place that `scatter` would write holds the `sum`, `prod`, `mean`,
/// `amax` or `amin` of its values, and of its old one if `include_self`. Integer means round down.
/// `divide` divides the old one by the values, toward zero for integers.
Tensor scatter_reduce(const Tensor& x, std::int64_t axis, const Tensor& indices,
                      const Operand& values, std::string_view reduce, bool include_self = true);

/// The last axis of `indices` holds positions along the first axes of `x`.
Tensor gather_nd(const Tensor& x, const Tensor& indices);
/// A copy of `x` with `values` written, or added, where `gather_nd` would read.
Tensor scatter_nd(const Tensor& x, const Tensor& indices, const Operand& values);
Tensor scatter_nd_add(const Tensor& x, const Tensor& indices, const Operand& values);

/// These write into `x` itself, where `take`, `gather` and `gather_nd` would read, and touch
/// nothing else. With `reduce`, they combine what meets in a place as `scatter_reduce` does.
void put(const Tensor& x, const Tensor& indices, const Operand& values,
         std::optional<std::int64_t> axis = {}, std::optional<std::string_view> reduce = {},
         bool include_self = true);
void scatter_into(const Tensor& x, std::int64_t axis, const Tensor& indices, const Operand& values,
                  std::optional<std::string_view> reduce = {}, bool include_self = true);
void scatter_nd_into(const Tensor& x, const Tensor& indices, const Operand& values,
                     std::optional<std::string_view> reduce = {}, bool include_self = true);

/// A copy of `x` with the first elements of `source`, in row-major order, where `mask` is true. `x`
/// and `mask` broadcast together.
Tensor masked_scatter(const Tensor& x, const Tensor& mask, const Tensor& source);
/// For each of `count` segments, the slices of `x` that have its id, combined as `scatter_reduce`
/// does. `ids` has the first axes of `x`, and a negative one leaves its slice out. `initial` joins
/// every segment; without it an empty one gives zero, or one for a product.
Tensor segment_reduce(const Tensor& x, const Tensor& ids, std::int64_t count,
                      std::string_view reduce = "sum", const std::optional<Scalar>& initial = {});
/// A copy in which the `i`-th slice along `batch_axis` has its first `lengths[i]` slices along
/// `axis` reversed.
Tensor reverse_sequence(const Tensor& x, const Tensor& lengths, std::int64_t axis,
                        std::int64_t batch_axis = 0);

/// For each axis of `shape`, the int64 coordinates of row-major positions. A position outside the
/// shape throws; unless `checked` is false, and then it wraps around.
std::vector<Tensor> unravel_index(const Tensor& positions, const Shape& shape, bool checked = true);
/// The reverse. Unless `checked`, a coordinate outside its axis counts on into the one before.
Tensor ravel_multi_index(const std::vector<Tensor>& coordinates, const Shape& shape,
                         bool checked = true);

/// For each axis, the positions along it of the elements that are not zero.
std::vector<Tensor> nonzero(const Tensor& x);
/// The same as a matrix, with a row for each element.
Tensor argwhere(const Tensor& x);
/// A new last axis of length `classes`, with a one at each index, which may not be negative.
Tensor one_hot(const Tensor& indices, std::int64_t classes, DType dtype = DType::Float32);
/// The same in bools, which are all false for an index that is negative or too large.
Tensor one_hot_mask(const Tensor& indices, std::int64_t classes);

}  // namespace ndloom
