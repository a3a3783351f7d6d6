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

/// `log(sum(exp(x)))` with the axes kept, for an `x` that has been shifted.
Tensor log_total(const Tensor& x, const Axes& axes) {
  const Tensor totals = sum(exp(x.detach()), axes, true);
  Tensor result = log(totals);
  if (!is_tracked(x)) return result;
  Node& node = record("logsumexp", result, {&x}, [axes](Node& self, std::size_t, const Tensor& g) {
    const Tensor known = self.saved(1);
    // A result that is not finite has no derivative, which must not matter if it was not used.
    const Tensor is_unused = (g == 0) & ~isfinite(log(known));
    const Tensor powers = exp(where(is_unused, 0, self.saved(0)));
    // The saved totals are constants, which will not do for a second derivative.
    return g / (is_grad_enabled() ? sum(powers, axes, true) : where(is_unused, 1, known)) * powers;
  });
  node.save(x);
  node.save(totals);
  return result;
}

/// Running `logaddexp`s along the first axis. Those of the pairs give every second one, so each
/// level does half the work of the one above.
Tensor running_log_totals(const Tensor& x) {
  const std::int64_t length = x.shape(0);
  if (length < 2) return x;
  const Tensor odd = running_log_totals(logaddexp(x[Slice{0, -1, 2}], x[Slice{1, length, 2}]));
  const Tensor later = x[Slice{2, length, 2}];
  Tensor totals = empty_like(x);
  totals[0] = x[0];
  totals[Slice{1, length, 2}] = odd;
  totals[Slice{2, length, 2}] = logaddexp(odd[Slice{.stop = later.shape(0)}], later);
  return totals;
}

}  // namespace

Tensor logsumexp(const Tensor& x, const Axes& axes, bool keepdims) {
  const Shifted input(x, axes, "logsumexp");
  const Tensor shift = where(isfinite(input.shift), input.shift, 0);
  const Tensor result = log_total(input.values - shift, axes) + shift;
  return (keepdims ? result : squeeze(result, axes)).astype(input.dtype);
}

Tensor logcumsumexp(const Tensor& x, std::int64_t axis) {
  const ops::Widening widening("logcumsumexp", {x});
  normalize_axis(axis, x.shape().size(), "logcumsumexp");
  const Tensor totals = running_log_totals(moveaxis(widening.widened(x), {axis}, {0}));
  return widening.rounded(copy(moveaxis(totals, {0}, {axis})));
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
