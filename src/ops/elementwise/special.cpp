#include "ndloom/special.h"

#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/support/checks.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

using ops::Widening;

/// `a * logarithm(b)`, for a logarithm that is infinite at `pole`, and zero one further on.
Tensor times_logarithm(const Operand& a, const Operand& b, Tensor (*logarithm)(const Tensor&),
                       double pole, std::string_view operation) {
  const Widening widening(operation, {a, b});
  const Tensor factor = widening.widened(a);
  const Tensor x = widening.widened(b);
  const Tensor vanishes = (factor == 0) & ((x <= pole) | isinf(x));
  // Adding zero clears the sign of a product that is zero.
  return widening.rounded(factor * logarithm(where(vanishes, pole + 1, x)) + 0);
}

double largest_finite(DType dtype) {
  switch (dtype) {
    case DType::Float16: return 0x1.ffcp15;
    case DType::BFloat16: return 0x1.fep127;
    case DType::Float32: return std::numeric_limits<float>::max();
    default: return std::numeric_limits<double>::max();
  }
}

/// The distance between integers, which their own dtype may be unable to hold.
Tensor integer_distance(const Operand& a, const Operand& b, const Widening& widening) {
  const auto fits = [&](const Operand& x) {
    return x.is_tensor() || x.scalar().fits(widening.common_dtype());
  };
  if (!fits(a) || !fits(b)) {
    return abs(widening.converted(a, DType::Float64) - widening.converted(b, DType::Float64));
  }
  return (maximum(a, b).astype(DType::UInt64) - minimum(a, b).astype(DType::UInt64))
      .astype(DType::Float64);
}

/// The wider integers hold ten to this power.
constexpr std::int64_t kMostIntegerDigits = 18;

Tensor round_integers(const Tensor& x, std::int64_t decimals) {
  if (decimals == -kMostIntegerDigits - 1) {
    ops::require_all(abs(x.astype(DType::Float64)) < 5e18, x,
                     "integers cannot be rounded up to 10^19", "round_decimals",
                     ErrorKind::Overflow);
  }
  if (decimals < -kMostIntegerDigits) return zeros_like(x);
  std::int64_t unit = 1;
  for (; decimals < 0; ++decimals) unit *= 10;
  const Tensor wide = x.astype(is_unsigned(x.dtype()) ? DType::UInt64 : DType::Int64);
  const Tensor units = floor_divide(wide, unit);
  const Tensor rises = 2 * remainder(wide, unit) + (units & 1) > unit;
  return ((units + rises) * unit).astype(x.dtype());
}

Tensor common_divisor(const Operand& a, const Operand& b, std::string_view operation) {
  const Widening widening(operation, {a, b});
  const DType dtype = widening.common_dtype();
  if (!is_integer(dtype)) fail(ErrorKind::DType, "{}: not defined for {}", operation, dtype);
  const Tensors pair =
      broadcast_arrays({widening.converted(a, dtype), widening.converted(b, dtype)});
  Tensor divisor = pair[0];
  Tensor rest = pair[1];
  while (any(rest).item<bool>()) {
    Tensor next = remainder_or_zero(divisor, rest);
    divisor = where(rest, rest, divisor);
    rest = std::move(next);
  }
  return abs(divisor);
}

/// `a` where it `wins` or `b` is NaN, else `b`.
Tensor number_that(Tensor (*wins)(const Operand&, const Operand&), const Operand& a,
                   const Operand& b, std::string_view operation) {
  const Widening widening(operation, {a, b});
  const Tensor left = widening.converted(a, widening.common_dtype());
  const Tensor right = widening.converted(b, widening.common_dtype());
  return where(wins(left, right) | isnan(right), left, right);
}

Tensor close_pairs(const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan,
                   std::string_view operation) {
  if (!(rtol >= 0 && atol >= 0)) {
    fail(ErrorKind::Value, "{}: rtol {} and atol {} must be zero or more", operation, rtol, atol);
  }
  const NoGrad constant;
  const Widening widening(operation, {a, b}, true);
  if (!is_inexact(widening.common_dtype())) {
    return integer_distance(a, b, widening) <=
           atol + rtol * abs(widening.converted(b, DType::Float64));
  }
  const Tensor left = widening.widened(a);
  const Tensor right = widening.widened(b);
  const Tensor distance = abs(left - right);
  const Tensor close =
      (left == right) | (isfinite(distance) & (distance <= atol + rtol * abs(right)));
  return equal_nan ? close | (isnan(left) & isnan(right)) : close;
}

}  // namespace

Tensor logit(const Tensor& x, std::optional<double> eps) {
  const Widening widening("logit", {x});
  const Tensor wide = widening.widened(x);
  return widening.rounded(ops::pointwise(
      "logit", eps ? clamp(wide, *eps, 1 - *eps) : wide,
      // Near a half, the quotient's rounding error would be all that is left.
      [](const Tensor& p) { return where(p < 0.25, log(p / (1 - p)), 2 * atanh(2 * p - 1)); },
      [](const Tensor& g, const Tensor& p) {
        return where((p < 0) | (p > 1), std::nan(""), g / (p * (1 - p)));
      }));
}

Tensor xlogy(const Operand& a, const Operand& b) { return times_logarithm(a, b, log, 0, "xlogy"); }
Tensor xlog1py(const Operand& a, const Operand& b) {
  return times_logarithm(a, b, log1p, -1, "xlog1py");
}

