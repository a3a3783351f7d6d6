#pragma once

#include <span>

#include "ndloom/autograd.h"
#include "ndloom/distributions.h"

namespace ndloom::random {

/// The formulas of one kind of distribution. Each takes its parameters first, and may be absent.
struct Family {
  using Summary = Tensor (*)(const Tensors& p);
  using AtPoint = Tensor (*)(const Tensors& p, const Tensor& x);

  std::string_view name;
  /// For each parameter, how many of its last axes belong to one distribution.
  Dims own_axes;
  /// `shape` ends in that of the first parameter.
  Tensor (*sample)(const Tensors& p, const Shape& shape, Generator& generator);
  AtPoint log_probability;
  AtPoint cdf = nullptr;
  AtPoint quantile = nullptr;
  Summary mean = nullptr;
  Summary variance = nullptr;
  Summary mode = nullptr;
  Summary entropy = nullptr;
  Tensor (*divergence)(const Tensors& p, const Tensors& q) = nullptr;
};

std::span<const Family> continuous_families();
std::span<const Family> discrete_families();

/// Gamma draws of scale one, above zero, with a gradient for their concentrations.
Tensor differentiable_gamma(const Tensor& concentrations, const Shape& shape, Generator& generator);

}  // namespace ndloom::random
