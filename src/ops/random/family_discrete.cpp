// The formulas of distributions over counts and classes.

#include <limits>

#include "ndloom/activations.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/special.h"
#include "ops/random/family.h"

namespace ndloom::random {
namespace discrete {
namespace {

using P = const Tensors&;
using X = const Tensor&;
using Drawn = const Shape&;

/// `count * logarithm`, which is zero for a count of zero even if the logarithm is infinite.
Tensor counted(X count, X logarithm) {
  return count * where((count == 0) & isinf(logarithm), 0, logarithm);
}
Tensor log_chance(P p, X successes, X failures) {
  return counted(successes, log_sigmoid(p[1])) + counted(failures, log_sigmoid(-p[1]));
}
Tensor shares_for(P p, Drawn shape, Generator& generator) {
  return uniform(shape, 0, 1, DType::Float64, p[0].device(), generator);
}
Tensor as_parameter(P p, X x) { return x.astype(p[0].dtype()); }

Tensor coin_entropy(P p) { return -log_chance(p, p[0], 1 - p[0]); }
Tensor coin_divergence(P p, P q) {
  const Tensor divergence = -log_chance(q, p[0], 1 - p[0]) - coin_entropy(p);
  const Tensor is_impossible = ((q[0] == 0) & (p[0] > 0)) | ((q[0] == 1) & (p[0] < 1));
  return where(is_impossible, std::numeric_limits<double>::infinity(), divergence);
}

Family bernoullis() {
  return {
      .name = "bernoulli",
      .own_axes = {0, 0},
      .sample = [](P p, Drawn s,
                   Generator& g) { return as_parameter(p, shares_for(p, s, g) < p[0]); },
      .log_probability =
          [](P p, X x) { return log_chance(p, as_parameter(p, x), 1 - as_parameter(p, x)); },
      .mean = [](P p) { return p[0]; },
      .variance = [](P p) { return p[0] * (1 - p[0]); },
      .mode =
          [](P p) {
            return where(p[0] == 0.5, std::numeric_limits<double>::quiet_NaN(),
                         as_parameter(p, p[0] > 0.5));
          },
      .entropy = coin_entropy,
      .divergence = coin_divergence,
  };
}

Tensor geometric_draws(P p, Drawn shape, Generator& generator) {
  const Tensor chances = p[0].detach().astype(DType::Float64);
  return as_parameter(p, floor(log1p(-shares_for(p, shape, generator)) / log1p(-chances)));
}

Family geometrics() {
  return {
      .name = "geometric",
      .own_axes = {0, 0},
      .sample = geometric_draws,
      .log_probability = [](P p, X x) { return log_chance(p, ones_like(p[0]), x); },
      .mean = [](P p) { return 1 / p[0] - 1; },
      .variance = [](P p) { return (1 / p[0] - 1) / p[0]; },
      .mode = [](P p) { return zeros_like(p[0]); },
      .entropy = [](P p) { return coin_entropy(p) / p[0]; },
      .divergence = [](P p, P q) { return coin_divergence(p, q) / p[0]; },
  };
}

/// The middle one of `n` sorted uniform draws is Beta distributed. It settles half of the trials,
/// and the other half are binomial again.
Tensor binomial_draws(P p, Drawn shape, Generator& generator) {
  Tensor chance = broadcast_to(p[0].detach(), shape).astype(DType::Float64);
  Tensor left = broadcast_to(p[2].detach(), shape).astype(DType::Float64);
  Tensor successes = zeros_like(left);
  while (any((left >= 1) & isfinite(left)).item<bool>()) {
    const Tensor rank = floor(left / 2) + 1;
    const Tensor middle =
        beta(shape, rank, maximum(left + 1 - rank, 1), DType::Float64, left.device(), generator);
    const Tensor below = (middle < chance) & (left >= 1);
    successes = successes + where(below, rank, 0);
    left = where(below, left - rank, rank - 1);
    chance = where(below, (chance - middle) / (1 - middle), chance / middle);
  }
  return as_parameter(p, successes);
}
Tensor binomial_log_probability(P p, X x) {
  return log_chance(p, x, p[2] - x) + lgamma(p[2] + 1) - lgamma(x + 1) - lgamma(p[2] - x + 1);
}

Family binomials() {
  return {
      .name = "binomial",
      .own_axes = {0, 0, 0},
      .sample = binomial_draws,
      .log_probability = binomial_log_probability,
      .mean = [](P p) { return p[2] * p[0]; },
      .variance = [](P p) { return p[2] * p[0] * (1 - p[0]); },
      .mode = [](P p) { return minimum(floor((p[2] + 1) * p[0]), p[2]); },
  };
}

Tensor negative_binomial_draws(P p, Drawn shape, Generator& generator) {
  return negative_binomial(shape, p[2], sigmoid(-p[1]), p[0].dtype(), p[0].device(), generator);
}
Tensor negative_binomial_log_probability(P p, X x) {
  const Tensor ways = lgamma(p[2] + x) - lgamma(x + 1) - lgamma(p[2]);
  return log_chance(p, x, p[2]) + where(p[2] + x == 0, 0, ways);
}

Family negative_binomials() {
  return {
      .name = "negative_binomial",
      .own_axes = {0, 0, 0},
      .sample = negative_binomial_draws,
      .log_probability = negative_binomial_log_probability,
      .mean = [](P p) { return p[2] * exp(p[1]); },
      .variance = [](P p) { return p[2] * exp(p[1]) / sigmoid(-p[1]); },
      .mode = [](P p) { return maximum(floor((p[2] - 1) * exp(p[1])), 0); },
  };
}

Family poissons() {
  return {
      .name = "poisson",
      .own_axes = {0},
      .sample = [](P p, Drawn s,
                   Generator& g) { return poisson(broadcast_to(p[0].detach(), s), g); },
      .log_probability =
          [](P p, X x) { return poisson_density(x, p[0], {.log = true, .bounded = false}); },
      .mean = [](P p) { return p[0]; },
      .variance = [](P p) { return p[0]; },
      .mode = [](P p) { return floor(p[0]); },
      .divergence = [](P p, P q) { return xlogy(p[0], p[0] / q[0]) - p[0] + q[0]; },
  };
}

/// Each distribution is read once, however many draws it gives.
Tensor class_draws(P p, Drawn shape, Generator& generator) {
  const Shape drawn(shape.begin(), shape.end() - 1);
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis + p[0].shape().size() < shape.size(); ++axis)
    count *= shape[axis];
  return multinomial(p[0].reshape({-1, p[0].shape(-1)}), count, true, generator).T().reshape(drawn);
}
Tensor class_log_probability(P p, X x) {
  const Tensors both = broadcast_arrays({p[1], expand_dims(x.astype(DType::Int64), -1)});
  return squeeze(gather(both[0], -1, both[1](ellipsis, Slice{0, 1})), -1);
}
Tensor class_divergence(P p, P q) {
  const Tensor is_seen = p[0] > 0;
  const Tensor terms = p[0] * (where(is_seen, p[1], 0) - where(is_seen, q[1], 0));
  return sum(where(is_seen & (q[0] == 0), std::numeric_limits<double>::infinity(), terms), -1);
}

Family categoricals() {
  return {
      .name = "categorical",
      .own_axes = {1, 1},
      .sample = class_draws,
      .log_probability = class_log_probability,
      .mode = [](P p) { return argmax(p[0], -1); },
      .entropy = [](P p) { return -sum(counted(p[0], p[1]), -1); },
      .divergence = class_divergence,
  };
}

Tensor multinomial_draws(P p, Drawn shape, Generator& generator) {
  Tensor counts = zeros(shape, p[0].dtype(), p[0].device());
  if (counts.size() == 0) return counts;
  const auto trials = max(p[2]).item<std::int64_t>();
  return scatter_add(counts, -1, multinomial(broadcast_to(p[0], shape), trials, true, generator),
                     1);
}
Tensor multinomial_log_probability(P p, X x) {
  return lgamma(sum(x, -1) + 1) + sum(counted(x, p[1]) - lgamma(x + 1), -1);
}

Family multinomials() {
  return {
      .name = "multinomial",
      .own_axes = {1, 1, 0},
      .sample = multinomial_draws,
      .log_probability = multinomial_log_probability,
      .mean = [](P p) { return expand_dims(p[2], -1) * p[0]; },
      .variance = [](P p) { return expand_dims(p[2], -1) * p[0] * (1 - p[0]); },
  };
}

}  // namespace
}  // namespace discrete

std::span<const Family> discrete_families() {
  using namespace discrete;
  static const std::array kFamilies{bernoullis(),         geometrics(), binomials(),
                                    negative_binomials(), poissons(),   categoricals(),
                                    multinomials()};
  return kFamilies;
}

}  // namespace ndloom::random
