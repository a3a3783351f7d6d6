// Lines and sequences of which only a part counts.

#include <cmath>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/layers.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/support/axes.h"
#include "ops/support/checks.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

/// Each sequence's length and each step's number, as int64 with the rank of `x`.
struct Sequences {
  Sequences(const Tensor& x, const Tensor& given, std::int64_t axis, std::int64_t batch_axis,
            std::string_view name) {
    const std::size_t rank = x.shape().size();
    const std::size_t time = normalize_axis(axis, rank, name);
    const std::size_t batch = normalize_axis(batch_axis, rank, name);
    if (time == batch) {
      fail(ErrorKind::Axis, "{}: axis {} cannot hold both the steps and the batch", name, axis);
    }
    ops::check_same_device(x.device(), given.device(), name);
    if (!is_integer(given.dtype())) {
      fail(ErrorKind::DType, "{}: lengths must be integers, not {}", name, given.dtype());
    }
    if (given.shape() != Shape{x.shape()[batch]}) {
      fail(ErrorKind::Shape, "{}: lengths of shape {} do not suit {} sequences", name,
           given.shape(), x.shape()[batch]);
    }
    const auto laid_along = [&](const Tensor& vector, std::size_t place) {
      Shape shape(rank, 1);
      shape[place] = vector.size();
      return vector.reshape(shape);
    };
    lengths = laid_along(given.astype(DType::Int64), batch);
    steps = laid_along(arange(0, x.shape()[time], 1, DType::Int64, x.device()), time);
  }

  Tensor lengths;
  Tensor steps;
};

}  // namespace

Tensor masked_softmax(const Tensor& x, const Tensor& mask, const Axes& axes) {
  constexpr std::string_view kName = "masked_softmax";
  const Axes listed = ops::Geometry(x, axes, kName).listed();
  ops::require_fits(mask, x.shape(), "mask", kName);
  ops::check_same_device(x.device(), mask.device(), kName);
  if (mask.dtype() != DType::Bool && !is_float(mask.dtype())) {
    fail(ErrorKind::DType, "{}: a mask holds bools or floats, not {}", kName, mask.dtype());
  }
  const ops::Widening widening(kName, {x});
  const Tensor wide = widening.widened(x);
  const Tensor scores =
      mask.dtype() == DType::Bool ? where(mask, wide, -HUGE_VAL) : wide + widening.widened(mask);
  const Tensor is_open = scores != -HUGE_VAL;
  // A closed line gets finite scores, so that its gradient is not NaN either.
  const Tensor shares = softmax(where(any(is_open, listed, true), scores, 0), listed);
  return widening.rounded(where(is_open, shares, 0));
}

Tensor mask_sequences(const Tensor& x, const Tensor& lengths, const Scalar& value,
                      std::int64_t axis, std::int64_t batch_axis) {
  const Sequences batch(x, lengths, axis, batch_axis, "mask_sequences");
  return where(batch.steps < batch.lengths, x, full({}, value, x.dtype(), x.device()));
}

Tensor last_steps(const Tensor& x, const Tensor& lengths, std::int64_t axis,
                  std::int64_t batch_axis) {
  const Sequences batch(x, lengths, axis, batch_axis, "last_steps");
  ops::require_all((batch.lengths >= 1) & (batch.lengths <= x.shape(axis)), batch.lengths,
                   text("lengths must lie from 1 to {}", x.shape(axis)), "last_steps");
  return squeeze(take_along_axis(x, batch.lengths - 1, axis), axis);
}

Tensor straight_through_one_hot(const Tensor& shares, std::int64_t axis) {
  constexpr std::string_view kName = "straight_through_one_hot";
  const std::size_t place = normalize_axis(axis, shares.shape().size(), kName);
  const ops::Widening widening(kName, {shares});
  const Tensor wide = widening.widened(shares);
  if (wide.size() == 0) return widening.rounded(copy(wide));
  Shape line(wide.shape().size() - place, 1);
  line[0] = wide.shape(axis);
  const Tensor classes = arange(0, line[0], 1, DType::Int64, wide.device()).reshape(line);
  const Tensor chosen = widening.widened(classes == argmax(wide, axis, true));
  return widening.rounded(chosen + (wide - wide.detach()));
}

}  // namespace ndloom
