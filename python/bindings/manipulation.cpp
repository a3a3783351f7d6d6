// Views, copies and indexing.

#include "ndloom/manipulation.h"
#include "adapter.h"
#include "module.h"
#include "ndloom/autograd.h"
#include "ndloom/elementwise.h"
#include "ndloom/indexing.h"
#include "ndloom/linalg.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

void bind_views(nb::module_& module) {
  define(
      module, "reshape",
      +[](const Tensor& x, const Shape& shape, std::optional<bool> copy) {
        return reshape(x, shape, copy);
      },
      "x"_a, "shape"_a, nb::kw_only(), "copy"_a = nb::none(),
      "The same elements under another shape, in which one length may be -1. A view if possible.");
  define(module, "permute_dims", permute_dims, "x"_a, "axes"_a,
         "A view whose axis `i` is the axis `axes[i]` of `x`.");
  define(module, "matrix_transpose", matrix_transpose, "x"_a,
         "A view with the last two axes swapped.");
  define(module, "swapaxes", swapaxes, "x"_a, "first"_a, "second"_a,
         "A view with two axes swapped.");
  define(module, "moveaxis", moveaxis, "x"_a, "source"_a, "destination"_a,
         "A view with some axes at new places.");
  define(module, "expand_dims", expand_dims, "x"_a, "axis"_a = 0,
         "A view with a new axis of length one at each of `axis`.");
  define(module, "squeeze", squeeze, "x"_a, "axis"_a = nb::none(),
         "A view without the given axes, or without all of length one.");
  define(module, "broadcast_to", broadcast_to, "x"_a, "shape"_a,
         "A view that repeats `x` to fill `shape`.");
  define(module, "flip", flip, "x"_a, "axis"_a = nb::none(),
         "A view in reverse order along `axis`, or along all axes.");
  define(module, "diagonal", diagonal, "x"_a, "offset"_a = 0,
         "A view of a diagonal of the last two axes.");
  define(module, "unstack", unstack, "x"_a, "axis"_a = 0, "Views of the slices along `axis`.");
  define(module, "split", split, "x"_a, "lengths"_a, "axis"_a = 0,
         "Views of parts with the given lengths; one length is repeated.");
  define(module, "chunk", chunk, "x"_a, "count"_a, "axis"_a = 0,
         "Views of at most `count` parts, equal but for the last.");
}

void bind_copies(nb::module_& module) {
  define(module, "copy", copy, "x"_a, "A row-major copy.");
  define(module, "contiguous", contiguous, "x"_a, "`x` if it is row-major, else a row-major copy.");
  define(
      module, "astype",
      +[](const Tensor& x, DType dtype, bool copy, std::optional<Device> device) {
        const Device place = device.value_or(x.device());
        return astype(x, dtype, copy && place == x.device()).to(place);
      },
      "x"_a, "dtype"_a, nb::kw_only(), "copy"_a = true, "device"_a = nb::none(),
      "`x` in another dtype. Floats going to integers are truncated and clamped; NaN gives zero.");
  define(
      module, "to_device", +[](const Tensor& x, Device device) { return x.to(device); }, "x"_a,
      "device"_a, "`x` if it is on `device` already, else a copy there.");
  define(
      module, "concat",
      +[](Tensors tensors, std::optional<std::int64_t> axis) {
        for (Tensor& x : tensors) x = axis ? x : reshape(x, {x.size()});
        return concat(tensors, axis.value_or(0));
      },
      "tensors"_a, "axis"_a.none() = 0,
      "The tensors joined along an existing axis, or flattened and joined if `axis` is None.");
  define(module, "stack", stack, "tensors"_a, "axis"_a = 0,
         "Tensors of one shape, joined along a new axis.");
  define(module, "tile", tile, "x"_a, "repetitions"_a,
         "Copies of `x`, side by side along the last axes.");
  define(module, "repeat", repeat, "x"_a, "repeats"_a, "axis"_a = nb::none(),
         "Each slice along `axis`, or each element, repeated.");
  define(module, "roll", roll, "x"_a, "shift"_a, "axis"_a = nb::none(),
         "The elements shifted along `axis`, wrapping around.");
  define(module, "pad", pad, "x"_a, "widths"_a, nb::kw_only(), "mode"_a = "constant", "value"_a = 0,
         "Adds `(before, after)` elements to each axis: 'constant', 'edge', 'reflect', "
         "'symmetric' or 'wrap'.");
  define(module, "resize", resize, "x"_a, "shape"_a,
         "A copy under any shape, which keeps the elements that fit and adds zeros.");
  define(module, "diag", diag, "x"_a, "k"_a = 0,
         "A matrix with the vector `x` on a diagonal, or a diagonal of the matrix `x`.");
  define(module, "tril", tril, "x"_a, "k"_a = 0,
         "Each matrix with zeros above its `k`-th diagonal.");
  define(module, "triu", triu, "x"_a, "k"_a = 0,
         "Each matrix with zeros below its `k`-th diagonal.");
  define(module, "clip", clip, "x"_a, "min"_a = nb::none(), "max"_a = nb::none(),
         "`clamp` with optional bounds, in the dtype of `x`.");
}

void bind_indexing(nb::module_& module) {
  define(module, "take", take, "x"_a, "indices"_a, "axis"_a = nb::none(),
         "The slices at `indices` along `axis`, or the elements at them.");
  define(module, "take_along_axis", take_along_axis, "x"_a, "indices"_a, "axis"_a = -1,
         "Each line along `axis`, read at the matching line of `indices`.");
  define(module, "gather", gather, "x"_a, "axis"_a, "indices"_a,
         "`take_along_axis`, but the other axes of `indices` may be shorter and do not broadcast.");
  define(module, "scatter", scatter, "x"_a, "axis"_a, "indices"_a, "values"_a,
         "A copy of `x` with `values` written where `gather` would read. The last repeat stays.");
  define(module, "scatter_add", scatter_add, "x"_a, "axis"_a, "indices"_a, "values"_a,
         "A copy of `x` with `values` added where `gather` would read.");
  define(module, "gather_nd", gather_nd, "x"_a, "indices"_a,
         "The slices of `x` at the positions in the last axis of `indices`.");
  define(module, "scatter_nd", scatter_nd, "x"_a, "indices"_a, "values"_a,
         "A copy of `x` with `values` written where `gather_nd` would read.");
  define(module, "scatter_nd_add", scatter_nd_add, "x"_a, "indices"_a, "values"_a,
         "A copy of `x` with `values` added where `gather_nd` would read.");
  define(module, "nonzero", nonzero, "x"_a,
         "For each axis, the positions of the elements that are not zero.");
  define(module, "one_hot", one_hot, "indices"_a, "classes"_a, "dtype"_a = nb::none(),
         "A new last axis with a one at each index; float32 by default.");
}

}  // namespace

void bind_manipulation(nb::module_& module, nb::module_& parts) {
  bind_views(module);
  bind_copies(module);
  bind_indexing(module);
  define(parts, "broadcast_arrays", broadcast_arrays);
  define(parts, "as_strided", as_strided, "x"_a, "shape"_a, "strides"_a, "offset"_a);
  define(parts, "reinterpret", reinterpret, "x"_a, "dtype"_a);
  define(
      parts, "view", +[](const Tensor& x, const Shape& shape) { return reshape(x, shape, false); },
      "x"_a, "shape"_a);
  define(parts, "meshgrid", meshgrid);
}

}  // namespace ndloom::python
