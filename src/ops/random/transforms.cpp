// Samplers that are a short formula of other samplers' draws.

#include <array>
#include <cmath>
#include <complex>
#include <numbers>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/random.h"
#include "ops/support/checks.h"
#include "ops/support/submit.h"

namespace ndloom::random {
namespace {

void require_float(DType dtype, std::string_view operation) {
  if (!is_float(dtype))
    fail(ErrorKind::DType, "{}: {} is not a real float dtype", operation, dtype);
}

Tensor part_by_part(decltype(uniform) sampler, const Shape& shape, double first, double second,
                    DType dtype, Device device, Generator& generator, std::string_view operation) {
  if (!is_complex(dtype)) fail(ErrorKind::DType, "{}: {} is not a complex dtype", operation, dtype);
  const Tensor real_part = sampler(shape, first, second, real_dtype(dtype), device, generator);
  const Tensor imaginary_part = sampler(shape, first, second, real_dtype(dtype), device, generator);
  return real_part + std::complex<double>(0, 1) * imaginary_part;
}

/// A sampler's two parameters, as tensors to compute with, and the shape and dtype of its result.
struct Parameters {
  Parameters(std::string_view name, const Shape& least_shape, std::array<Operand, 2> given,
             DType drawn, Device device, bool takes_complex = false)
      : operation(name), shape(least_shape), dtype(drawn) {
    checked_size(shape, operation);
    if (!is_complex(dtype)) require_float(dtype, operation);
    for (const Operand& operand : given) {
      if (!operand.is_tensor()) {
        dtype = promote_with_number(dtype, operand.scalar().kind());
        continue;
      }
      const Tensor& x = operand.tensor();
      ops::check_same_device(device, x.device(), operation);
      shape = broadcast(shape, x.shape(), operation);
      if (is_inexact(x.dtype())) dtype = promote(dtype, x.dtype(), operation);
    }
    if (!takes_complex) require_float(dtype, operation);
    const auto widened = [&](const Operand& x) {
      const DType wide = compute_dtype(dtype);
      return x.is_tensor() ? x.tensor().astype(wide) : full({}, x.scalar(), wide, device);
    };
    first = widened(given[0]);
    second = widened(given[1]);
  }

  /// Throws unless `values` are finite and `valid`.
  void require(const Tensor& valid, const Tensor& values, std::string_view rule) const {
    ops::require_all(valid & isfinite(values), values, rule, operation);
  }
  /// One constant for each element of the result.
  Tensor spread(const Tensor& x) const { return broadcast_to(x.detach(), shape); }
  Tensor rounded(const Tensor& result) const { return result.astype(dtype); }

