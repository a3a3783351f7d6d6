#include "ndloom/activations.h"

#include <array>
#include <cmath>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/elementwise/apply.h"
#include "ops/elementwise/gates.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

using ops::kSaturated;
using ops::pointwise;
using ops::Widening;

/// Beyond this, `log(1 + exp(x))` rounds to `x` even in float64.
constexpr double kSoftplusIsLinear = 40;

/// `x * gate(x)`, given the gate's own derivative.
template <class Gate, class Slope>
Tensor gated(std::string_view operation, const Tensor& input, const Gate& gate,
             const Slope& slope) {
  return pointwise(
      operation, input, [&](const Tensor& x) { return maximum(x, -kSaturated) * gate(x); },
      [gate, slope](const Tensor& g, const Tensor& x) {
        const Tensor bounded = clamp(x, -kSaturated, kSaturated);
        const Tensor open = gate(bounded);
        return g * (open + bounded * slope(bounded, open));
      });
}

/// `above * x` above zero, else `below * expm1(rate * x)`.
Tensor exponential_unit(std::string_view operation, const Tensor& input, double above, double below,
                        double rate) {
  return pointwise(
      operation, input,
      [&](const Tensor& x) { return where(x > 0, above * x, below * expm1(rate * x)); },
      [=](const Tensor& g, const Tensor& x) {
        return g * where(x > 0, above, below * rate * exp(rate * where(x > 0, 0, x)));
      });
}

Tensor activation_row(kernel::Op row, const Tensor& x) {
  return ops::apply(row, std::array<Operand, 1>{x});
}

Tensor between(const Tensor& x, const Scalar& low, const Scalar& high) {
  return (x > low) & (x < high);
}

}  // namespace

Tensor leaky_relu(const Tensor& x, const Operand& slope) {
  const Widening widening("leaky_relu", {x, slope});
  const Tensor wide = widening.widened(x);
  const Tensor above = wide > 0;
  if (!slope.is_tensor()) return widening.rounded(where(above, wide, wide * slope.scalar()));
  // An infinity on the other side must not reach the slope's gradient.
  return widening.rounded(where(above, wide, where(above, 0, wide) * widening.widened(slope)));
}

Tensor elu(const Tensor& x, double alpha) { return exponential_unit("elu", x, 1, alpha, 1); }

Tensor celu(const Tensor& x, double alpha) {
  if (alpha == 0) fail(ErrorKind::Value, "celu: alpha cannot be zero");
  return exponential_unit("celu", x, 1, alpha, 1 / alpha);
}

Tensor selu(const Tensor& x) {
  constexpr double kScale = 1.0507009873554805;
  constexpr double kAlpha = 1.6732632423543772;
  return exponential_unit("selu", x, kScale, kScale * kAlpha, 1);
}

Tensor gelu(const Tensor& x, std::string_view approximate) {
  if (approximate == "tanh") return activation_row(kernel::Op::TanhGelu, x);
  if (approximate != "none") {
    fail(ErrorKind::Value, "gelu: approximate is '{}', not 'none' or 'tanh'", approximate);
  }
  return activation_row(kernel::Op::Gelu, x);
}

Tensor quick_gelu(const Tensor& x) {
  constexpr double kRate = 1.702;
  return gated(
      "quick_gelu", x, [=](const Tensor& v) { return sigmoid(kRate * v); },
      [=](const Tensor& /*x*/, const Tensor& gate) { return kRate * gate * (1 - gate); });
}

Tensor silu(const Tensor& x) { return activation_row(kernel::Op::Silu, x); }

Tensor mish(const Tensor& x) {
  return gated(
      "mish", x, [](const Tensor& v) { return tanh(logaddexp(v, 0)); },
      [](const Tensor& v, const Tensor& gate) { return (1 - square(gate)) * sigmoid(v); });
}

Tensor hard_swish(const Tensor& x) {
  return gated(
      "hard_swish", x, [](const Tensor& v) { return clamp(v + 3, 0, 6) / 6; },
      [](const Tensor& v, const Tensor& /*gate*/) {
        return between(v, -3, 3).astype(v.dtype()) / 6;
      });
}

