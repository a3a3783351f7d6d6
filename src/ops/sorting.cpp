#include "ndloom/sorting.h"

#include <algorithm>

#include "core/fail.h"
#include "core/promotion.h"
#include "engine/devices.h"
#include "engine/engine.h"
#include "ndloom/ndloom.h"
#include "ops/reduced.h"
#include "ops/selection.h"
#include "ops/submit.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using ops::Geometry;

constexpr std::int64_t kWorkPerElement = 32;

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
  const std::int64_t length = std::exchange(shape.back(), places.count);
  const Tensor result =
      new_tensor(shape, positions ? DType::Int64 : packed.dtype(), rows.device(), operation);
  if (result.size() > 0) {
    const Array& in = array_of(packed);
    const kernel::SortCall call{in.dtype,
                                {in.storage, in.offset, in.size / length, length, 1},
                                places.descending,
                                places.first,
                                places.count,
                                positions,
                                array_of(result).storage};
    const Device device = rows.device();
    engine::submit_opaque({in.storage}, *call.out, device.is_cpu() ? in.size * kWorkPerElement : 0,
                          [call, device] { engine::backend_for(device).sort(call); });
  }
  return positions ? result : result.astype(rows.dtype());
}

/// `indices` must not repeat within a row.
Tensor read_rows(const Tensor& rows, const Tensor& indices) {
  ops::Selection selection = ops::lines_along(rows, rows.ndim() - 1, indices);
  selection.distinct = true;
  return ops::gather_selected(rows, selection);
}

Tensor sorted_values(const Tensor& rows, const Places& places, std::string_view operation) {
  const bool tracked = is_tracked(rows);
  const Tensor sorted = sort_rows(rows, places, tracked, operation);
  return tracked ? read_rows(rows, sorted) : sorted;
}

Tensor axis_last(const Tensor& x, std::int64_t axis, std::string_view operation) {
  normalize_axis(axis, x.shape().size(), operation);
  return moveaxis(x, {axis}, {-1});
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

/// Whether each element along the last axis differs from the one before it.
Tensor run_starts(const Tensor& sorted) {
  Tensor starts = ones(sorted.shape(), DType::Bool, sorted.device());
  not_equal(sorted(ellipsis, Slice{.start = 1}), sorted(ellipsis, Slice{.stop = -1}),
            starts(ellipsis, Slice{.start = 1}));
  return starts;
}

Tensor as_tensor(const Operand& operand, const Tensor& peer) {
  if (operand.is_tensor()) return operand.tensor();
  const Scalar& number = operand.scalar();
  DType dtype = promote_with_number(peer.dtype(), number.kind());
  if (!is_inexact(peer.dtype()) && is_inexact(dtype)) dtype = promote_types(dtype, DType::Float64);
  return full({}, number, number.fits(dtype) ? dtype : DType::Int64, peer.device());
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

Tensor searchsorted(const Tensor& sorted, const Operand& values, std::string_view side,
                    const std::optional<Tensor>& sorter) {
  if (sorted.ndim() == 0 || (sorter && sorter->shape() != sorted.shape())) {
    fail(ErrorKind::Shape, "searchsorted: shape {} must have an axis, and be that of any sorter",
         sorted.shape());
  }
  if (side != "left" && side != "right")
    fail(ErrorKind::Value, "searchsorted: side '{}' is neither 'left' nor 'right'", side);
  const Tensor wanted = as_tensor(values, sorted).detach();
  ops::check_same_device(sorted.device(), wanted.device(), "searchsorted");
  const Tensor line = sorter ? take_along_axis(sorted.detach(), *sorter) : sorted.detach();
  if (sorted.ndim() > 1) {
    if (wanted.ndim() != sorted.ndim() ||
        !std::equal(sorted.shape().begin(), sorted.shape().end() - 1, wanted.shape().begin())) {
      fail(ErrorKind::Shape, "searchsorted: shapes {} and {} may differ only in their last length",
           sorted.shape(), wanted.shape());
    }
    return ops::search_rows(line, wanted, side == "right");
  }
  return reshape(ops::search_rows(line, reshape(wanted, {wanted.size()}), side == "right"),
                 wanted.shape());
}

Unique unique_all(const Tensor& x) {
  const Tensor flat = reshape(x, {x.size()});
  const Tensor plain = flat.detach();
  Tensor order = argsort(is_complex(x.dtype()) ? imag(plain) : plain);
  if (is_complex(x.dtype())) order = read_rows(order, argsort(read_rows(real(plain), order)));
  const Tensor starts = run_starts(read_rows(plain, order));
  const Tensor firsts = nonzero(starts)[0];
  const Tensor inverse = empty_like(order);
  ops::scatter_selected(inverse, {0, {order}, true}, cumulative_sum(starts) - 1, false,
                        "unique_all");
  const Tensor indices = read_rows(order, firsts);
  return {read_rows(flat, indices), indices, reshape(inverse, x.shape()),
          diff(firsts, 0, 1, {}, full({1}, x.size(), {}, x.device()))};
}

Tensor unique_values(const Tensor& x) {
  if (is_complex(x.dtype())) return unique_all(x).values;
  const Tensor sorted = sort(reshape(x, {x.size()}));
  return index(sorted, {run_starts(sorted)});
}

Unique unique_consecutive(const Tensor& x, std::optional<std::int64_t> axis) {
  const Tensor source = axis ? x : reshape(x, {x.size()});
  const Tensor rows = axis_last(source.detach(), axis.value_or(0), "unique_consecutive");
  Dims across;
  for (std::int64_t other = 0; other + 1 < rows.ndim(); ++other) across.push_back(other);
  const Tensor first = arange(0, rows.shape(-1), 1, {}, x.device()) == 0;
  const Tensor starts = first | any(run_starts(rows), across);
  const Tensor firsts = nonzero(starts)[0];
  const Tensor runs = cumulative_sum(starts) - 1;
  return {take(source, firsts, axis), firsts, axis ? runs : reshape(runs, x.shape()),
          diff(firsts, 0, 1, {}, full({1}, rows.shape(-1), {}, x.device()))};
}

Tensor isin(const Operand& elements, const Operand& candidates, bool invert) {
  if (!elements.is_tensor() && !candidates.is_tensor())
    fail(ErrorKind::DType, "isin: one argument must be a tensor");
  const Tensor& peer = elements.is_tensor() ? elements.tensor() : candidates.tensor();
  const Tensor tested = as_tensor(elements, peer).detach();
  const Tensor known = as_tensor(candidates, peer).detach();
  const Unique unique =
      unique_all(concat({reshape(known, {known.size()}), reshape(tested, {tested.size()})}));
  // A value is a candidate if it first occurs among them.
  const Tensor firsts = take(unique.indices, unique.inverse_indices[Slice{.start = known.size()}]);
  return reshape((firsts < known.size()) != invert, tested.shape());
}

}  // namespace ndloom
