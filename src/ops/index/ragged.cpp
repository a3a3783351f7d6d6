// Operations on parts whose sizes the data decide: masks, segments and sequences.

#include <algorithm>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/index/scatter_reduce.h"
#include "ops/support/checks.h"

namespace ndloom {

Tensor masked_scatter(const Tensor& x, const Tensor& mask, const Tensor& source) {
  if (mask.dtype() != DType::Bool)
    fail(ErrorKind::DType, "masked_scatter: the mask must hold bools, not {}", mask.dtype());
  const Shape shape = broadcast(x.shape(), mask.shape(), "masked_scatter");
  const Tensor chosen = broadcast_to(mask, shape);
  const auto count = count_nonzero(chosen).item<std::int64_t>();
  if (count > source.size()) {
    fail(ErrorKind::Shape, "masked_scatter: a source of shape {} cannot fill {} places",
         source.shape(), count);
  }
  Tensor result = copy(broadcast_to(x, shape));
  index_put(result, {chosen}, take(source, arange(0, count, 1, {}, source.device())));
  return result;
}

Tensor segment_reduce(const Tensor& x, const Tensor& ids, std::int64_t count,
                      std::string_view reduce, const std::optional<Scalar>& initial) {
  constexpr std::string_view kName = "segment_reduce";
  if (ids.ndim() > x.ndim() ||
      !std::equal(ids.shape().begin(), ids.shape().end(), x.shape().begin())) {
    fail(ErrorKind::Shape, "{}: ids of shape {} do not begin shape {}", kName, ids.shape(),
         x.shape());
  }
  Shape shape(x.shape().begin() + ids.ndim(), x.shape().end());
  shape.insert(shape.begin(), count);
  checked_size(shape, kName);
  Tensor result = full(shape, initial.value_or(reduce == "prod" ? 1 : 0), x.dtype(), x.device());
  const Tensor kept = ids >= 0;
  const bool keeps_all = all(kept).item<bool>();
  const Tensor places =
      ops::checked_indices(keeps_all ? ids : index(ids, {kept}), result, 0, kName);
  ops::reduce_selected(result, {0, {places}}, keeps_all ? x : index(x, {kept}), reduce,
                       initial.has_value() || reduce == "sum", kName);
  return result;
}

Tensor reverse_sequence(const Tensor& x, const Tensor& lengths, std::int64_t axis,
                        std::int64_t batch_axis) {
  constexpr std::string_view kName = "reverse_sequence";
  const Dims axes{batch_axis, axis};
  normalize_axes(axes, x.shape().size(), kName);
  const std::int64_t longest = x.shape(axis);
  if (!is_integer(lengths.dtype()))
    fail(ErrorKind::DType, "{}: lengths must be integers, not {}", kName, lengths.dtype());
  ops::require_fits(lengths, {x.shape(batch_axis)}, "lengths", kName);
  ops::require_all((lengths >= 0) & (lengths <= longest), lengths,
                   text("lengths must lie from 0 to {}", longest), kName, ErrorKind::Index);
  const Tensor ends = lengths.to(x.device()).astype(DType::Int64)(ellipsis, newaxis);
  const Tensor steps = arange(0, longest, 1, {}, x.device());
  const Tensor sequences = arange(0, x.shape(batch_axis), 1, {}, x.device())(ellipsis, newaxis);
  const Tensor turned =
      ops::gather_selected(moveaxis(x, axes, {0, 1}),
                           {0, {sequences, where(steps < ends, ends - 1 - steps, steps)}, true});
  return moveaxis(turned, {0, 1}, axes);
}

}  // namespace ndloom
