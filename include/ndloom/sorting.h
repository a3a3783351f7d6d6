#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ndloom/tensor.h"

/// Order and sets. Sorts are stable, and NaN counts as the largest value.
namespace ndloom {

struct ValuesAndIndices {
  Tensor values;
  Tensor indices;
};

/// The elements in order along `axis`, and the int64 positions that they came from.
Tensor sort(const Tensor& x, std::int64_t axis = -1, bool descending = false);
Tensor argsort(const Tensor& x, std::int64_t axis = -1, bool descending = false);
/// The `k` largest elements along `axis`, or the smallest, most extreme first.
ValuesAndIndices topk(const Tensor& x, std::int64_t k, std::int64_t axis = -1, bool largest = true);

/// The middle element, or the mean of the two; NaN if any is. Integers give float32.
Tensor median(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
/// Over several axes, these count positions through them in row-major order. The median is the
/// lower of two middle elements, and the mode the smallest of the most frequent.
ValuesAndIndices median_with_indices(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
ValuesAndIndices mode(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
ValuesAndIndices max_with_indices(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
ValuesAndIndices min_with_indices(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
/// The `k`-th smallest element, counting from one.
ValuesAndIndices kthvalue(const Tensor& x, std::int64_t k, const Axes& axes = {},
                          bool keepdims = false);
/// The two medians of the elements that are not NaN; NaN if all are.
Tensor nanmedian(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
ValuesAndIndices nanmedian_with_indices(const Tensor& x, const Axes& axes = {},
                                        bool keepdims = false);
/// For each row of `scores`, whether fewer than `k` of them exceed the one at its entry of
/// `targets`.
Tensor in_top_k(const Tensor& scores, const Tensor& targets, std::int64_t k);

/// Where each of `values` would go in the vector `sorted`: to the `left` or `right` of its equals.
/// With `sorter`, the vector is in order only when read at those indices. If `sorted` has more
/// axes, each of its rows is searched for the same row of `values`.
Tensor searchsorted(const Tensor& sorted, const Operand& values, std::string_view side = "left",
                    const std::optional<Tensor>& sorter = {});

struct Unique {
  /// In order. No two NaNs are equal.
  Tensor values;
  /// Where each first occurs in the flattened input.
  Tensor indices;
  /// For each input element, its place among the values.
  Tensor inverse_indices;
  Tensor counts;
};
Unique unique_all(const Tensor& x);
/// The same, under the other names of the array API.
inline Unique unique_counts(const Tensor& x) { return unique_all(x); }
inline Unique unique_inverse(const Tensor& x) { return unique_all(x); }
Tensor unique_values(const Tensor& x);
/// The same, but with the values in the order in which they first occur.
Unique unique_unsorted(const Tensor& x);
/// The same for the slices along `axis`, which are ordered as words are.
Unique unique_slices(const Tensor& x, std::int64_t axis);
/// The same for each run of equal neighbours, in their own order: of elements, or of slices along
/// `axis`.
Unique unique_consecutive(const Tensor& x, std::optional<std::int64_t> axis = {});
/// Whether each of `elements` is among `candidates`; with `invert`, whether it is not.
Tensor isin(const Operand& elements, const Operand& candidates, bool invert = false);

}  // namespace ndloom
