// Sums of exponentials, shifted so that they cannot overflow.

#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/support/axes.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

using ops::Geometry;

/// `x` in a dtype to exponentiate in, and a constant to subtract from it first.
struct Shifted {
  Shifted(const Tensor& x, const Axes& axes, std::string_view operation)
      : dtype(ops::float_dtype(x.dtype())) {
    const Geometry geometry(x, axes, operation);
    if (is_complex(dtype)) fail(ErrorKind::DType, "{}: not defined for {}", operation, dtype);
    values = x.astype(compute_dtype(dtype));
    shift = geometry.length == 0 ? zeros(geometry.kept, values.dtype(), x.device())
                                 : max(values.detach(), axes, true);
  }

  DType dtype;
  Tensor values;
  Tensor shift;
};

}  // namespace

Tensor logsumexp(const Tensor& x, const Axes& axes, bool keepdims) {
  const Shifted input(x, axes, "logsumexp");
  const Tensor shift = where(isfinite(input.shift), input.shift, 0);
  const Tensor result = log(sum(exp(input.values - shift), axes, true)) + shift;
  return (keepdims ? result : squeeze(result, axes)).astype(input.dtype);
}

Tensor softmax(const Tensor& x, const Axes& axes) {
  const Shifted input(x, axes, "softmax");
  const Tensor powers = exp(input.values - input.shift);
  return (powers / sum(powers, axes, true)).astype(input.dtype);
}

Tensor log_softmax(const Tensor& x, const Axes& axes) {
  const Shifted input(x, axes, "log_softmax");
  const Tensor total = log(sum(exp(input.values - input.shift), axes, true));
  return (input.values - input.shift - total).astype(input.dtype);
}

}  // namespace ndloom
