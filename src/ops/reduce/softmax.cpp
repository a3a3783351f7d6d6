// Sums of exponentials, shifted so that they cannot overflow.

#include <cstdlib>

#include "core/fail.h"
#include "core/promotion.h"
#include "kernel/primitives/softmax.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/reduce/cross_entropy.h"
#include "ops/support/axes.h"
#include "ops/support/dense.h"
#include "ops/support/primitive.h"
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

Tensor composed_softmax_gradient(const Tensor& shares, const Tensor& g, const Axes& axes,
                                 bool logarithms) {
  if (logarithms) return g - shares * sum(g, axes, true);
  return shares * (g - sum(g * shares, axes, true));
}

/// Records `result` as a softmax of `x`. The caller saves the shares in the node.
Node& record_softmax(const Tensor& result, const Tensor& x, const Geometry& geometry,
                     bool logarithms) {
  const auto rule = [geometry, logarithms](Node& node, std::size_t /*input*/, const Tensor& given) {
    const Tensor shares = node.saved(0);
    if (is_grad_enabled()) {
      return composed_softmax_gradient(shares, given, geometry.listed(), logarithms);
    }
    const Tensor g = ops::laid_out_like(given, shares, geometry.operation);
    Tensor slopes = ops::new_like(shares, geometry.operation);
    ops::submit(kernel::SoftmaxGradient{geometry.length, logarithms}, {&shares, &g}, {&slopes});
    return slopes;
  };
  return record(geometry.operation, result, {&x}, rule);
}

/// Undefined unless the device has the kernel, and the slices are rows in memory.
Tensor softmax_of_rows(const Tensor& given, const Axes& axes, bool logarithms,
                       std::string_view operation) {
  if (given.size() == 0 || !is_float(given.dtype()) ||
      !ops::has_kernel<kernel::Softmax>(given.device())) {
    return {};
  }
  const Geometry geometry(given, axes, operation);
  const Tensor x = ops::without_gaps(given.astype(compute_dtype(given.dtype())));
  if (!ops::slices_are_rows(x, geometry)) return {};
  const kernel::Softmax call{geometry.length, logarithms};
  const Tensor result = ops::new_like(x, operation);
  if (!is_tracked(x)) {
    ops::submit(call, {&x}, {&result});
    return result.astype(given.dtype());
  }
  // The tape has shares of its own, so that a program may write into the result.
  const Tensor shares = ops::new_like(x, operation);
  ops::submit(call, {&x}, {&result, &shares});
  record_softmax(shares, x, geometry, false).save_result(shares);
  record_softmax(result, x, geometry, logarithms).save(shares);
  return result.astype(given.dtype());
}

}  // namespace

bool ops::has_cross_entropy_kernel(const Tensor& logits) {
  return logits.size() > 0 && std::abs(array_of(logits).strides.back()) <= 1 &&
         has_kernel<kernel::CrossEntropy>(logits.device());
}

Tensor ops::row_cross_entropies(const Tensor& logits, const Tensor& classes, std::int64_t ignored) {
  constexpr std::string_view kName = kernel::CrossEntropy::kName;
  const Tensor x = contiguous(logits);
  const kernel::CrossEntropy call{x.shape(-1), ignored};
  Tensor losses = new_tensor(classes.shape(), x.dtype(), x.device(), kName);
  if (!is_tracked(x)) {
    submit(call, {&x, &classes}, {&losses});
    return losses;
  }
  const Tensor slopes = new_like(x, kName);
  submit(call, {&x, &classes}, {&losses, &slopes});
  // The slopes are the shares, less one at the class, so they vary as the shares do.
  Node& bend = record(kName, slopes, {&x}, [call](Node& node, std::size_t, const Tensor& g) {
    const Tensor chosen = expand_dims(node.saved(1), -1);
    const Tensor is_class =
        (arange(0, call.length, 1, {}, g.device()) == chosen) & (chosen != call.ignored);
    return composed_softmax_gradient(node.saved(0) + is_class, g, -1, false);
  });
  bend.save_result(slopes);
  bend.save(copy(classes));
  record(kName, losses, {&x}, [](Node& node, std::size_t, const Tensor& g) {
    return node.saved(0) * expand_dims(g, -1);
  }).save(slopes);
  return losses;
}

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
  if (Tensor rows = softmax_of_rows(x, axes, false, "softmax"); rows.defined()) return rows;
  const Shifted input(x, axes, "softmax");
  const Tensor powers = exp(input.values - input.shift);
  return (powers / sum(powers, axes, true)).astype(input.dtype);
}

Tensor log_softmax(const Tensor& x, const Axes& axes) {
  if (Tensor rows = softmax_of_rows(x, axes, true, "log_softmax"); rows.defined()) return rows;
  const Shifted input(x, axes, "log_softmax");
  const Tensor total = log(sum(exp(input.values - input.shift), axes, true));
  return (input.values - input.shift - total).astype(input.dtype);
}

}  // namespace ndloom
