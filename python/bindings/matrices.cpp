// Structured matrices, rearrangements, and writes at indices.

#include "adapter.h"
#include "module.h"
#include "ndloom/indexing.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ops/support/selection.h"
#include "tensor/node.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;
using Reduction = std::optional<std::string_view>;

template <Tensor (*kIndices)(std::int64_t, std::int64_t, std::int64_t, Device)>
Tensor of_class(ClassArgument /*cls*/, std::int64_t rows, std::int64_t columns, std::int64_t k,
                Device device) {
  return kIndices(rows, columns, k, device);
}

void bind_structured(nb::module_& module, nb::module_& parts) {
  define(module, "diag_embed", diag_embed, "x"_a, "k"_a = 0, "axes"_a = std::pair(-2, -1),
         "Matrices of zeros across `axes`, with the last axis of `x` as their `k`-th diagonal.");
  define(module, "block_diag", block_diag, "blocks"_a,
         "A matrix of zeros with `blocks` along its diagonal. A vector is a row.");
  define(
      module, "band_part", band_part, "x"_a, "lower"_a, "upper"_a,
      "Each matrix with only so many diagonals beside the main one; a negative count keeps all.");
  define(module, "vander", vander, "x"_a, "count"_a = nb::none(), nb::kw_only(),
         "increasing"_a = false,
         "The first `count` powers of each element along a new last axis, by default falling.");
  define(module, "cartesian_prod", cartesian_prod, "vectors"_a,
         "A row for each way to take one element from every vector.");
  define(module, "combinations", combinations, "x"_a, "count"_a = 2, nb::kw_only(),
         "with_replacement"_a = false,
         "A row for each way to choose `count` of a vector's elements.");
  define(module, "khatri_rao", khatri_rao, "matrices"_a,
         "The Kronecker products of the matching columns of matrices.");
  define(module, "cdist", cdist, "a"_a, "b"_a, nb::kw_only(), "ord"_a = 2, "by_product"_a = false,
         "The distance from each row of `a` to each of `b`. `by_product` is faster for many rows, "
         "and less exact for close ones.");
  define(module, "pdist", pdist, "x"_a, nb::kw_only(), "ord"_a = 2,
         "The distance from each row to every later one.");
  define(parts, "tril_indices", of_class<tril_indices>, "cls"_a, "rows"_a, "columns"_a, "k"_a,
         "device"_a.none());
  define(parts, "triu_indices", of_class<triu_indices>, "cls"_a, "rows"_a, "columns"_a, "k"_a,
         "device"_a.none());
  define(parts, "axpby", axpby, "alpha"_a, "x"_a, "beta"_a, "y"_a);
  define(parts, "multi_dot", linalg::multi_dot, "factors"_a);
  define(parts, "mirror_lower", linalg::mirror_lower, "x"_a);
}

void bind_rearrangements(nb::module_& module) {
  define(module, "rot90", rot90, "x"_a, "k"_a = 1, "axes"_a = std::pair(0, 1),
         "A view turned by `k` right angles, from the first of two axes toward the second.");
  define(module, "sliding_windows", sliding_windows, "x"_a, "size"_a, "step"_a = 1, "axis"_a = -1,
         "A view of the runs of `size` slices that start `step` apart, along a new last axis.");
  define(module, "split_evenly", split_evenly, "x"_a, "count"_a, "axis"_a = 0,
         "Views of exactly `count` parts, of which the first may be one longer than the rest.");
  define(module, "split_at", split_at, "x"_a, "cuts"_a, "axis"_a = 0,
         "Views of the parts before, between and after `cuts`.");
  define(module, "sum_to_shape", sum_to_shape, "x"_a, "shape"_a,
         "The sums over the axes along which `shape` broadcasts to that of `x`.");
  define(module, "pixel_shuffle", pixel_shuffle, "x"_a, "side"_a,
         "Images in which each `side * side` neighbouring channels become squares of pixels.");
  define(module, "pixel_unshuffle", pixel_unshuffle, "x"_a, "side"_a,
         "The reverse of `pixel_shuffle`.");
  define(module, "depth_to_space", depth_to_space, "x"_a, "side"_a,
         "`pixel_shuffle`, where the channels for one place in the square are neighbours.");
  define(module, "space_to_depth", space_to_depth, "x"_a, "side"_a,
         "The reverse of `depth_to_space`.");
  define(module, "channel_shuffle", channel_shuffle, "x"_a, "groups"_a, "axis"_a = 1,
         "A copy whose slices along `axis` are taken from each of `groups` equal runs in turn.");
}

/// An index that is negative, or not below `length`. They must be of int32 or int64.
std::optional<std::int64_t> index_outside(const Tensor& indices, std::int64_t length) {
  if (indices.size() == 0) return std::nullopt;
  const auto [least, greatest] = ops::index_range(indices);
  for (const std::int64_t index : {least.to<std::int64_t>(), greatest.to<std::int64_t>()}) {
    if (index < 0 || index >= length) return index;
  }
  return std::nullopt;
}

