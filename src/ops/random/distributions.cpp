// Distributions that are made from uniform and normal draws, in float64.

#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "core/function_ref.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/operators.h"
#include "ndloom/random.h"
#include "ndloom/special.h"
#include "ops/support/axes.h"
#include "ops/support/checks.h"
#include "ops/support/widening.h"

namespace ndloom::random {
namespace {

/// Poisson rates from here on are drawn by rejection; below, a count stays under `kPoissonTerms`.
constexpr double kLargeRate = 10;
constexpr int kPoissonTerms = 50;
/// This many standard deviations out, a truncated normal is drawn by rejection, which needs no
/// probability that could underflow.
constexpr double kFarTail = 8;

/// One draw for each element, strictly between zero and one.
Tensor open_uniform(const Tensor& like, Generator& generator) {
  return uniform(like.shape(), 0x1p-54, 1, DType::Float64, like.device(), generator);
}

struct Proposal {
  Tensor values;
  Tensor accepted;
};

/// Asks `propose` again for just those parameters whose draws it has not accepted yet.
Tensor by_rejection(const Tensor& parameters, FunctionRef<Proposal(const Tensor&)> propose) {
  const Tensor flat = parameters.reshape({parameters.size()});
  const auto [draws, accepted] = propose(flat);
  for (Tensor pending = nonzero(~accepted)[0]; pending.size() > 0;) {
    const Proposal next = propose(take(flat, pending));
    index_put(draws, {pending}, next.values);
    pending = index(pending, {~next.accepted});
  }
  return draws.reshape(parameters.shape());
}

Tensor finite_parameters(const Tensor& given, std::string_view operation) {
  Tensor wide = given.detach().astype(DType::Float64);
  ops::require_all((wide >= 0) & isfinite(wide), given,
                   "parameters must be finite and not negative", operation);
  return wide;
}

/// Marsaglia and Tsang, "A Simple Method for Generating Gamma Variables", for shapes from one on.
Proposal propose_gamma(const Tensor& concentrations, Generator& generator) {
  const Tensor d = concentrations - 1.0 / 3;
  const Tensor x = normal(d.shape(), 0, 1, DType::Float64, d.device(), generator);
  const Tensor step = x / (3 * sqrt(d));
  const Tensor growth = step * (3 + step * (3 + step));
  const Tensor bound = square(x) / 2 + d * (3 * log1p(step) - growth);
  return {d * pow(1 + step, 3), (step > -1) & (log(open_uniform(d, generator)) < bound)};
}

/// Hormann, "The Transformed Rejection Method for Generating Poisson Random Variables".
Proposal propose_poisson(const Tensor& rates, Generator& generator) {
  const Tensor b = 0.931 + 2.53 * sqrt(rates);
  const Tensor a = 0.02483 * b - 0.059;
  const Tensor u = open_uniform(rates, generator) - 0.5;
  const Tensor v = open_uniform(rates, generator);
  const Tensor margin = 0.5 - abs(u);
  const Tensor k = floor((2 * a / margin + b) * u + rates + 0.43);
  const Tensor surely = (margin >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2));
  const Tensor height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / square(margin) + b);
  return {k, surely | ((k >= 0) & (log(height) <= k * log(rates) - rates - lgamma(k + 1)))};
}

/// Counts how many steps of the distribution function a uniform draw passes.
Tensor small_poisson(const Tensor& rates, Generator& generator) {
  Tensor chance = exp(-rates);
  Tensor left = open_uniform(rates, generator) - chance;
  Tensor counts = zeros_like(rates);
  for (int k = 1; k <= kPoissonTerms; ++k) {
    counts = counts + (left > 0);
    chance = chance * rates / k;
    left = left - chance;
  }
  return counts;
}

