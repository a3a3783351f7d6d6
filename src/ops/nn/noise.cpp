// Layers that draw random numbers.

#include <cmath>
#include <limits>

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/layers.h"
#include "ndloom/operators.h"
#include "ndloom/statistics.h"
#include "ops/support/axes.h"
#include "ops/support/widening.h"

namespace ndloom::random {

using ops::Widening;

Tensor alpha_dropout(const Tensor& x, double p, const Dims& shared_axes, Generator& generator) {
  constexpr std::string_view kName = "alpha_dropout";
  constexpr double kSeluFloor = -1.7580993408473766;
  if (!(p >= 0 && p <= 1))
    fail(ErrorKind::Value, "{}: p is {}, but must lie from 0 to 1", kName, p);
  const Widening widening(kName, {x});
  const Shape choices = ops::Geometry(x, shared_axes, kName).kept;
  const Tensor wide = widening.widened(x);
  if (p == 1) return widening.rounded(wide * 0);
  const Tensor kept = dropout(ones(choices, DType::Float32, x.device()), p, {}, generator);
  const double deviation = std::sqrt((1 - p) * (1 + p * kSeluFloor * kSeluFloor));
  return widening.rounded((where(kept, wide, kSeluFloor) - p * kSeluFloor) / deviation);
}

Rectified rrelu(const Tensor& x, double low, double high, bool training, Generator& generator) {
  if (!(low <= high)) fail(ErrorKind::Value, "rrelu: there is no range from {} to {}", low, high);
  const DType dtype = ops::float_dtype(Widening("rrelu", {x}).common_dtype());
  const double middle = (low + high) / 2;
  if (!training) return {leaky_relu(x, middle), full(x.shape(), middle, dtype, x.device())};
  const Tensor slopes = uniform(x.shape(), low, high, dtype, x.device(), generator);
  return {leaky_relu(x, slopes), slopes};
}

Tensor gumbel_softmax(const Tensor& logits, const Operand& temperature, bool hard,
                      std::int64_t axis, Generator& generator) {
  constexpr std::string_view kName = "gumbel_softmax";
  normalize_axis(axis, logits.shape().size(), kName);
  if (!temperature.is_tensor() && !temperature.scalar().to<bool>()) {
    fail(ErrorKind::Value, "{}: the temperature cannot be zero", kName);
  }
  const Widening widening(kName, {logits});
  const Tensor wide = widening.widened(logits);
  const Tensor draws = uniform(wide.shape(), 0, 1, wide.dtype(), wide.device(), generator);
  const Tensor noise = -log(-log(maximum(draws, std::numeric_limits<float>::min())));
  const Tensor soft = softmax((wide + noise) / widening.widened(temperature), axis);
  return widening.rounded(hard ? straight_through_one_hot(soft, axis) : soft);
}

}  // namespace ndloom::random
