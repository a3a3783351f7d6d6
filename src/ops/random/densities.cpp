// Probability densities. They compute in float64, since their terms may be large and cancel.

#include <cmath>
#include <limits>
#include <numbers>

#include "core/fail.h"
#include "core/function_ref.h"
#include "ndloom/operators.h"
#include "ndloom/random.h"
#include "ndloom/reduction.h"
#include "ndloom/special.h"
#include "ops/support/widening.h"

namespace ndloom::random {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// One evaluation of a density with up to two parameters.
struct Density {
  Density(std::string_view operation, const Tensor& points, const Operand& first,
          const Operand& second, DensityOptions chosen)
      : widening(operation, {points, first, second}),
        options(chosen),
        x(widening.converted(points, DType::Float64)),
        a(widening.converted(first, DType::Float64)),
        b(widening.converted(second, DType::Float64)) {}

  /// Where `x` is `outside` the support, the formula sees a harmless point, so that it cannot put
  /// NaN into a gradient.
  Tensor logarithm(const Tensor& outside, FunctionRef<Tensor(const Tensor&)> formula) const {
    return options.bounded ? where(outside, -HUGE_VAL, formula(where(outside, 1, x))) : formula(x);
  }
  Tensor result(const Tensor& valid_parameters, const Tensor& logarithm) const {
    const Tensor checked = where(valid_parameters, logarithm, kNan);
    return widening.rounded(options.log ? checked : exp(checked));
  }

  Tensor is_no_size() const { return (x < 0) | isinf(x); }
  Tensor is_no_count() const { return is_no_size() | (floor(x.detach()) < x); }

  ops::Widening widening;
  DensityOptions options;
  Tensor x;
  Tensor a;
  Tensor b;
};

/// The logarithm of the number of orders of `x` failures and `k` successes that end in a success.
Tensor log_orders(const Tensor& x, const Tensor& k) {
  return lgamma(x + k) - lgamma(x + 1) - lgamma(k);
}

}  // namespace

Tensor uniform_density(const Tensor& x, const Operand& low, const Operand& high,
                       DensityOptions options) {
  const Density d("uniform_density", x, low, high, options);
  return d.result(d.a <= d.b, d.logarithm((d.x < d.a) | (d.x > d.b), [&](const Tensor& at) {
    return where(isnan(at), at, -log(d.b - d.a));
  }));
}

Tensor normal_density(const Tensor& x, const Operand& mean, const Operand& std,
                      DensityOptions options) {
  const Density d("normal_density", x, mean, std, options);
  const Tensor exponent = square((d.x - d.a) / d.b) / -2;
  return d.result(d.b > 0, exponent - log(d.b * std::sqrt(2 * std::numbers::pi)));
}

Tensor exponential_density(const Tensor& x, const Operand& rate, DensityOptions options) {
  const Density d("exponential_density", x, rate, 0, options);
  return d.result(
      d.a >= 0, d.logarithm(d.is_no_size(), [&](const Tensor& at) { return log(d.a) - d.a * at; }));
}

Tensor gamma_density(const Tensor& x, const Operand& concentration, const Operand& rate,
                     DensityOptions options) {
  const Density d("gamma_density", x, concentration, rate, options);
  return d.result((d.a >= 0) & (d.b >= 0), d.logarithm(d.is_no_size(), [&](const Tensor& at) {
    return d.a * log(d.b) - lgamma(d.a) + xlogy(d.a - 1, at) - d.b * at;
  }));
}

Tensor poisson_density(const Tensor& x, const Operand& rate, DensityOptions options) {
  const Density d("poisson_density", x, rate, 0, options);
  return d.result(d.a >= 0, d.logarithm(d.is_no_count(), [&](const Tensor& at) {
    return xlogy(at, d.a) - lgamma(at + 1) - d.a;
  }));
}

Tensor negative_binomial_density(const Tensor& x, const Operand& successes, const Operand& p,
                                 DensityOptions options) {
  const Density d("negative_binomial_density", x, successes, p, options);
  const Tensor valid = (d.a >= 0) & (d.b >= 0) & (d.b <= 1);
  return d.result(valid, d.logarithm(d.is_no_count(), [&](const Tensor& at) {
    return log_orders(at, d.a) + d.a * log(d.b) + xlog1py(at, -d.b);
  }));
}

Tensor gamma_poisson_density(const Tensor& x, const Operand& mean, const Operand& dispersion,
                             DensityOptions options) {
  const Density d("gamma_poisson_density", x, mean, dispersion, options);
  const Tensor successes = 1 / d.b;
  const Tensor odds = d.a * d.b;
  return d.result((d.a >= 0) & (d.b > 0), d.logarithm(d.is_no_count(), [&](const Tensor& at) {
    return log_orders(at, successes) - (successes + at) * log1p(odds) + xlogy(at, odds);
  }));
}

Tensor dirichlet_density(const Tensor& x, const Tensor& concentrations, DensityOptions options) {
  if (x.ndim() == 0 || concentrations.ndim() == 0 || x.shape(-1) != concentrations.shape(-1)) {
    fail(ErrorKind::Shape, "dirichlet_density: shapes {} and {} must end in the same length",
         x.shape(), concentrations.shape());
  }
  const Density d("dirichlet_density", x, concentrations, 0, options);
  const Tensor outside = any((d.x < 0) | (d.x > 1), -1, true);
  const Tensor terms =
      d.logarithm(outside, [&](const Tensor& at) { return xlogy(d.a - 1, at) - lgamma(d.a); });
  return d.result(all(d.a >= 0, -1), sum(terms, -1) + lgamma(sum(d.a, -1)));
}

}  // namespace ndloom::random