Tensor softplus(const Tensor& x, double beta, std::optional<double> threshold) {
  const double limit = threshold.value_or(kSoftplusIsLinear);
  return pointwise(
      "softplus", x,
      [&](const Tensor& v) {
        const Tensor scaled = v * beta;
        return where(scaled > limit, v, logaddexp(scaled, 0) / beta);
      },
      [=](const Tensor& g, const Tensor& v) {
        const Tensor scaled = v * beta;
        return where(scaled > limit, g, g * sigmoid(scaled));
      });
}

Tensor softsign(const Tensor& x) {
  return pointwise(
      "softsign", x, [](const Tensor& v) { return where(isinf(v), sign(v), v / (1 + abs(v))); },
      [](const Tensor& g, const Tensor& v) { return g * square(reciprocal(1 + abs(v))); });
}

Tensor log_sigmoid(const Tensor& x) {
  return pointwise(
      "log_sigmoid", x, [](const Tensor& v) { return 0 - logaddexp(-v, 0); },
      [](const Tensor& g, const Tensor& v) { return g * sigmoid(-v); });
}

Tensor hard_sigmoid(const Tensor& x, double slope, double offset) {
  return pointwise(
      "hard_sigmoid", x, [&](const Tensor& v) { return clamp(v * slope + offset, 0, 1); },
      [=](const Tensor& g, const Tensor& v) {
        return where(between(v * slope + offset, 0, 1), g * slope, 0);
      });
}

Tensor hard_tanh(const Tensor& x, const Scalar& low, const Scalar& high) {
  if (std::max(low.kind(), high.kind()) == DTypeKind::Complex ||
      !(low.to<double>() <= high.to<double>())) {
    fail(ErrorKind::Value, "hard_tanh: there is no range from {} to {}", low, high);
  }
  if (!is_inexact(x.dtype())) {
    const auto whole = [](const Scalar& bound) {
      return bound.is_exact() ? bound : full({}, bound, DType::Float64).astype(DType::Int64).item();
    };
    return clip(x, whole(low), whole(high));
  }
  const Widening widening("hard_tanh", {x});
  const Tensor wide = widening.widened(x.detach());
  if (!is_tracked(x)) return widening.rounded(clamp(wide, low, high));
  // The tape keeps only a mask. The result reads it, so that one pass makes both.
  const Tensor inside = between(wide, low, high);
  Tensor result = widening.rounded(where(inside, wide, clamp(wide, low, high)));
  record("hard_tanh", result, {&x}, [](Node& node, std::size_t /*input*/, const Tensor& g) {
    return where(node.saved(0), g, 0);
  }).save(inside);
  return result;
}

Tensor hard_shrink(const Tensor& x, double threshold) {
  const Widening widening("hard_shrink", {x});
  const Tensor wide = widening.widened(x);
  return widening.rounded(where(abs(wide.detach()) <= threshold, 0, wide));
}

Tensor soft_shrink(const Tensor& x, double threshold) {
  if (!(threshold >= 0)) {
    fail(ErrorKind::Value, "soft_shrink: the threshold is {}, but must be zero or more", threshold);
  }
  const Widening widening("soft_shrink", {x});
  const Tensor wide = widening.widened(x);
  const Tensor plain = wide.detach();
  return widening.rounded(where(abs(plain) <= threshold, 0, wide - copysign(threshold, plain)));
}

Tensor tanh_shrink(const Tensor& x) {
  const Widening widening("tanh_shrink", {x}, true);
  const Tensor wide = widening.widened(x);
  return widening.rounded(wide - tanh(wide));
}

Tensor threshold(const Tensor& x, const Operand& limit, const Scalar& value) {
  const Widening widening("threshold", {x, limit});
  return where(x <= limit, widening.converted(value, x.dtype()), x);
}

Tensor glu(const Tensor& x, std::int64_t axis) {
  const std::int64_t length = x.shape()[normalize_axis(axis, x.shape().size(), "glu")];
  if (length % 2 != 0) {
    fail(ErrorKind::Shape, "glu: axis {} of shape {} cannot be halved", axis, x.shape());
  }
  const Widening widening("glu", {x});
  const Tensors halves = split(x, {length / 2, length / 2}, axis);
  return widening.rounded(widening.widened(halves[0]) * sigmoid(widening.widened(halves[1])));
}

}  // namespace ndloom
