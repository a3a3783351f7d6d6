// Special functions that are series and continued fractions of elementwise operations, in float64.
// Each branch reads a harmless stand-in where it is not selected, so that no gradient is NaN.

#include <array>
#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/special.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

using ops::Widening;
using std::numbers::pi;
using std::numbers::sqrt2;

/// `function` of `x` in float64, rounded once.
template <class Function>
Tensor in_float64(std::string_view operation, const Tensor& x, const Function& function) {
  const Widening widening(operation, {x});
  return widening.rounded(function(x.astype(DType::Float64)));
}

/// The coefficients start with that of the highest power.
Tensor polynomial(const Tensor& x, std::initializer_list<double> coefficients) {
  Tensor total = zeros_like(x);
  for (const double coefficient : coefficients) total = total * x + coefficient;
  return total;
}

Tensor scaled_erfc(const Tensor& x) {
  constexpr double kFar = 5;
  constexpr int kDepth = 24;
  const Tensor is_far = x > kFar;
  const Tensor far = where(is_far, x, kFar);
  Tensor fraction = far;
  for (int k = kDepth; k > 0; --k) fraction = far + (k / 2.0) / fraction;
  const Tensor near = where(is_far, 0, x);
  return where(is_far, std::numbers::inv_sqrtpi / fraction, exp(square(near)) * erfc(near));
}

/// `exp(-abs(x))` times the modified Bessel function of order zero or one, for a constant `x`.
Tensor scaled_bessel(int order, const Tensor& x) {
  constexpr double kFar = 20;
  constexpr int kTerms = 36;
  const Tensor size = abs(x);
  const Tensor quarter = square(x) / 4;
  const Tensor small = 1 / size;
  Tensor rising = ones_like(x);
  Tensor asymptotic = rising;
  for (int k = kTerms; k > 0; --k) rising = 1 + rising * quarter / (k * (k + order));
  for (int k = kTerms; k > 0; --k) {
    asymptotic = 1 + asymptotic * small * (((2 * k - 1) * (2 * k - 1) - 4 * order) / (8.0 * k));
  }
  const Tensor near = rising * exp(-size);
  const Tensor far = asymptotic * rsqrt(size) / std::sqrt(2 * pi);
  return order == 0 ? where(size < kFar, near, far)
                    : where(size < kFar, near * x / 2, copysign(far, x));
}

Tensor bessel(int order, bool scaled, const Tensor& input);

Tensor bessel_slope(int order, bool scaled, const Tensor& x) {
  Tensor slope = bessel(1, scaled, x);
  if (order == 1) {
    const Tensor zero = x == 0;
    slope = bessel(0, scaled, x) - where(zero, 0.5, slope / where(zero, 1, x));
  }
  return scaled ? slope - sign(x) * bessel(order, true, x) : slope;
}

Tensor bessel(int order, bool scaled, const Tensor& input) {
  static constexpr std::array<std::string_view, 4> kNames{"i0", "i1", "i0e", "i1e"};
  return ops::pointwise(
      kNames[scaled ? order + 2 : order], input,
      [&](const Tensor& v) {
        const Tensor x = v.astype(DType::Float64);
        if (scaled) return scaled_bessel(order, x);
        // In two halves, because the exponential overflows before the result does.
        const Tensor root = exp(abs(x) / 2);
        return where(isinf(x), order == 0 ? root : x, scaled_bessel(order, x) * root * root);
      },
      [order, scaled](const Tensor& g, const Tensor& x) {
        return g * bessel_slope(order, scaled, x.astype(DType::Float64));
      });
}

/// One of the two regularized incomplete gamma functions, whichever keeps its digits.
struct GammaTail {
  Tensor value;
  Tensor is_upper;
};

/// From here on, a series would need too many terms.
constexpr double kLargeShape = 1e4;

GammaTail moderate_gamma_tail(const Tensor& a, const Tensor& x) {
  const double largest = a.size() == 0 ? 0 : max(where(a > 0, a, 0)).item<double>();
  Tensor series = ones_like(x);
  Tensor fraction = zeros_like(x);
  const Tensor excess = x + 1 - a;
  for (int k = 100 + static_cast<int>(10 * std::sqrt(largest)); k > 0; --k) {
    series = 1 + series * x / (a + k);
    fraction = k * (k - a) / (excess + 2 * k - fraction);
  }
  const Tensor front = exp(a * log(x) - x - lgamma(a + 1));
  const Tensor is_upper = x > a + 1;
  return {front * where(is_upper, a / (excess - fraction), series), is_upper};
}

/// The first two terms of Temme's uniform expansion.
GammaTail large_gamma_tail(const Tensor& a, const Tensor& x) {
  const Tensor excess = (x - a) / a;
  const Tensor half_square = excess - log1p(excess);
  const Tensor eta = clamp(copysign(sqrt(2 * half_square), excess), -1, 1);
  const Tensor terms = polynomial(eta, {1.0 / 25515, -139.0 / 777600, 1.0 / 2835, 1.0 / 864,
                                        -2.0 / 135, 1.0 / 12, -1.0 / 3}) +
                       polynomial(eta, {-77.0 / 77760, 1.0 / 378, -1.0 / 288, -1.0 / 540}) / a;
  const Tensor rest = exp(-a * half_square) * rsqrt(2 * pi * a) * terms;
  return {erfc(sqrt(a * half_square)) / 2 + where(excess > 0, rest, -rest), excess > 0};
}

