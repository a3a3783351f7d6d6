// Running totals and extremes, and the differences that undo a running sum.

#include "core/fail.h"
#include "core/promotion.h"
#include "kernel/primitives/scan.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/sorting.h"
#include "ndloom/statistics.h"
#include "ops/support/axes.h"
#include "ops/support/primitive.h"
#include "ops/support/selection.h"
#include "ops/support/widening.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using kernel::ReduceOp;
using ops::along;

/// The solution of `s[i] = g[i] + x[i + 1] * s[i + 1]` by doubling, which never divides by an `x`.
Tensor weighted_tails(Tensor sums, const Tensor& x, std::size_t axis) {
  Tensor factors = along(x, axis, Slice{.start = 1});
  for (std::int64_t reach = 1; reach < x.shape()[axis]; reach *= 2) {
    const Tensor further = factors * along(sums, axis, Slice{.start = reach});
    sums = concat({along(sums, axis, Slice{.stop = -reach}) + further,
                   along(sums, axis, Slice{.start = -reach})},
                  axis);
    factors =
        along(factors, axis, Slice{.stop = -reach}) * along(factors, axis, Slice{.start = reach});
  }
  return sums;
}

void record_scan(ReduceOp op, const Tensor& x, std::size_t axis, const Tensor& result) {
  const auto signed_axis = static_cast<std::int64_t>(axis);
  if (op == ReduceOp::Sum) {
    record("cumulative_sum", result, {&x}, [signed_axis](Node&, std::size_t, const Tensor& g) {
      return flip(cumulative_sum(flip(g, signed_axis), signed_axis), signed_axis);
    });
    return;
  }
  record("cumulative_prod", result, {&x},
         [axis, signed_axis](Node& node, std::size_t, const Tensor& g) {
           const Tensor values = conj(ops::widest(node.saved(0)));
           const Tensor before =
               along(cumulative_prod(values, signed_axis, {}, true), axis, Slice{.stop = -1});
           return before * weighted_tails(ops::widest(g), values, axis);
         })
      .save(x);
}

std::size_t scanned_axis(const Tensor& x, std::optional<std::int64_t> named,
                         std::string_view operation) {
  if (!named && x.ndim() != 1)
    fail(ErrorKind::Axis, "{}: shape {} needs an axis to be named", operation, x.shape());
  return normalize_axis(named.value_or(0), x.shape().size(), operation);
}

Tensor scan(ReduceOp op, const Tensor& x, std::optional<std::int64_t> named_axis,
            std::optional<DType> dtype, bool include_initial, std::string_view operation) {
  const std::size_t axis = scanned_axis(x, named_axis, operation);
  const DType chosen = ops::total_dtype(x.dtype(), dtype, operation);
  const bool needs_int64 = chosen == DType::Bool || (op == ReduceOp::Max && !is_inexact(chosen));
  const Tensor packed =
      contiguous(x.astype(chosen).astype(needs_int64 ? DType::Int64 : compute_dtype(chosen)));
  // A copy that nothing else will read is scanned where it is.
  const bool in_place = array_of(packed).storage != array_of(x).storage && !is_tracked(packed);
  const Tensor result =
      in_place ? packed : new_tensor(x.shape(), packed.dtype(), x.device(), operation);
  ops::submit(kernel::Scan{op, axis}, {&packed}, {&result});
  if (is_tracked(packed)) record_scan(op, packed, axis, result);
  if (!include_initial) return result.astype(chosen);
  Shape shape = x.shape();
  shape[axis] = 1;
  return concat(
      {full(shape, op == ReduceOp::Sum ? 0 : 1, chosen, x.device()), result.astype(chosen)},
      static_cast<std::int64_t>(axis));
}

ValuesAndIndices running_extremes(const Tensor& x, std::optional<std::int64_t> named_axis,
                                  bool largest, std::string_view operation) {
  const std::size_t axis = scanned_axis(x, named_axis, operation);
  if (is_complex(x.dtype()))
    fail(ErrorKind::DType, "{}: {} values have no order", operation, x.dtype());
  const auto running_max = [&](const Tensor& values) {
    return scan(ReduceOp::Max, values, named_axis, values.dtype(), false, operation);
  };
  Tensor keys = x.detach();
  if (!largest) keys = is_float(x.dtype()) ? -keys : ~keys;
  // Integers are scanned as int64, in which the upper half of uint64 would come first.
  if (x.dtype() == DType::UInt64) keys = (keys ^ (std::uint64_t{1} << 63)).astype(DType::Int64);
  Shape line(x.shape().size(), 1);
  line[axis] = x.shape()[axis];
  const Tensor positions = arange(0, line[axis], 1, {}, x.device()).reshape(line);
  const Tensor indices =
      running_max(where((keys == running_max(keys)) | isnan(keys), positions, 0));
  return {ops::gather_selected(x, ops::lines_along(x, axis, indices)), indices};
}

}  // namespace

Tensor cumulative_sum(const Tensor& x, std::optional<std::int64_t> axis, std::optional<DType> dtype,
                      bool include_initial) {
  return scan(ReduceOp::Sum, x, axis, dtype, include_initial, "cumulative_sum");
}

Tensor cumulative_prod(const Tensor& x, std::optional<std::int64_t> axis,
                       std::optional<DType> dtype, bool include_initial) {
  return scan(ReduceOp::Prod, x, axis, dtype, include_initial, "cumulative_prod");
}

Tensor cumulative_max(const Tensor& x, std::optional<std::int64_t> axis) {
  return running_extremes(x, axis, true, "cumulative_max").values;
}
Tensor cumulative_min(const Tensor& x, std::optional<std::int64_t> axis) {
  return running_extremes(x, axis, false, "cumulative_min").values;
}
ValuesAndIndices cumulative_max_with_indices(const Tensor& x, std::optional<std::int64_t> axis) {
  return running_extremes(x, axis, true, "cumulative_max_with_indices");
}
ValuesAndIndices cumulative_min_with_indices(const Tensor& x, std::optional<std::int64_t> axis) {
  return running_extremes(x, axis, false, "cumulative_min_with_indices");
}

Tensor diff(const Tensor& x, std::int64_t axis, std::int64_t n,
            const std::optional<Tensor>& prepend, const std::optional<Tensor>& append) {
  const std::size_t chosen = normalize_axis(axis, x.shape().size(), "diff");
  if (n < 0) fail(ErrorKind::Value, "diff: the order {} is negative", n);
  Tensors parts{x};
  if (prepend) parts.insert(parts.begin(), *prepend);
  if (append) parts.push_back(*append);
  Tensor result = parts.size() == 1 && n > 0 && x.shape(axis) > 0 ? x : concat(parts, axis);
  for (; n > 0 && result.shape(axis) > 0; --n) {
    const Tensor later = along(result, chosen, Slice{.start = 1});
    const Tensor earlier = along(result, chosen, Slice{.stop = -1});
    result = result.dtype() == DType::Bool ? later != earlier : later - earlier;
  }
  return result;
}

}  // namespace ndloom
