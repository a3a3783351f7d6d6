// Sorting, and choosing elements by their place in the order.

#include <cmath>

#include "core/fail.h"
#include "core/promotion.h"
#include "kernel/primitives/sort.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/sorting.h"
#include "ndloom/statistics.h"
#include "ops/order/rows.h"
#include "ops/support/axes.h"
#include "ops/support/primitive.h"
#include "ops/support/selection.h"
#include "ops/support/submit.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using ops::axis_last;
using ops::Geometry;
using ops::read_rows;
using ops::run_starts;

/// The places to keep of each sorted row.
struct Places {
  std::int64_t first;
  std::int64_t count;
  bool descending = false;
};

Tensor sort_rows(const Tensor& rows, const Places& places, bool positions,
                 std::string_view operation) {
  if (is_complex(rows.dtype()))
    fail(ErrorKind::DType, "{}: {} values have no order", operation, rows.dtype());
  const Tensor packed = contiguous(rows.detach().astype(compute_dtype(rows.dtype())));
  Shape shape = rows.shape();
  shape.back() = places.count;
  const Tensor result =
      new_tensor(shape, positions ? DType::Int64 : packed.dtype(), rows.device(), operation);
  ops::submit(kernel::Sort{places.descending, places.first, positions}, {&packed}, {&result});
  return positions ? result : result.astype(rows.dtype());
}

Tensor sorted_values(const Tensor& rows, const Places& places, std::string_view operation) {
  const bool tracked = is_tracked(rows);
  const Tensor sorted = sort_rows(rows, places, tracked, operation);
  return tracked ? read_rows(rows, sorted) : sorted;
}

/// Reduces to the element that `choose(rows)` gives the position of, in a last axis of length one.
template <class Choose>
ValuesAndIndices pick(const Tensor& x, const Axes& axes, bool keepdims, std::string_view operation,
                      const Choose& choose) {
  const Geometry geometry(x, axes, operation);
  geometry.require_elements(x);
  const Tensor rows = geometry.to_rows(x);
  const Tensor indices = choose(rows);
  const Shape shape = geometry.result_shape(keepdims);
  return {reshape(read_rows(rows, indices), shape), reshape(indices, shape)};
}

}  // namespace

Tensor sort(const Tensor& x, std::int64_t axis, bool descending) {
  const Tensor rows = axis_last(x, axis, "sort");
  return moveaxis(sorted_values(rows, {0, rows.shape(-1), descending}, "sort"), {-1}, {axis});
}

Tensor argsort(const Tensor& x, std::int64_t axis, bool descending) {
  const Tensor rows = axis_last(x, axis, "argsort");
  return moveaxis(sort_rows(rows, {0, rows.shape(-1), descending}, true, "argsort"), {-1}, {axis});
}

ValuesAndIndices topk(const Tensor& x, std::int64_t k, std::int64_t axis, bool largest) {
  const Tensor rows = axis_last(x, axis, "topk");
  if (k < 0 || k > rows.shape(-1)) {
    fail(ErrorKind::Value, "topk: axis {} of shape {} does not have {} elements", axis, x.shape(),
         k);
  }
  const Tensor indices = sort_rows(rows, {0, k, largest}, true, "topk");
  return {moveaxis(read_rows(rows, indices), {-1}, {axis}), moveaxis(indices, {-1}, {axis})};
}

Tensor median(const Tensor& x, const Axes& axes, bool keepdims) {
  const Geometry geometry(x, axes, "median");
  if (geometry.length == 0) return mean(x, axes, keepdims);
  const Tensor rows = geometry.to_rows(x);
  const Tensor middle =
      mean(sorted_values(rows, {(geometry.length - 1) / 2, 2 - geometry.length % 2}, "median"), -1);
  return reshape(where(any(isnan(rows), -1), std::nan(""), middle),
                 geometry.result_shape(keepdims));
}

ValuesAndIndices median_with_indices(const Tensor& x, const Axes& axes, bool keepdims) {
  return pick(x, axes, keepdims, "median_with_indices", [](const Tensor& rows) {
    const Tensor middle =
        sort_rows(rows, {(rows.shape(-1) - 1) / 2, 1}, true, "median_with_indices");
    return where(any(isnan(rows), -1, true), argmax(isnan(rows), -1, true), middle);
  });
}

ValuesAndIndices mode(const Tensor& x, const Axes& axes, bool keepdims) {
  return pick(x, axes, keepdims, "mode", [](const Tensor& rows) {
    const Tensor order = sort_rows(rows, {0, rows.shape(-1)}, true, "mode");
    const Tensor runs = cumulative_sum(run_starts(read_rows(rows.detach(), order)), -1) - 1;
    const Tensor counts = zeros_like(runs);
    ops::scatter_selected(counts, ops::lines_along(runs, runs.ndim() - 1, runs), 1, true, "mode");
    return read_rows(order, argmax(runs == argmax(counts, -1, true), -1, true));
  });
}

ValuesAndIndices max_with_indices(const Tensor& x, const Axes& axes, bool keepdims) {
  return pick(x, axes, keepdims, "max_with_indices",
              [](const Tensor& rows) { return argmax(rows, -1, true); });
}

ValuesAndIndices min_with_indices(const Tensor& x, const Axes& axes, bool keepdims) {
  return pick(x, axes, keepdims, "min_with_indices",
              [](const Tensor& rows) { return argmin(rows, -1, true); });
}

}  // namespace ndloom
