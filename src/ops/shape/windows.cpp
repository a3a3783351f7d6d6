#include "ndloom/windows.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/operators.h"
#include "ndloom/special.h"

namespace ndloom {
namespace {

/// `curve` at evenly spaced points from zero to one.
template <class Curve>
Tensor sampled(const Window& window, std::string_view operation, const Curve& curve) {
  const auto [length, periodic, dtype, device] = window;
  if (length < 0) fail(ErrorKind::Value, "{}: the length {} is negative", operation, length);
  if (!is_float(dtype)) fail(ErrorKind::DType, "{}: not defined for {}", operation, dtype);
  if (length < 2) return ones({length}, dtype, device);
  const Tensor positions = arange(0, length, 1, DType::Float64, device);
  return curve(positions / (periodic ? length : length - 1)).astype(dtype);
}

Tensor wave(const Tensor& points, int cycles) {
  return cos(2 * std::numbers::pi * cycles * points);
}

}  // namespace

Tensor bartlett_window(const Window& window) {
  return sampled(window, "bartlett_window", [](const Tensor& x) { return 1 - abs(2 * x - 1); });
}

Tensor blackman_window(const Window& window) {
  return sampled(window, "blackman_window",
                 [](const Tensor& x) { return 0.42 - 0.5 * wave(x, 1) + 0.08 * wave(x, 2); });
}

Tensor hamming_window(const Window& window, double alpha, double beta) {
  return sampled(window, "hamming_window",
                 [=](const Tensor& x) { return alpha - beta * wave(x, 1); });
}

Tensor hann_window(const Window& window) {
  return sampled(window, "hann_window", [](const Tensor& x) { return 0.5 - 0.5 * wave(x, 1); });
}

Tensor kaiser_window(const Window& window, double beta) {
  return sampled(window, "kaiser_window", [beta](const Tensor& x) {
    const Tensor peak = full({}, std::abs(beta), DType::Float64, x.device());
    const Tensor heights = 2 * peak * sqrt(x * (1 - x));
    // Scaled, because both Bessel functions overflow long before their quotient does.
    return i0e(heights) / i0e(peak) * exp(heights - peak);
  });
}

Tensor logspace(const Scalar& start, const Scalar& stop, std::int64_t count, const Scalar& base,
                bool endpoint, std::optional<DType> dtype, Device device) {
  if (count < 0) fail(ErrorKind::Value, "logspace: the count {} is negative", count);
  const DTypeKind kind = std::max({start.kind(), stop.kind(), base.kind(), DTypeKind::Float});
  const DType chosen = dtype.value_or(default_dtype(kind));
  if (kind == DTypeKind::Complex && !is_complex(chosen)) {
    fail(ErrorKind::DType, "logspace: {} cannot hold the powers of {} from {} to {}", chosen, base,
         start, stop);
  }
  const DType wide = is_complex(chosen) ? DType::Complex128 : DType::Float64;
  return pow(base, linspace(start, stop, count, endpoint, wide, device)).astype(chosen);
}

}  // namespace ndloom
