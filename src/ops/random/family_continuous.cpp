// The formulas of distributions over real numbers and vectors.

#include <limits>
#include <numbers>

#include "ndloom/creation.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/special.h"
#include "ops/random/family.h"

namespace ndloom::random {
namespace continuous {
namespace {

using P = const Tensors&;
using X = const Tensor&;
using Drawn = const Shape&;
using std::numbers::egamma;
using std::numbers::pi;

constexpr double kInfinite = std::numeric_limits<double>::infinity();
constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();
constexpr double kLogRootTwoPi = 0.91893853320467274178;
constexpr DensityOptions kFormula{.log = true, .bounded = false};

Tensor location(P p) { return p[0]; }
Tensor standardized(P p, X x) { return (x - p[0]) / p[1]; }
Tensor normal_noise(P p, Drawn shape, Generator& generator) {
  return normal(shape, 0, 1, p[0].dtype(), p[0].device(), generator);
}
/// Above zero, where every quantile is finite.
Tensor open_shares(P p, Drawn shape, Generator& generator) {
  return maximum(uniform(shape, 0, 1, DType::Float64, p[0].device(), generator), 0x1p-54);
}
template <Family::AtPoint kQuantile>
Tensor by_quantile(P p, Drawn shape, Generator& generator) {
  return kQuantile(p, open_shares(p, shape, generator)).astype(p[0].dtype());
}

Tensor normal_divergence(P p, P q) {
  const Tensor ratio = p[1] / q[1];
  return (square(ratio) + square(standardized(q, p[0])) - 1) / 2 - log(ratio);
}
Tensor normal_entropy(P p) { return log(p[1]) + (0.5 + kLogRootTwoPi); }
Tensor normal_quantile(P p, X x) { return p[0] + p[1] * ndtri(x); }

Family normals() {
  return {
      .name = "normal",
      .own_axes = {0, 0},
      .sample = [](P p, Drawn s, Generator& g) { return p[0] + p[1] * normal_noise(p, s, g); },
      .log_probability = [](P p, X x) { return normal_density(x, p[0], p[1], kFormula); },
      .cdf = [](P p, X x) { return ndtr(standardized(p, x)); },
      .quantile = normal_quantile,
      .mean = location,
      .variance = [](P p) { return square(p[1]); },
      .mode = location,
      .entropy = normal_entropy,
      .divergence = normal_divergence,
  };
}

Family log_normals() {
  return {
      .name = "log_normal",
      .own_axes = {0, 0},
      .sample = [](P p, Drawn s, Generator& g) { return exp(p[0] + p[1] * normal_noise(p, s, g)); },
      .log_probability = [](P p,
                            X x) { return normal_density(log(x), p[0], p[1], kFormula) - log(x); },
      .cdf = [](P p, X x) { return ndtr(standardized(p, log(x))); },
      .quantile = [](P p, X x) { return exp(normal_quantile(p, x)); },
      .mean = [](P p) { return exp(p[0] + square(p[1]) / 2); },
      .variance = [](P p) { return expm1(square(p[1])) * exp(2 * p[0] + square(p[1])); },
      .mode = [](P p) { return exp(p[0] - square(p[1])); },
      .entropy = [](P p) { return normal_entropy(p) + p[0]; },
      .divergence = normal_divergence,
  };
}

Tensor width(P p) { return p[1] - p[0]; }

Family uniforms() {
  return {
      .name = "uniform",
      .own_axes = {0, 0},
      .sample =
          [](P p, Drawn s, Generator& g) {
            return uniform_between(s, p[0], p[1], p[0].dtype(), p[0].device(), g);
          },
      .log_probability =
          [](P p, X x) { return where((x >= p[0]) & (x < p[1]), -log(width(p)), -kInfinite); },
      .cdf = [](P p, X x) { return clamp((x - p[0]) / width(p), 0, 1); },
      .quantile = [](P p, X x) { return p[0] + x * width(p); },
      .mean = [](P p) { return (p[0] + p[1]) / 2; },
      .variance = [](P p) { return square(width(p)) / 12; },
      .mode = [](P p) { return full_like(p[0], kUndefined); },
      .entropy = [](P p) { return log(width(p)); },
      .divergence =
          [](P p, P q) {
            return where((q[0] > p[0]) | (q[1] < p[1]), kInfinite, log(width(q) / width(p)));
          },
  };
}

Tensor exponential_quantile(P p, X x) { return -log1p(-x) / p[0]; }

Family exponentials() {
  return {
      .name = "exponential",
      .own_axes = {0},
      .sample = by_quantile<exponential_quantile>,
      .log_probability = [](P p, X x) { return exponential_density(x, p[0], kFormula); },
      .cdf = [](P p, X x) { return -expm1(-p[0] * x); },
      .quantile = exponential_quantile,
      .mean = [](P p) { return 1 / p[0]; },
      .variance = [](P p) { return 1 / square(p[0]); },
      .mode = [](P p) { return zeros_like(p[0]); },
      .entropy = [](P p) { return 1 - log(p[0]); },
      .divergence = [](P p, P q) { return q[0] / p[0] - 1 - log(q[0] / p[0]); },
  };
}

Tensor laplace_quantile(P p, X x) {
  return p[0] + p[1] * where(x < 0.5, log(2 * x), -log(2 - 2 * x));
}
Tensor laplace_cdf(P p, X x) {
  const Tensor z = standardized(p, x);
  const Tensor tail = exp(where(z < 0, z, -z)) / 2;
  return where(z < 0, tail, 1 - tail);
}
Tensor laplace_divergence(P p, P q) {
  const Tensor gap = abs(p[0] - q[0]);
  return (gap + p[1] * exp(-gap / p[1])) / q[1] - 1 - log(p[1] / q[1]);
}

Family laplaces() {
  return {
      .name = "laplace",
      .own_axes = {0, 0},
      .sample = by_quantile<laplace_quantile>,
      .log_probability = [](P p, X x) { return -abs(standardized(p, x)) - log(2 * p[1]); },
      .cdf = laplace_cdf,
      .quantile = laplace_quantile,
      .mean = location,
      .variance = [](P p) { return 2 * square(p[1]); },
      .mode = location,
      .entropy = [](P p) { return 1 + log(2 * p[1]); },
      .divergence = laplace_divergence,
  };
}

Tensor cauchy_quantile(P p, X x) { return p[0] + p[1] * tan(pi * (x - 0.5)); }

Family cauchys() {
  return {
      .name = "cauchy",
      .own_axes = {0, 0},
      .sample = by_quantile<cauchy_quantile>,
      .log_probability = [](P p,
                            X x) { return -log1p(square(standardized(p, x))) - log(pi * p[1]); },
      .cdf = [](P p, X x) { return 0.5 + atan(standardized(p, x)) / pi; },
      .quantile = cauchy_quantile,
      .mean = [](P p) { return full_like(p[0], kUndefined); },
      .variance = [](P p) { return full_like(p[0], kInfinite); },
      .mode = location,
      .entropy = [](P p) { return log(4 * pi * p[1]); },
      .divergence =
          [](P p, P q) {
            return log((square(p[1] + q[1]) + square(p[0] - q[0])) / (4 * p[1] * q[1]));
          },
  };
}

Tensor gumbel_quantile(P p, X x) { return p[0] - p[1] * log(-log(x)); }
Tensor gumbel_divergence(P p, P q) {
  const Tensor ratio = p[1] / q[1];
  const Tensor shift = standardized(q, p[0]);
  return shift + egamma * (ratio - 1) - log(ratio) + expm1(lgamma(1 + ratio) - shift);
}

Family gumbels() {
  return {
      .name = "gumbel",
      .own_axes = {0, 0},
      .sample = by_quantile<gumbel_quantile>,
      .log_probability =
          [](P p, X x) { return -standardized(p, x) - exp(-standardized(p, x)) - log(p[1]); },
      .cdf = [](P p, X x) { return exp(-exp(-standardized(p, x))); },
      .quantile = gumbel_quantile,
      .mean = [](P p) { return p[0] + egamma * p[1]; },
      .variance = [](P p) { return square(pi * p[1]) / 6; },
      .mode = location,
      .entropy = [](P p) { return log(p[1]) + (1 + egamma); },
      .divergence = gumbel_divergence,
  };
}

Tensor gamma_divergence(P p, P q) {
  return (p[0] - q[0]) * digamma(p[0]) - lgamma(p[0]) + lgamma(q[0]) + q[0] * log(p[1] / q[1]) +
         p[0] * (q[1] / p[1] - 1);
}

Family gammas() {
  return {
      .name = "gamma",
      .own_axes = {0, 0},
      .sample = [](P p, Drawn s, Generator& g) { return differentiable_gamma(p[0], s, g) / p[1]; },
      .log_probability = [](P p, X x) { return gamma_density(x, p[0], p[1], kFormula); },
      .cdf = [](P p, X x) { return gammainc(p[0], p[1] * x); },
      .mean = [](P p) { return p[0] / p[1]; },
      .variance = [](P p) { return p[0] / square(p[1]); },
      .mode = [](P p) { return maximum(p[0] - 1, 0) / p[1]; },
      .entropy = [](P p) { return p[0] - log(p[1]) + lgamma(p[0]) + (1 - p[0]) * digamma(p[0]); },
      .divergence = gamma_divergence,
  };
}

Tensor shares_of(X weights) { return weights / sum(weights, -1, true); }
Tensor log_beta(X a) { return sum(lgamma(a), -1) - lgamma(sum(a, -1)); }
Tensor expected_logs(X a) { return digamma(a) - digamma(sum(a, -1, true)); }

/// Drawn in float64, where small concentrations underflow later, and kept off the edges.
Tensor dirichlet_draws(X a, Drawn shape, Generator& generator) {
  const Tensor x = shares_of(differentiable_gamma(a.astype(DType::Float64), shape, generator));
  const bool is_wide = a.dtype() == DType::Float64;
  return clamp(x, is_wide ? 0x1p-1022 : 0x1p-126, 1 - (is_wide ? 0x1p-53 : 0x1p-24))
      .astype(a.dtype());
}
Tensor dirichlet_variance(X a) {
  return shares_of(a) * (1 - shares_of(a)) / (sum(a, -1, true) + 1);
}
Tensor dirichlet_mode(X a) { return shares_of(maximum(a - 1, 0)); }
Tensor dirichlet_entropy(X a) { return log_beta(a) - sum((a - 1) * expected_logs(a), -1); }
Tensor dirichlet_divergence(X a, X b) {
  return log_beta(b) - log_beta(a) + sum((a - b) * expected_logs(a), -1);
}

Family dirichlets() {
  return {
      .name = "dirichlet",
      .own_axes = {1},
      .sample = [](P p, Drawn s, Generator& g) { return dirichlet_draws(p[0], s, g); },
      .log_probability = [](P p, X x) { return dirichlet_density(x, p[0], kFormula); },
      .mean = [](P p) { return shares_of(p[0]); },
      .variance = [](P p) { return dirichlet_variance(p[0]); },
      .mode = [](P p) { return dirichlet_mode(p[0]); },
      .entropy = [](P p) { return dirichlet_entropy(p[0]); },
      .divergence = [](P p, P q) { return dirichlet_divergence(p[0], q[0]); },
  };
}

Tensor paired(P p) { return stack(p, -1); }
Tensor first_of(X pairs) { return pairs(ellipsis, 0); }
Tensor beta_draws(P p, Drawn shape, Generator& generator) {
  Shape pairs = shape;
  pairs.push_back(2);
  return first_of(dirichlet_draws(paired(p), pairs, generator));
}

Family betas() {
  return {
      .name = "beta",
      .own_axes = {0, 0},
      .sample = beta_draws,
      .log_probability =
          [](P p, X x) { return xlogy(p[0] - 1, x) + xlog1py(p[1] - 1, -x) - log_beta(paired(p)); },
      .mean = [](P p) { return p[0] / (p[0] + p[1]); },
      .variance = [](P p) { return first_of(dirichlet_variance(paired(p))); },
      .mode = [](P p) { return first_of(dirichlet_mode(paired(p))); },
      .entropy = [](P p) { return dirichlet_entropy(paired(p)); },
      .divergence = [](P p, P q) { return dirichlet_divergence(paired(p), paired(q)); },
  };
}

Tensor student_normalizer(P p) {
  return log(p[2]) + log(pi * p[0]) / 2 + lgamma(p[0] / 2) - lgamma((p[0] + 1) / 2);
}
Tensor student_draws(P p, Drawn shape, Generator& generator) {
  const Tensor noise = normal_noise(p, shape, generator);
  return p[1] + p[2] * noise * sqrt(p[0] / (2 * differentiable_gamma(p[0] / 2, shape, generator)));
}
Tensor student_log_probability(P p, X x) {
  return -(p[0] + 1) / 2 * log1p(square((x - p[1]) / p[2]) / p[0]) - student_normalizer(p);
}
Tensor student_variance(P p) {
  const Tensor finite = square(p[2]) * p[0] / where(p[0] > 2, p[0] - 2, 1);
  return where(p[0] > 1, where(p[0] > 2, finite, kInfinite), kUndefined);
}
Tensor student_entropy(P p) {
  return student_normalizer(p) + (p[0] + 1) / 2 * (digamma((p[0] + 1) / 2) - digamma(p[0] / 2));
}

Family students() {
  return {
      .name = "student_t",
      .own_axes = {0, 0, 0},
      .sample = student_draws,
      .log_probability = student_log_probability,
      .mean = [](P p) { return where(p[0] > 1, p[1], kUndefined); },
      .variance = student_variance,
      .mode = [](P p) { return p[1]; },
      .entropy = student_entropy,
  };
}

/// The squared length of `columns` under the distributions `p`.
Tensor squared_distance(P p, X columns) {
  return sum(square(linalg::solve_triangular(p[1], columns, false)), {-2, -1});
}
Tensor log_volume(P p) { return sum(log(diagonal(p[1])), -1); }
double dimensions(P p) { return static_cast<double>(p[0].shape(-1)); }
Tensor vector_draws(P p, Drawn shape, Generator& generator) {
  return p[0] + squeeze(matmul(p[1], expand_dims(normal_noise(p, shape, generator), -1)), -1);
}
Tensor vector_log_probability(P p, X x) {
  return -squared_distance(p, expand_dims(x - p[0], -1)) / 2 - log_volume(p) -
         dimensions(p) * kLogRootTwoPi;
}
Tensor vector_divergence(P p, P q) {
  const Tensor spread =
      squared_distance(q, p[1]) + squared_distance(q, expand_dims(p[0] - q[0], -1));
  return (spread - dimensions(p)) / 2 + log_volume(q) - log_volume(p);
}

Family multivariate_normals() {
  return {
      .name = "multivariate_normal",
      .own_axes = {1, 2},
      .sample = vector_draws,
      .log_probability = vector_log_probability,
      .mean = location,
      .variance = [](P p) { return sum(square(p[1]), -1); },
      .mode = location,
      .entropy = [](P p) { return log_volume(p) + dimensions(p) * (0.5 + kLogRootTwoPi); },
      .divergence = vector_divergence,
  };
}

}  // namespace
}  // namespace continuous

std::span<const Family> continuous_families() {
  using namespace continuous;
  static const std::array kFamilies{
      normals(), log_normals(), uniforms(),   exponentials(), laplaces(), cauchys(),
      gumbels(), gammas(),      dirichlets(), betas(),        students(), multivariate_normals()};
  return kFamilies;
}

}  // namespace ndloom::random