/// Standard normal draws from `low` to `high`, of which the latter is the further from zero.
Tensor normal_between(const Tensor& like, double low, double high, Generator& generator) {
  constexpr double kRoot2 = std::numbers::sqrt2;
  if (low < 1) {
    const Tensor u = open_uniform(like, generator);
    const Tensor levels = lerp(std::erf(low / kRoot2), std::erf(high / kRoot2), u);
    return kRoot2 * erfinv(clamp(levels, 0x1p-53 - 1, 1 - 0x1p-53));
  }
  if (low < kFarTail) {
    const Tensor u = open_uniform(like, generator);
    return kRoot2 * erfcinv(lerp(std::erfc(high / kRoot2), std::erfc(low / kRoot2), u));
  }
  // A Rayleigh tail has the density x * exp(-x * x / 2), and the test takes the factor x off.
  const double span = high == low ? 0 : std::expm1((low - high) * (low + high) / 2);
  return by_rejection(like, [&](const Tensor& pending) -> Proposal {
    const Tensor x = hypot(low, sqrt(-2 * log1p(span * open_uniform(pending, generator))));
    return {x, open_uniform(pending, generator) * x <= low};
  });
}

}  // namespace

Tensor exponential(const Tensor& rates, Generator& generator) {
  const ops::Widening widening("exponential", {rates});
  ops::require_all(rates > 0, rates, "rates must be above zero", "exponential");
  return widening.rounded(-log(open_uniform(rates, generator)) / rates);
}

Tensor standard_gamma(const Tensor& concentrations, Generator& generator) {
  const ops::Widening widening("standard_gamma", {concentrations});
  const Tensor shapes = finite_parameters(concentrations, "standard_gamma");
  // A shape below one is drawn as the shape above it, and then shrunk.
  const Tensor draws = by_rejection(where(shapes < 1, shapes + 1, shapes), [&](const Tensor& rest) {
    return propose_gamma(rest, generator);
  });
  const Tensor shrunk = draws * pow(open_uniform(shapes, generator), 1 / abs(shapes));
  return widening.rounded(where(shapes < 1, shrunk, draws));
}

Tensor poisson(const Tensor& rates, Generator& generator) {
  const ops::Widening widening("poisson", {rates});
  const Tensor means = finite_parameters(rates, "poisson").reshape({rates.size()});
  const Tensor large = means >= kLargeRate;
  const Tensor counts = empty(rates.shape(), DType::Float64, rates.device());
  const Tensor flat = counts.reshape({rates.size()});
  index_put(flat, {~large}, small_poisson(index(means, {~large}), generator));
  index_put(flat, {large}, by_rejection(index(means, {large}), [&](const Tensor& rest) {
              return propose_poisson(rest, generator);
            }));
  return widening.rounded(counts);
}

Tensor truncated_normal(const Shape& shape, double low, double high, double mean, double std,
                        DType dtype, Device device, Generator& generator) {
  if (!is_float(dtype))
    fail(ErrorKind::DType, "truncated_normal: {} is not a real float dtype", dtype);
  if (!std::isfinite(mean) || !std::isfinite(std) || std <= 0) {
    fail(ErrorKind::Value, "truncated_normal: no normal has mean {} and standard deviation {}",
         mean, std);
  }
  const double from = (low - mean) / std;
  const double to = (high - mean) / std;
  if (!(low <= high) || from == HUGE_VAL || to == -HUGE_VAL) {
    fail(ErrorKind::Value, "truncated_normal: nothing can be drawn from {} to {}", low, high);
  }
  const Tensor like = zeros(shape, DType::Bool, device);
  const Tensor draws = -from > to ? -normal_between(like, -to, -from, generator)
                                  : normal_between(like, from, to, generator);
  return clamp(mean + std * draws, low, high).astype(dtype);
}

Tensor dropout(const Tensor& x, double p, const Dims& shared_axes, Generator& generator) {
  if (!(p >= 0 && p <= 1)) fail(ErrorKind::Value, "dropout: p is {}, but must lie from 0 to 1", p);
  const ops::Widening widening("dropout", {x}, true);
  const Shape choices = ops::Geometry(x, shared_axes, "dropout").kept;
  const Tensor kept = uniform(choices, 0, 1, DType::Float32, x.device(), generator) >= p;
  return widening.rounded(where(kept, widening.widened(x) * (p == 1 ? 0 : 1 / (1 - p)), 0));
}

}  // namespace ndloom::random
