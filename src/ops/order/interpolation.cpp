// Values between those that are known.

#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/operators.h"
#include "ndloom/statistics.h"
#include "ops/order/rows.h"
#include "ops/support/checks.h"
#include "ops/support/differences.h"
#include "ops/support/selection.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"

namespace ndloom {

Tensor interp(const Tensor& x, const Tensor& points, const Tensor& values,
              const std::optional<Operand>& left, const std::optional<Operand>& right) {
  constexpr std::string_view kName = "interp";
  if (points.ndim() != 1 || points.size() == 0 || values.shape() != points.shape()) {
    fail(ErrorKind::Shape, "interp: shapes {} and {} are not vectors of one length above zero",
         points.shape(), values.shape());
  }
  const DType common = promote(x.dtype(), points.dtype(), kName);
  if (is_complex(common)) fail(ErrorKind::DType, "interp: positions cannot be {}", common);
  ops::check_same_device(x.device(), points.device(), kName);
  const ops::Widening widening(kName, {values}, true);
  const DType dtype = ops::float_dtype(promote(common, widening.common_dtype(), kName));
  const DType wide = promote_types(dtype, DType::Float64);
  ops::check_same_device(x.device(), values.device(), kName);
  const DType exact = is_integer(common) ? common : DType::Float64;
  const Tensor knots = points.astype(exact);
  const Tensor later = knots[Slice{.start = 1}];
  ops::require_all(later >= knots[Slice{.stop = -1}], later,
                   "no point may lie below the one before", kName);

  const Tensor at = x.astype(exact);
  const Tensor passed =
      ops::search_rows(knots.detach(), at.detach().reshape({x.size()}), true).reshape(x.shape());
  const ops::Selection below{0, {maximum(passed - 1, 0)}};
  const ops::Selection above{0, {minimum(passed, points.size() - 1)}};
  const Tensor start = ops::gather_selected(knots, below);
  const Tensor width = ops::difference(ops::gather_selected(knots, above), start, DType::Float64);
  const Tensor is_inside = width > 0;
  const Tensor share =
      where(is_inside, ops::difference(at, start, DType::Float64), 0) / where(is_inside, width, 1);
  const Tensor from = ops::gather_selected(values, below).astype(wide);
  const Tensor to = ops::gather_selected(values, above).astype(wide);
  const Tensor rise = to - from;
  // Beside an infinite value only a weighted sum is right, and at a point only its own value.
  const Tensor steep = where(share == 0, from, from * (1 - share) + to * share);
  Tensor result = where(isfinite(rise), from + share * rise, steep);
  if (left) result = where(at < knots[0], widening.converted(*left, wide), result);
  if (right) result = where(at > knots[-1], widening.converted(*right, wide), result);
  return where(isnan(at), at, result).astype(dtype);
}

}  // namespace ndloom
