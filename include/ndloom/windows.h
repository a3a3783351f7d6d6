#pragma once

#include <cstdint>
#include <optional>

#include "ndloom/tensor.h"

/// Vectors that sample a curve at even steps. They are computed in float64 and rounded once.
namespace ndloom {

/// What all windows have. A window of one sample is a one.
struct Window {
  std::int64_t length = 0;
  /// Leaves out the last sample of a symmetric window that is one longer, as spectra want it.
  bool periodic = false;
  /// Must be a real floating-point dtype.
  DType dtype = DType::Float32;
  Device device = {};
};

/// A triangle.
Tensor bartlett_window(const Window& window);
/// One period of `0.42 - 0.5 * cos(x) + 0.08 * cos(2 * x)`.
Tensor blackman_window(const Window& window);
/// One period of `alpha - beta * cos(x)`.
Tensor hamming_window(const Window& window, double alpha = 0.54, double beta = 0.46);
/// One period of `0.5 - 0.5 * cos(x)`.
Tensor hann_window(const Window& window);
/// `i0(beta * sqrt(1 - x * x)) / i0(beta)` from -1 to 1, which narrows as `beta` grows.
Tensor kaiser_window(const Window& window, double beta = 12);

/// `base` raised to each value of `linspace`.
Tensor logspace(const Scalar& start, const Scalar& stop, std::int64_t count,
                const Scalar& base = 10, bool endpoint = true, std::optional<DType> dtype = {},
                Device device = {});

}  // namespace ndloom
