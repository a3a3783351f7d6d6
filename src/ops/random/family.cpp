#include "ops/random/family.h"

#include <algorithm>

#include "core/fail.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/special.h"

namespace ndloom::random {
namespace {

const Family& family_named(std::string_view name) {
  for (const std::span<const Family> table : {continuous_families(), discrete_families()}) {
    const auto found = std::ranges::find(table, name, &Family::name);
    if (found != table.end()) return *found;
  }
  fail(ErrorKind::Value, "Distribution: there is no family '{}'", name);
}

template <class Formula>
Formula known_formula(Formula formula, const Family& family, std::string_view quantity) {
  if (formula != nullptr) return formula;
  fail(ErrorKind::Value, "{}: it is not implemented for the family '{}'", quantity, family.name);
}

/// How a draw moves with its concentration while its share of the distribution stays. The
/// incomplete gamma function has no derivative in that argument, so this takes a central
/// difference, in the nearer tail.
Tensor gamma_draw_slopes(const Tensor& concentrations, const Tensor& draws) {
  const Tensor a = concentrations.astype(DType::Float64);
  const Tensor z = draws.astype(DType::Float64);
  const Tensor step = 1e-4 * minimum(a, sqrt(a));
  const auto tail = [&](const Tensor& at) {
    return log(where(z < a, gammainc(at, z), gammaincc(at, z)));
  };
  const Tensor change = (tail(a + step) - tail(a - step)) / (2 * step);
  const Tensor ratio = exp(tail(a) - gamma_density(z, a, 1, {.log = true}));
  return (where(z < a, -change, change) * ratio).astype(draws.dtype());
}

}  // namespace

Tensor differentiable_gamma(const Tensor& concentrations, const Shape& shape,
                            Generator& generator) {
  const Tensor a = broadcast_to(concentrations, shape);
  const double least = a.dtype() == DType::Float64 ? 0x1p-1022 : 0x1p-126;
  const Tensor draws = maximum(standard_gamma(a.detach(), generator), least);
  const auto backward = [](const Tensors& saved, const Tensors& g) -> Tensors {
    if (is_grad_enabled())
      fail(ErrorKind::Autograd, "sample: a gamma draw has one derivative only");
    return {g[0] * gamma_draw_slopes(saved[0], saved[1])};
  };
  return with_gradient("standard_gamma", {a}, {draws}, {a.detach(), draws}, backward)[0];
}

Distribution::Distribution(std::string_view family, Tensors parameters)
    : family_(&family_named(family)), parameters_(std::move(parameters)) {
  const Dims& own = family_->own_axes;
  if (parameters_.size() != own.size()) {
    fail(ErrorKind::Value, "Distribution: '{}' takes {} parameters, not {}", family, own.size(),
         parameters_.size());
  }
  Shape batch;
  for (std::size_t i = 0; i < own.size(); ++i) {
    const Tensor& x = parameters_[i];
    if (!is_float(x.dtype()) || x.ndim() < own[i]) {
      fail(ErrorKind::Value,
           "Distribution: parameter {} of '{}' must be floats with at least {} axes, not {} of "
           "shape {}",
           i, family, own[i], x.dtype(), x.shape());
    }
    batch = broadcast_shapes(batch, Shape(x.shape().begin(), x.shape().end() - own[i]));
  }
  for (std::size_t i = 0; i < own.size(); ++i) {
    Shape whole = batch;
    for (std::int64_t axis = -own[i]; axis < 0; ++axis) whole.push_back(parameters_[i].shape(axis));
    if (whole != parameters_[i].shape()) parameters_[i] = broadcast_to(parameters_[i], whole);
  }
}

Tensor Distribution::sample(const Shape& shape, Generator& generator) const {
  Shape whole = shape;
  for (const std::int64_t length : parameters_[0].shape()) whole.push_back(length);
  return family_->sample(parameters_, whole, generator);
}

Tensor Distribution::log_probability(const Tensor& x) const {
  return family_->log_probability(parameters_, x);
}
Tensor Distribution::cdf(const Tensor& x) const {
  return known_formula(family_->cdf, *family_, "cdf")(parameters_, x);
}
Tensor Distribution::quantile(const Tensor& share) const {
  return known_formula(family_->quantile, *family_, "quantile")(parameters_, share);
}
Tensor Distribution::mean() const {
  return known_formula(family_->mean, *family_, "mean")(parameters_);
}
Tensor Distribution::variance() const {
  return known_formula(family_->variance, *family_, "variance")(parameters_);
}
Tensor Distribution::mode() const {
  return known_formula(family_->mode, *family_, "mode")(parameters_);
}
Tensor Distribution::entropy() const {
  return known_formula(family_->entropy, *family_, "entropy")(parameters_);
}

Tensor Distribution::divergence(const Distribution& other) const {
  if (other.family_ != family_) {
    fail(ErrorKind::Value, "divergence: it is not implemented from '{}' to '{}'", family_->name,
         other.family_->name);
  }
  return known_formula(family_->divergence, *family_, "divergence")(parameters_, other.parameters_);
}

}  // namespace ndloom::random
