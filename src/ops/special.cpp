#include "ndloom/special.h"

#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/formula.h"

namespace ndloom {
namespace {

using ops::Formula;

/// `a * logarithm(b)`, for a logarithm that is infinite at `pole`, and zero one further on.
Tensor times_logarithm(const Operand& a, const Operand& b, Tensor (*logarithm)(const Tensor&),
                       double pole, std::string_view operation) {
  const Formula formula(operation, {a, b});
  const Tensor factor = formula.widened(a);
  const Tensor x = formula.widened(b);
  const Tensor vanishes = (factor == 0) & ((x <= pole) | isinf(x));
  // Adding zero clears the sign of a product that is zero.
  return formula.rounded(factor * logarithm(where(vanishes, pole + 1, x)) + 0);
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
Tensor integer_distance(const Operand& a, const Operand& b, const Formula& formula) {
  const auto fits = [&](const Operand& x) {
    return x.is_tensor() || x.scalar().fits(formula.common_dtype());
  };
  if (!fits(a) || !fits(b)) {
    return abs(formula.converted(a, DType::Float64) - formula.converted(b, DType::Float64));
  }
  return (maximum(a, b).astype(DType::UInt64) - minimum(a, b).astype(DType::UInt64))
      .astype(DType::Float64);
}

}  // namespace

Tensor logit(const Tensor& x, std::optional<double> eps) {
  const Formula formula("logit", {x});
  const Tensor wide = formula.widened(x);
  return formula.rounded(ops::pointwise(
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
  const Formula formula("sinc", {x});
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
  return formula.rounded(where(small, series, quotient + 0));
}

Tensor lerp(const Operand& start, const Operand& end, const Operand& weight) {
  const Formula formula("lerp", {start, end, weight}, true);
  const Tensor from = formula.widened(start);
  const Tensor to = formula.widened(end);
  const Tensor share = formula.widened(weight);
  const Tensor early = real(share.detach()) < 0.5;
  return formula.rounded(where(early, from, to) + where(early, share, share - 1) * (to - from));
}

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
  if (!(rtol >= 0 && atol >= 0)) {
    fail(ErrorKind::Value, "isclose: rtol {} and atol {} must be zero or more", rtol, atol);
  }
  const NoGrad constant;
  const Formula formula("isclose", {a, b}, true);
  if (!is_inexact(formula.common_dtype())) {
    return integer_distance(a, b, formula) <=
           atol + rtol * abs(formula.converted(b, DType::Float64));
  }
  const Tensor left = formula.widened(a);
  const Tensor right = formula.widened(b);
  const Tensor distance = abs(left - right);
  const Tensor close =
      (left == right) | (isfinite(distance) & (distance <= atol + rtol * abs(right)));
  return equal_nan ? close | (isnan(left) & isnan(right)) : close;
}

}  // namespace ndloom
