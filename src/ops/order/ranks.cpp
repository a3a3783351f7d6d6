// Elements that are chosen, or judged, by how many others come before them.

#include "core/fail.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/sorting.h"
#include "ops/order/rows.h"
#include "ops/support/axes.h"
#include "ops/support/selection.h"
#include "ops/support/submit.h"

namespace ndloom {
namespace {

using ops::Geometry;

void require_order(const Tensor& x, std::string_view operation) {
  if (!is_complex(x.dtype())) return;
  fail(ErrorKind::DType, "{}: {} values have no order", operation, x.dtype());
}

/// `indices` holds one position for each of `rows`.
ValuesAndIndices chosen(const Tensor& rows, const Tensor& indices, const Shape& shape) {
  return {reshape(ops::read_rows(rows, indices), shape), reshape(indices, shape)};
}

}  // namespace

ValuesAndIndices kthvalue(const Tensor& x, std::int64_t k, const Axes& axes, bool keepdims) {
  const Geometry geometry(x, axes, "kthvalue");
  require_order(x, "kthvalue");
  if (k < 1 || k > geometry.length) {
    fail(ErrorKind::Value, "kthvalue: k must lie from 1 to {}, not {}", geometry.length, k);
  }
  const Tensor rows = geometry.to_rows(x);
  const Tensor smallest = topk(rows.detach(), k, -1, false).indices;
  return chosen(rows, copy(smallest(ellipsis, Slice{.start = -1})),
                geometry.result_shape(keepdims));
}

ValuesAndIndices nanmedian_with_indices(const Tensor& x, const Axes& axes, bool keepdims) {
  const Geometry geometry(x, axes, "nanmedian_with_indices");
  require_order(x, geometry.operation);
  geometry.require_elements(x);
  const Tensor rows = geometry.to_rows(x);
  const Tensor middle = relu(sum(~isnan(rows), -1, true) - 1);
  return chosen(rows, ops::read_rows(argsort(rows), bitwise_right_shift(middle, 1)),
                geometry.result_shape(keepdims));
}

Tensor in_top_k(const Tensor& scores, const Tensor& targets, std::int64_t k) {
  require_order(scores, "in_top_k");
  if (scores.ndim() != 2 || targets.shape() != Shape{scores.shape(0)}) {
    fail(ErrorKind::Shape, "in_top_k: shapes {} and {} are not a matrix and a target for each row",
         scores.shape(), targets.shape());
  }
  ops::check_same_device(scores.device(), targets.device(), "in_top_k");
  const Tensor plain = scores.detach();
  const Tensor places = ops::checked_indices(expand_dims(targets, 1), plain, 1, "in_top_k");
  return sum(plain > ops::read_rows(plain, places), 1) < k;
}

}  // namespace ndloom
