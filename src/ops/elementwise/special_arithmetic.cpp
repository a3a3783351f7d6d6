// Short formulas of arithmetic, most of which guard one special value.

#include <numbers>

#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/special.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

using ops::Widening;

Tensor scaled(const Tensor& x, double factor, std::string_view operation) {
  const Widening widening(operation, {x}, true);
  return widening.rounded(widening.widened(x) * factor);
}

}  // namespace

Tensor deg2rad(const Tensor& x) { return scaled(x, std::numbers::pi / 180, "deg2rad"); }
Tensor rad2deg(const Tensor& x) { return scaled(x, 180 / std::numbers::pi, "rad2deg"); }

Tensor rcbrt(const Tensor& x) {
  const Widening widening("rcbrt", {x});
  return widening.rounded(reciprocal(cbrt(widening.widened(x))));
}

Tensor heaviside(const Operand& x, const Operand& at_zero) {
  const Widening widening("heaviside", {x, at_zero});
  const DType dtype = widening.common_dtype();
  const Tensor plain = widening.converted(x, dtype).detach();
  return where(plain == 0, widening.converted(at_zero, dtype),
               where(isnan(plain), plain, plain > 0));
}

Tensor xdivy(const Operand& a, const Operand& b) {
  const Widening widening("xdivy", {a, b}, true);
  const Tensor dividend = widening.widened(a);
  const Tensor divisor = widening.widened(b);
  const Tensor is_undefined = (dividend == 0) & ((divisor == 0) | isnan(divisor));
  return widening.rounded(dividend / where(is_undefined, 1, divisor));
}

Tensor divide_no_nan(const Operand& a, const Operand& b) {
  const Widening widening("divide_no_nan", {a, b}, true);
  const DType dtype = widening.common_dtype();
  if (dtype == DType::Bool) fail(ErrorKind::DType, "divide_no_nan: not defined for bool");
  const Tensor divisor = widening.converted(b, compute_dtype(dtype));
  const Tensor dividend = where(divisor == 0, 0, widening.converted(a, compute_dtype(dtype)));
  const Tensor safe = where(divisor == 0, 1, divisor);
  return (is_integer(dtype) ? trunc_divide(dividend, safe) : dividend / safe).astype(dtype);
}

Tensor multiply_no_nan(const Operand& a, const Operand& b) {
  const Widening widening("multiply_no_nan", {a, b}, true);
  const DType dtype = widening.common_dtype();
  const Tensor factor = widening.converted(b, compute_dtype(dtype));
  return (where(factor == 0, false, widening.converted(a, compute_dtype(dtype))) * factor)
      .astype(dtype);
}

Tensor add_n(const std::vector<Tensor>& terms) {
  if (terms.empty()) fail(ErrorKind::Value, "add_n: there must be at least one tensor");
  const Tensor& first = terms[0];
  DType dtype = first.dtype();
  for (const Tensor& term : terms) {
    if (term.shape() != first.shape()) {
      fail(ErrorKind::Shape, "add_n: shapes {} and {} differ", first.shape(), term.shape());
    }
    ops::check_same_device(first.device(), term.device(), "add_n");
    dtype = promote(dtype, term.dtype(), "add_n");
  }
  Tensor total = astype(first, compute_dtype(dtype), terms.size() == 1);
  for (std::size_t i = 1; i < terms.size(); ++i) total = total + terms[i].astype(total.dtype());
  return total.astype(dtype);
}

}  // namespace ndloom
