#include "cpu/complex_math.h"

#include <cmath>

namespace ndloom::cpu {

std::complex<double> complex_expm1(std::complex<double> z) {
  const double x = z.real();
  const double y = z.imag();
  if (!(std::abs(x) < 1) || !std::isfinite(y)) return std::exp(z) - 1.0;
  const double half_sine = std::sin(y / 2);
  // Adding zero turns the real part of expm1(-0) into +0.
  return {std::expm1(x) * std::cos(y) - 2 * half_sine * half_sine + 0.0, std::exp(x) * std::sin(y)};
}

std::complex<double> complex_log1p(std::complex<double> z) {
  const double x = z.real();
  const double y = z.imag();
  if (!(std::abs(z) < 0.5)) return std::log(z + 1.0);
  return {0.5 * std::log1p(x * (2 + x) + y * y), std::atan2(y, 1 + x)};
}

std::complex<double> complex_tanh(std::complex<double> z) {
  if (!std::isinf(z.real())) return std::tanh(z);
  return {std::copysign(1.0, z.real()), std::copysign(0.0, z.imag())};
}

}  // namespace ndloom::cpu