Tensor sinc(const Tensor& x) {
  const Widening widening("sinc", {x});
  const Tensor wide = x.astype(DType::Float64);
  // The quotient's derivatives cancel near zero, so a Taylor series serves there.
  const Tensor small = abs(wide.detach()) < 1.0 / 32;
  const Tensor squared = square(std::numbers::pi * where(small, wide, 0));
  Tensor series = 1 - squared / (10 * 11);
  for (int power = 8; power > 0; power -= 2) series = 1 - series * squared / (power * (power + 1));
  // Whole turns are taken off exactly, before pi's rounding error can grow with them.
  const Tensor far = where(small, 1, wide);
  const Tensor whole = round(far.detach());
  const Tensor sine = sin(std::numbers::pi * (far - whole));
  const Tensor quotient = where(frac(whole / 2) == 0, sine, -sine) / std::numbers::pi / far;
  return widening.rounded(where(small, series, quotient + 0));
}

Tensor lerp(const Operand& start, const Operand& end, const Operand& weight) {
  const Widening widening("lerp", {start, end, weight}, true);
  const Tensor from = widening.widened(start);
  const Tensor to = widening.widened(end);
  const Tensor share = widening.widened(weight);
  const Tensor early = real(share.detach()) < 0.5;
  return widening.rounded(where(early, from, to) + where(early, share, share - 1) * (to - from));
}

Tensor logaddexp2(const Operand& a, const Operand& b) {
  const Widening widening("logaddexp2", {a, b});
  const Tensor left = widening.widened(a);
  const Tensor right = widening.widened(b);
  // Equal infinities have no difference. Both branches are smooth, so a tie has every derivative.
  const Tensor gap = where(isinf(left) & (left == right), 0, left - right);
  const Tensor first = gap >= 0;
  const Tensor excess = log1p(exp2(where(first, -gap, gap))) / std::numbers::ln2;
  return widening.rounded(where(first, left, right) + excess);
}

Tensor ldexp(const Operand& a, const Operand& exponent) {
  const Widening widening("ldexp", {a, exponent}, true);
  // Three factors that are each in range span every finite result. The largest comes last, so that
  // a subnormal result is rounded once.
  const Tensor whole = clamp(widening.converted(exponent, DType::Float64), -3000, 3000);
  const Tensor last = clamp(trunc(whole.detach()), -1022, 1023);
  const Tensor middle = clamp(trunc(whole.detach()) - last, -1022, 1023);
  const Tensor wide = widening.converted(a, promote_types(widening.common_dtype(), DType::Float64));
  return widening.rounded(wide * exp2(whole - last - middle) * exp2(middle) * exp2(last));
}

Tensor round_decimals(const Tensor& x, std::int64_t decimals) {
  if (!is_inexact(x.dtype())) return decimals >= 0 ? copy(x) : round_integers(x, decimals);
  const Widening widening("round_decimals", {x}, true);
  const Tensor wide = widening.widened(x);
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  const Tensor plain = wide.detach();
  const Tensor units = round(decimals >= 0 ? plain * scale : plain / scale);
  const Tensor rounded = where(units == 0, units, decimals >= 0 ? units / scale : units * scale);
  // What overflows when scaled has no digits that far out.
  Tensor result = widening.rounded(where(isfinite(units), rounded, plain));
  if (is_tracked(x)) {
    record("round_decimals", result, {&x},
           [](Node&, std::size_t, const Tensor& g) { return zeros_like(g); });
  }
  return result;
}

MantissaAndExponent frexp(const Tensor& x) {
  const Widening widening("frexp", {x});
  const Tensor wide = x.astype(DType::Float64);
  const Tensor size = abs(wide.detach());
  const Tensor guess = floor(log2(size));
  // Just below a power of two the logarithm rounds up, and the guess is then the exponent.
  const Tensor exponent = where(isfinite(guess), guess + (ldexp(size, -guess) >= 1), 0);
  return {widening.rounded(ldexp(wide, -exponent)), exponent.astype(DType::Int32)};
}

Tensor gcd(const Operand& a, const Operand& b) { return common_divisor(a, b, "gcd"); }
Tensor lcm(const Operand& a, const Operand& b) {
  const Tensor divisor = common_divisor(a, b, "lcm");
  return abs(trunc_divide(a, where(divisor, divisor, 1)) * b);
}

Tensor fmax(const Operand& a, const Operand& b) { return number_that(greater_equal, a, b, "fmax"); }
Tensor fmin(const Operand& a, const Operand& b) { return number_that(less_equal, a, b, "fmin"); }

Tensor nan_to_num(const Tensor& x, double nan, std::optional<double> posinf,
                  std::optional<double> neginf) {
  if (!is_inexact(x.dtype())) return copy(x);
  if (is_complex(x.dtype())) {
    if (!std::isfinite(nan) || !std::isfinite(posinf.value_or(0)) ||
        !std::isfinite(neginf.value_or(0))) {
      fail(ErrorKind::Value, "nan_to_num: the replacements for {} must be finite", x.dtype());
    }
    return nan_to_num(real(x), nan, posinf, neginf) +
           nan_to_num(imag(x), nan, posinf, neginf) * std::complex(0.0, 1.0);
  }
  const double largest = largest_finite(x.dtype());
  const Tensor bounded = where(x == HUGE_VAL, posinf.value_or(largest),
                               where(x == -HUGE_VAL, neginf.value_or(-largest), x));
  return where(isnan(x), nan, bounded);
}

Tensor isclose(const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan) {
  return close_pairs(a, b, rtol, atol, equal_nan, "isclose");
}

bool allclose(const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan) {
  return all(close_pairs(a, b, rtol, atol, equal_nan, "allclose")).item<bool>();
}

bool array_equal(const Tensor& a, const Tensor& b, bool equal_nan) {
  ops::check_same_device(a.device(), b.device(), "array_equal");
  if (a.shape() != b.shape()) return false;
  return all(equal_nan ? (a == b) | (isnan(a) & isnan(b)) : a == b).item<bool>();
}

}  // namespace ndloom