Tensor incomplete_gamma_of(const Tensor& a, const Tensor& x, bool upper) {
  const Tensor is_large = a >= kLargeShape;
  const GammaTail moderate = moderate_gamma_tail(where(is_large, 1, a), x);
  const GammaTail large = large_gamma_tail(a, x);
  const Tensor at_end = isinf(a) | isinf(x) | (a == 0) | (x == 0);
  const Tensor tail = where(at_end, 0, where(is_large, large.value, moderate.value));
  const Tensor is_upper = where(at_end, x > a, where(is_large, large.is_upper, moderate.is_upper));
  const Tensor defined = (a >= 0) & (x >= 0) & ~(at_end & (a == x));
  return where(defined, where(is_upper == upper, tail, 1 - tail), std::nan(""));
}

Tensor incomplete_gamma(const Operand& shape, const Operand& limit, bool upper,
                        std::string_view operation) {
  const Widening widening(operation, {shape, limit});
  const Tensor a = widening.converted(shape, DType::Float64);
  const Tensor x = widening.converted(limit, DType::Float64);
  const Tensor result = incomplete_gamma_of(a.detach(), x.detach(), upper);
  if (is_tracked(a) || is_tracked(x)) {
    Node& node = record(
        operation, result, {&a, &x}, [upper](Node& self, std::size_t input, const Tensor& g) {
          if (input == 0) fail(ErrorKind::Autograd, "{}: there is no gradient for a", self.name());
          const Tensor at = self.saved(1);
          const Tensor density = exp(xlogy(self.saved(0) - 1, at) - at - lgamma(self.saved(0)));
          return (upper ? -g : g) * where(isinf(at), 0, density);
        });
    node.save(a);
    node.save(x);
  }
  return widening.rounded(result);
}

/// The Euler-Maclaurin formula, for `s` above one and `q` above zero.
Tensor zeta_series(const Tensor& s, const Tensor& q) {
  constexpr int kDirect = 12;
  // The Bernoulli numbers B(2k), from k = 1.
  constexpr std::array kBernoulli{1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                  5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};
  const Tensor x = q + kDirect;
  const Tensor power = pow(x, 1 - s);
  // Where the tail has underflowed, its series could overflow.
  const Tensor order = where(power == 0, 2, s);
  Tensor series = zeros_like(power);
  for (int k = kBernoulli.size(); k > 0; --k) {
    series = kBernoulli[k - 1] / std::tgamma(2 * k + 1) +
             series * ((order + (2 * k - 1)) / x) * ((order + 2 * k) / x);
  }
  Tensor total = power * (1 / (order - 1) + (0.5 + series * order / x) / x);
  for (int k = kDirect - 1; k >= 0; --k) total = total + pow(q + k, -s);
  return total;
}

}  // namespace

Tensor erfcx(const Tensor& x) { return in_float64("erfcx", x, scaled_erfc); }

Tensor entr(const Tensor& x) {
  return in_float64("entr", x,
                    [](const Tensor& p) { return where(p < 0, -HUGE_VAL, 0 - xlogy(p, p)); });
}

Tensor ndtr(const Tensor& x) {
  return in_float64("ndtr", x, [](const Tensor& wide) { return erfc(wide * (-sqrt2 / 2)) / 2; });
}

Tensor ndtri(const Tensor& x) {
  return in_float64("ndtri", x, [](const Tensor& p) { return 0 - erfcinv(2 * p) * sqrt2; });
}

Tensor mvlgamma(const Tensor& x, std::int64_t p) {
  if (p < 1) fail(ErrorKind::Value, "mvlgamma: p must be at least 1, not {}", p);
  return in_float64("mvlgamma", x, [p](const Tensor& wide) {
    Shape column(wide.shape().size() + 1, 1);
    column[0] = p;
    const Tensor steps = arange(0, p, 1, DType::Float64, wide.device()).reshape(column);
    const auto dimension = static_cast<double>(p);
    return sum(lgamma(wide - steps / 2), 0) + dimension * (dimension - 1) / 4 * std::log(pi);
  });
}

Tensor log_ndtr(const Tensor& x) {
  return in_float64("log_ndtr", x, [](const Tensor& wide) {
    const Tensor is_left = wide < 0;
    const Tensor left = where(is_left, wide, 0) / -sqrt2;
    const Tensor right = where(is_left, 0, wide) / sqrt2;
    return where(is_left, log(scaled_erfc(left) / 2) - square(left), log1p(erfc(right) / -2));
  });
}

Tensor i0(const Tensor& x) { return bessel(0, false, x); }
Tensor i1(const Tensor& x) { return bessel(1, false, x); }
Tensor i0e(const Tensor& x) { return bessel(0, true, x); }
Tensor i1e(const Tensor& x) { return bessel(1, true, x); }

Tensor gammainc(const Operand& a, const Operand& x) {
  return incomplete_gamma(a, x, false, "gammainc");
}
Tensor gammaincc(const Operand& a, const Operand& x) {
  return incomplete_gamma(a, x, true, "gammaincc");
}

Tensor zeta(const Operand& s, const Operand& q) {
  const Widening widening("zeta", {s, q});
  const Tensor power = widening.converted(s, DType::Float64);
  const Tensor start = widening.converted(q, DType::Float64);
  const Tensor is_behind = start <= 0;
  const Tensor ahead = zeta_series(power, where(is_behind, 1, start));
  // Terms below zero are real only for whole powers, where the sum is a polygamma function.
  const Tensor whole = where(is_behind, power.detach(), 2);
  const Tensor behind =
      polygamma(whole - 1, where(is_behind, start, 1)) * pow(-1, whole) / gamma(whole);
  const Tensor is_pole = (power == 1) | (is_behind & (frac(start.detach()) == 0));
  return widening.rounded(
      where(power >= 1, where(is_pole, HUGE_VAL, where(is_behind, behind, ahead)), std::nan("")));
}

}  // namespace ndloom
