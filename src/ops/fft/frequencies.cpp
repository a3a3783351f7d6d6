// Which frequency lies where in a spectrum.

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/fft.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"

namespace ndloom::fft {
namespace {

Tensor sample_frequencies(std::int64_t n, double spacing, bool onesided, DType dtype, Device device,
                          std::string_view operation) {
  if (n < 1) fail(ErrorKind::Value, "{}: the length {} is not positive", operation, n);
  if (!is_float(dtype)) fail(ErrorKind::DType, "{}: not defined for {}", operation, dtype);
  const Tensor places = arange(0, onesided ? n / 2 + 1 : n, 1, DType::Float64, device);
  const Tensor cycles = onesided ? places : where(places < n - n / 2, places, places - n);
  return (cycles / (static_cast<double>(n) * spacing)).astype(dtype);
}

Tensor rolled_by_half(const Tensor& x, const Axes& axes, std::int64_t direction,
                      std::string_view operation) {
  const AxisSet chosen = normalize_axes(axes, x.shape().size(), operation);
  Dims listed;
  Dims shifts;
  for (std::int64_t axis = 0; axis < x.ndim(); ++axis) {
    if (!contains(chosen, axis)) continue;
    listed.push_back(axis);
    shifts.push_back(direction * (x.shape(axis) / 2));
  }
  return roll(x, shifts, listed);
}

}  // namespace

Tensor fftfreq(std::int64_t n, double spacing, DType dtype, Device device) {
  return sample_frequencies(n, spacing, false, dtype, device, "fftfreq");
}

Tensor rfftfreq(std::int64_t n, double spacing, DType dtype, Device device) {
  return sample_frequencies(n, spacing, true, dtype, device, "rfftfreq");
}

Tensor fftshift(const Tensor& x, const Axes& axes) {
  return rolled_by_half(x, axes, 1, "fftshift");
}

Tensor ifftshift(const Tensor& x, const Axes& axes) {
  return rolled_by_half(x, axes, -1, "ifftshift");
}

}  // namespace ndloom::fft
