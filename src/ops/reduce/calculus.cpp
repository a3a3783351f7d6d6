// Integrals and slopes of a function that is known by its samples.

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/support/axes.h"
#include "ops/support/differences.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

/// Samples along one axis, and the steps between them.
class Samples {
 public:
  Samples(const Tensor& y, const Operand& spacing, std::int64_t named, std::string_view operation)
      : y_(y), axis_(normalize_axis(named, y.shape().size(), operation) - y.ndim()) {
    const Tensor given = spacing.is_tensor()
                             ? spacing.tensor()
                             : full({}, spacing.scalar(), wide_dtype(spacing.scalar()), y.device());
    ops::check_same_device(y.device(), given.device(), operation);
    // A single step, and integer coordinates, change the dtype only as a plain number would.
    const DType own = ops::float_dtype(y.dtype());
    dtype_ = given.ndim() > 0 && is_inexact(given.dtype())
                 ? promote(y.dtype(), given.dtype(), operation)
                 : promote_with_number(own, kind_of(given.dtype()));
    if (given.ndim() == 0) {
      steps_ = given.astype(compute_dtype(dtype_));
      return;
    }
    Shape shape = given.shape();
    if (given.ndim() == 1) shape.resize(-axis_, 1);
    if (std::ssize(shape) < -axis_ || shape.end()[axis_] != y.shape(axis_)) {
      fail(ErrorKind::Shape, "{}: coordinates of shape {} do not suit axis {} of shape {}",
           operation, given.shape(), named, y.shape());
    }
    broadcast(shape, y.shape(), operation);
    steps_ = change(given.reshape(shape), 1);
  }

  /// Counted from the end, since coordinates may have more axes than the samples.
  std::int64_t axis() const { return axis_; }
  /// One for each two neighbours, or a single one with no axes.
  const Tensor& steps() const { return steps_; }
  Tensor rounded(const Tensor& result) const { return result.astype(dtype_); }

  /// A slice along the axis. A single step stands for all.
  Tensor part(const Tensor& x, const Slice& slice) const {
    return x.ndim() == 0 ? x : ops::along(x, x.ndim() + axis_, slice);
  }
  /// How much `x` grows over `reach` places.
  Tensor change(const Tensor& x, std::int64_t reach) const {
    return ops::difference(part(x, {.start = reach}), part(x, {.stop = -reach}),
                           compute_dtype(dtype_));
  }
  Tensor areas() const {
    const Tensor halves = y_.astype(compute_dtype(dtype_)) / 2;
    return (part(halves, {.start = 1}) + part(halves, {.stop = -1})) * steps_;
  }

 private:
  static DType wide_dtype(const Scalar& number) {
    return promote_with_number(DType::Float64, number.kind());
  }

  Tensor y_;
  std::int64_t axis_;
  DType dtype_;
  Tensor steps_;
};

}  // namespace

Tensor trapezoid(const Tensor& y, const Operand& spacing, std::int64_t axis) {
  const Samples samples(y, spacing, axis, "trapezoid");
  return samples.rounded(sum(samples.areas(), samples.axis()));
}

Tensor cumulative_trapezoid(const Tensor& y, const Operand& spacing, std::int64_t axis) {
  const Samples samples(y, spacing, axis, "cumulative_trapezoid");
  return samples.rounded(cumulative_sum(samples.areas(), samples.axis()));
}

Tensor gradient(const Tensor& y, const Operand& spacing, std::int64_t axis,
                std::int64_t edge_order) {
  const Samples samples(y, spacing, axis, "gradient");
  if (edge_order != 1 && edge_order != 2) {
    fail(ErrorKind::Value, "gradient: edge_order must be 1 or 2, not {}", edge_order);
  }
  if (y.shape(axis) <= edge_order) {
    fail(ErrorKind::Shape, "gradient: a length of {} is too short for edge_order {}", y.shape(axis),
         edge_order);
  }
  const Tensor before = samples.part(samples.steps(), {.stop = -1});
  const Tensor after = samples.part(samples.steps(), {.start = 1});
  const Tensor secants = samples.change(y, 1) / samples.steps();
  // With even steps the middle sample drops out, however large it is.
  const Tensor inner = (before.ndim() == 0 ? samples.change(y, 2)
                                           : samples.part(secants, {.stop = -1}) * after +
                                                 samples.part(secants, {.start = 1}) * before) /
                       (before + after);
  Tensor first = samples.part(secants, {.stop = 1});
  Tensor last = samples.part(secants, {.start = -1});
  if (edge_order == 2) {
    const Tensor bend = samples.change(secants, 1) / (before + after);
    first = first - samples.part(bend * before, {.stop = 1});
    last = last + samples.part(bend * after, {.start = -1});
  }
  return samples.rounded(concat({first, inner, last}, samples.axis()));
}

}  // namespace ndloom
