#include "ops/order/rows.h"

#include <bit>
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/support/selection.h"

namespace ndloom::ops {

Tensor read_rows(const Tensor& rows, const Tensor& indices) {
  Selection selection = lines_along(rows, rows.ndim() - 1, indices);
  selection.distinct = true;
  return gather_selected(rows, selection);
}

Tensor axis_last(const Tensor& x, std::int64_t axis, std::string_view operation) {
  normalize_axis(axis, x.shape().size(), operation);
  return moveaxis(x, {axis}, {-1});
}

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

Tensor search_rows(const Tensor& sorted, const Tensor& values, bool right) {
  const std::int64_t length = sorted.shape(-1);
  Tensor passed = zeros(values.shape(), DType::Int64, values.device());
  // Each round finds one more bit of the number of elements that come first.
  for (auto step = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(length)));
       step > 0; step /= 2) {
    const Tensor probe = gather_selected(
        sorted, lines_along(sorted, sorted.ndim() - 1, minimum(passed + (step - 1), length - 1)));
    const Tensor first = right ? (probe <= values) | isnan(values)
                               : (probe < values) | (isnan(values) & ~isnan(probe));
    passed = where(first, minimum(passed + step, length), passed);
  }
  return passed;
}

}  // namespace ndloom::ops