  std::string_view operation;
  Shape shape;
  DType dtype;
  Tensor first;
  Tensor second;
};

/// The logarithms of standard gamma draws, which would themselves vanish for a small concentration.
Tensor log_gamma_draws(const Tensor& concentrations, Generator& generator) {
  const Tensor wide = concentrations.astype(DType::Float64);
  const Tensor larger = log(standard_gamma(wide + 1, generator));
  return larger - exponential(wide, generator);
}

}  // namespace

Tensor complex_uniform(const Shape& shape, double low, double high, DType dtype, Device device,
                       Generator& generator) {
  return part_by_part(uniform, shape, low, high, dtype, device, generator, "complex_uniform");
}

Tensor complex_normal(const Shape& shape, double mean, double std, DType dtype, Device device,
                      Generator& generator) {
  return part_by_part(normal, shape, mean, std * std::sqrt(0.5), dtype, device, generator,
                      "complex_normal");
}

Tensor log_normal(const Shape& shape, double mean, double std, DType dtype, Device device,
                  Generator& generator) {
  require_float(dtype, "log_normal");
  if (!std::isfinite(mean) || !std::isfinite(std) || std < 0) {
    fail(ErrorKind::Value, "log_normal: no normal has mean {} and standard deviation {}", mean,
         std);
  }
  return exp(normal(shape, mean, std, compute_dtype(dtype), device, generator)).astype(dtype);
}

Tensor cauchy(const Shape& shape, double median, double scale, DType dtype, Device device,
              Generator& generator) {
  require_float(dtype, "cauchy");
  if (!std::isfinite(median) || !std::isfinite(scale) || scale <= 0) {
    fail(ErrorKind::Value, "cauchy: no distribution has median {} and scale {}", median, scale);
  }
  constexpr double kRightAngle = std::numbers::pi / 2;
  const Tensor angles =
      uniform(shape, -kRightAngle, kRightAngle, compute_dtype(dtype), device, generator);
  return (median + scale * tan(angles)).astype(dtype);
}

Tensor geometric(const Shape& shape, double p, DType dtype, Device device, Generator& generator) {
  if (!(p > 0 && p <= 1)) fail(ErrorKind::Value, "geometric: p is {}, but must lie in (0, 1]", p);
  const Tensor rates = full(shape, -std::log1p(-p), DType::Float64, device);
  return (floor(exponential(rates, generator)) + 1).astype(dtype);
}

Tensor shuffle(const Tensor& x, Generator& generator) {
  if (x.ndim() == 0) fail(ErrorKind::Shape, "shuffle: a tensor of shape () has no slices");
  return take(x, permutation(x.shape(0), x.device(), generator), 0);
}

Tensor uniform_between(const Shape& shape, const Operand& low, const Operand& high, DType dtype,
                       Device device, Generator& generator) {
  const Parameters given("uniform_between", shape, {low, high}, dtype, device);
  const Tensor fractions = uniform(given.shape, 0, 1, compute_dtype(dtype), device, generator);
  // The span of the halves cannot overflow.
  const Tensor start = given.first * 0.5;
  const Tensor draws = ((fractions * (given.second * 0.5 - start) + start) * 2).astype(dtype);
  // Rounding can reach the end that is left out.
  return where(draws == given.second.astype(dtype), given.first.astype(dtype), draws);
}

Tensor normal_around(const Shape& shape, const Operand& mean, const Operand& std, DType dtype,
                     Device device, Generator& generator) {
  const Parameters given("normal_around", shape, {mean, std}, dtype, device, true);
  const Tensor noise = (is_complex(dtype) ? complex_normal : normal)(
      given.shape, 0, 1, compute_dtype(dtype), device, generator);
  return given.rounded(noise * given.second + given.first);
}

Tensor laplace(const Shape& shape, const Operand& mean, const Operand& scale, DType dtype,
               Device device, Generator& generator) {
  const Parameters given("laplace", shape, {mean, scale}, dtype, device);
  const Tensor pairs =
      exponential(ones({2, product(given.shape)}, compute_dtype(dtype), device), generator);
  return given.rounded((pairs[0] - pairs[1]).reshape(given.shape) * given.second + given.first);
}

Tensor gamma(const Shape& shape, const Operand& concentration, const Operand& scale, DType dtype,
             Device device, Generator& generator) {
  const Parameters given("gamma", shape, {concentration, scale}, dtype, device);
  given.require(given.first >= 0, given.first, "concentrations must be finite and not negative");
  given.require(given.second >= 0, given.second, "scales must be finite and not negative");
  const Tensor concentrations = given.spread(given.first.astype(compute_dtype(dtype)));
  return given.rounded(standard_gamma(concentrations, generator) * given.second);
}

Tensor beta(const Shape& shape, const Operand& a, const Operand& b, DType dtype, Device device,
            Generator& generator) {
  const Parameters given("beta", shape, {a, b}, dtype, device);
  for (const Tensor& x : {given.first, given.second}) {
    given.require(x > 0, x, "parameters must be finite and above zero");
  }
  const Tensor for_a = log_gamma_draws(given.spread(given.first), generator);
  const Tensor for_b = log_gamma_draws(given.spread(given.second), generator);
  return given.rounded(sigmoid(for_a - for_b));
}

Tensor negative_binomial(const Shape& shape, const Operand& successes, const Operand& p,
                         DType dtype, Device device, Generator& generator) {
  const Parameters given("negative_binomial", shape, {successes, p}, dtype, device);
  const Tensor& chances = given.second;
  given.require(given.first > 0, given.first, "successes must be finite and above zero");
  given.require((chances > 0) & (chances <= 1), chances, "p must lie in (0, 1]");
  const Tensor rates =
      standard_gamma(given.spread(given.first), generator) * ((1 - chances) / chances);
  return given.rounded(poisson(rates, generator));
}

Tensor gamma_poisson(const Shape& shape, const Operand& mean, const Operand& dispersion,
                     DType dtype, Device device, Generator& generator) {
  const Parameters given("gamma_poisson", shape, {mean, dispersion}, dtype, device);
  for (const Tensor& x : {given.first, given.second}) {
    given.require(x >= 0, x, "parameters must be finite and not negative");
  }
  const Tensor& means = given.first;
  const Tensor& dispersions = given.second;
  const Tensor mixing =
      standard_gamma(given.spread(where(dispersions, 1 / dispersions, 1)), generator);
  return given.rounded(
      poisson(where(dispersions, mixing * (dispersions * means), means), generator));
}

}  // namespace ndloom::random