/// Whether a write along an axis leaves a dialect nothing to convert, refuse or label. `values`
/// hold one element for each index, or one slice of `x` if `by_slices`.
bool is_plain_write(const Tensor& x, nb::handle axis, const Tensor& indices, nb::handle values,
                    bool by_slices) {
  const TensorObject* source = as_tensor_object(values.ptr());
  std::int64_t chosen = 0;
  if (source == nullptr || !PyLong_CheckExact(axis.ptr()) || !nb::try_cast(axis, chosen) ||
      chosen < -x.ndim() || chosen >= x.ndim() || indices.dtype() != DType::Int64 ||
      indices.size() == 0 || indices.ndim() != (by_slices ? 1 : x.ndim())) {
    return false;
  }
  Shape shape = by_slices ? x.shape() : indices.shape();
  if (by_slices) shape[(chosen + x.ndim()) % x.ndim()] = indices.size();
  const Tensor& given = source->tensor;
  return given.shape() == shape && given.dtype() == x.dtype() && !is_tracked(x) &&
         !is_tracked(given) && !index_outside(indices, x.shape(chosen));
}

void bind_choices(nb::module_& module, nb::module_& parts) {
  define(module, "masked_scatter", masked_scatter, "x"_a, "mask"_a, "source"_a,
         "A copy of `x` with the first elements of `source` where `mask` is true.");
  define(
      module, "segment_reduce",
      +[](const Tensor& x, const Tensor& ids, std::int64_t count, std::string_view reduce,
          const std::optional<Operand>& initial) {
        if (!initial) return segment_reduce(x, ids, count, reduce);
        return segment_reduce(x, ids, count, reduce,
                              initial->is_tensor() ? initial->tensor().item() : initial->scalar());
      },
      "x"_a, "ids"_a, "count"_a, "reduce"_a = "sum", nb::kw_only(), "initial"_a = nb::none(),
      "For each id below `count`, its slices of `x` combined as by `scatter_reduce`, together "
      "with any `initial` number. A negative id leaves its slice out.");
  define(module, "reverse_sequence", reverse_sequence, "x"_a, "lengths"_a, "axis"_a,
         "batch_axis"_a = 0,
         "For each slice along `batch_axis`, its first `lengths` slices along `axis` reversed.");
  define(module, "unravel_index", unravel_index, "positions"_a, "shape"_a, nb::kw_only(),
         "checked"_a = true,
         "For each axis, the coordinates of row-major positions, which wrap unless `checked`.");
  define(module, "ravel_multi_index", ravel_multi_index, "coordinates"_a, "shape"_a, nb::kw_only(),
         "checked"_a = true,
         "The row-major positions of coordinates, which may leave their axes unless `checked`.");
  define(parts, "argwhere", argwhere, "x"_a);
  parts.def(
      "index_outside",
      [](const TensorArgument& indices, std::int64_t length) {
        return call(indices.dialect(), [&] { return index_outside(indices.tensor(), length); });
      },
      "indices"_a, "length"_a);
  define(parts, "one_hot_mask", one_hot_mask, "indices"_a, "classes"_a);
}

void bind_writes(nb::module_& module, nb::module_& parts) {
  const auto reduce = "reduce"_a = nb::none();
  const auto include_self = "include_self"_a = true;
  define(
      module, "put",
      +[](const Tensor& x, const Tensor& indices, const Operand& values,
          std::optional<std::int64_t> axis, Reduction reduction, bool with_self) {
        put(x, indices, values, axis, reduction, with_self);
        return x;
      },
      "x"_a, "indices"_a, "values"_a, "axis"_a = nb::none(), nb::kw_only(), reduce, include_self,
      "Writes into `x`, and returns it, where `take` would read. `reduce` is `scatter_reduce`'s.");
  define(
      module, "scatter_into",
      +[](const Tensor& x, std::int64_t axis, const Tensor& indices, const Operand& values,
          Reduction reduction, bool with_self) {
        scatter_into(x, axis, indices, values, reduction, with_self);
        return x;
      },
      "x"_a, "axis"_a, "indices"_a, "values"_a, nb::kw_only(), reduce, include_self,
      "`put`, where `gather` would read.");
  define(
      module, "scatter_nd_into",
      +[](const Tensor& x, const Tensor& indices, const Operand& values, Reduction reduction,
          bool with_self) {
        scatter_nd_into(x, indices, values, reduction, with_self);
        return x;
      },
      "x"_a, "indices"_a, "values"_a, nb::kw_only(), reduce, include_self,
      "`put`, where `gather_nd` would read.");
  parts.def(
      "is_plain_write",
      [](const TensorArgument& x, nb::handle axis, const TensorArgument& indices, nb::handle values,
         bool by_slices) {
        return call(x.dialect(), [&] {
          return is_plain_write(x.tensor(), axis, indices.tensor(), values, by_slices);
        });
      },
      "x"_a, "axis"_a.none(), "indices"_a, "values"_a.none(), "by_slices"_a);
  define(
      parts, "add_at",
      +[](const Tensor& x, nb::handle key, const Operand& values) {
        index_put(x, to_keys(key.ptr()), values, true);
        return x;
      },
      "x"_a, "key"_a, "values"_a);
}

}  // namespace

void bind_matrices(nb::module_& module, nb::module_& parts) {
  bind_structured(module, parts);
  bind_rearrangements(module);
  bind_choices(module, parts);
  bind_writes(module, parts);
}

}  // namespace ndloom::python
