#include "ndloom/initializers.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/sorting.h"

namespace ndloom::init {
namespace {

using random::Generator;

/// The standard deviation of a standard normal distribution that is cut off at plus and minus two.
constexpr double kTruncatedDeviation = 0.8796256610342398;

void require_rank(const Shape& shape, std::size_t least, std::string_view operation) {
  checked_size(shape, operation);
  if (shape.size() >= least) return;
  fail(ErrorKind::Shape, "{}: weights need {} or more axes, not shape {}", operation, least, shape);
}

void require_float(DType dtype, std::string_view operation) {
  if (!is_float(dtype))
    fail(ErrorKind::DType, "{}: {} is not a real float dtype", operation, dtype);
}

void require_spread(double value, std::string_view name, std::string_view operation) {
  if (value >= 0 && std::isfinite(value)) return;
  fail(ErrorKind::Value, "{}: {} is {}, but must be finite and 0 or more", operation, name, value);
}

double chosen_fan(const Shape& shape, std::string_view mode, std::string_view operation) {
  require_rank(shape, 2, operation);
  const auto [in, out] = fans(shape);
  if (mode == "fan_in") return static_cast<double>(in);
  if (mode == "fan_out") return static_cast<double>(out);
  if (mode == "fan_avg") return (static_cast<double>(in) + static_cast<double>(out)) / 2;
  fail(ErrorKind::Value, "{}: the mode is 'fan_in', 'fan_out' or 'fan_avg', not '{}'", operation,
       mode);
}

Tensor scaled_by_fan(const Shape& shape, double gain, std::string_view mode,
                     std::string_view distribution, DType dtype, Device device,
                     Generator& generator, std::string_view operation) {
  require_float(dtype, operation);
  require_spread(gain, "gain", operation);
  const double std = gain / std::sqrt(std::max(chosen_fan(shape, mode, operation), 1.0));
  if (distribution == "normal") return random::normal(shape, 0, std, dtype, device, generator);
  if (distribution == "uniform") {
    const double bound = std::numbers::sqrt3 * std;
    return random::uniform(shape, -bound, bound, dtype, device, generator);
  }
  if (distribution == "truncated_normal") {
    return normal_within(shape, -2, 2, 0, std / kTruncatedDeviation, dtype, device, generator);
  }
  fail(ErrorKind::Value,
       "{}: the distribution is 'uniform', 'normal' or 'truncated_normal', not '{}'", operation,
       distribution);
}

}  // namespace

Fans fans(const Shape& shape) {
  require_rank(shape, 2, "fans");
  const std::int64_t window = product(Shape(shape.begin() + 2, shape.end()));
  return {shape[1] * window, shape[0] * window};
}

double gain(std::string_view nonlinearity, double slope) {
  constexpr std::array<std::string_view, 8> kNeutral{
      "linear", "sigmoid",          "conv1d",           "conv2d",
      "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"};
  if (std::ranges::find(kNeutral, nonlinearity) != kNeutral.end()) return 1;
  if (nonlinearity == "tanh") return 5.0 / 3;
  if (nonlinearity == "relu") return std::numbers::sqrt2;
  if (nonlinearity == "selu") return 0.75;
  if (nonlinearity == "leaky_relu") return std::sqrt(2 / (1 + slope * slope));
  fail(ErrorKind::Value, "gain: none is known for '{}'", nonlinearity);
}

Tensor variance_scaling(const Shape& shape, double scale, std::string_view mode,
                        std::string_view distribution, DType dtype, Device device,
                        Generator& generator) {
  require_spread(scale, "scale", "variance_scaling");
  return scaled_by_fan(shape, std::sqrt(scale), mode, distribution, dtype, device, generator,
                       "variance_scaling");
}

Tensor xavier(const Shape& shape, double gain, std::string_view distribution, DType dtype,
              Device device, Generator& generator) {
  return scaled_by_fan(shape, gain, "fan_avg", distribution, dtype, device, generator, "xavier");
}

Tensor kaiming(const Shape& shape, double gain, std::string_view mode,
               std::string_view distribution, DType dtype, Device device, Generator& generator) {
  return scaled_by_fan(shape, gain, mode, distribution, dtype, device, generator, "kaiming");
}

Tensor normal_within(const Shape& shape, double low, double high, double mean, double std,
                     DType dtype, Device device, Generator& generator) {
  require_float(dtype, "normal_within");
  require_spread(std, "std", "normal_within");
  if (!std::isfinite(mean)) fail(ErrorKind::Value, "normal_within: the mean cannot be {}", mean);
  const Tensor scores =
      random::truncated_normal(shape, low, high, 0, 1, compute_dtype(dtype), device, generator);
  return (scores * std + mean).astype(dtype);
}

Tensor orthogonal(const Shape& shape, double gain, DType dtype, Device device,
                  Generator& generator) {
  require_rank(shape, 2, "orthogonal");
  require_float(dtype, "orthogonal");
  if (!std::isfinite(gain)) fail(ErrorKind::Value, "orthogonal: the gain cannot be {}", gain);
  if (product(shape) == 0) return zeros(shape, dtype, device);
  const std::int64_t rows = shape[0];
  const std::int64_t columns = product(shape) / rows;
  const auto [q, r] = linalg::qr(random::normal({std::max(rows, columns), std::min(rows, columns)},
                                                0, 1, compute_dtype(dtype), device, generator));
  // Without these signs, LAPACK's choice of them would bias the draw.
  const Tensor tall = q * (copysign(1, diagonal(r)) * gain);
  return contiguous((rows < columns ? tall.T() : tall).astype(dtype)).reshape(shape);
}

Tensor sparse(const Shape& shape, double sparsity, double std, DType dtype, Device device,
              Generator& generator) {
  if (shape.size() != 2) fail(ErrorKind::Shape, "sparse: expected a matrix, not shape {}", shape);
  require_float(dtype, "sparse");
  require_spread(std, "std", "sparse");
  if (!(sparsity >= 0 && sparsity <= 1)) {
    fail(ErrorKind::Value, "sparse: sparsity is {}, but must lie from 0 to 1", sparsity);
  }
  const auto count = static_cast<std::int64_t>(std::ceil(sparsity * static_cast<double>(shape[0])));
  const Tensor order =
      argsort(random::uniform(shape, 0, 1, compute_dtype(dtype), device, generator), 0);
  return contiguous(
      where(order < count, 0, random::normal(shape, 0, std, dtype, device, generator)));
}

Tensor dirac(const Shape& shape, std::int64_t groups, DType dtype, Device device) {
  require_rank(shape, 3, "dirac");
  if (groups < 1 || shape[0] % groups != 0) {
    fail(ErrorKind::Value, "dirac: {} outputs do not form {} equal groups", shape[0], groups);
  }
  Tensor weights = zeros(shape, dtype, device);
  if (weights.size() == 0) return weights;
  Tensor centres = weights;
  while (centres.ndim() > 2) centres = centres(ellipsis, centres.shape(-1) / 2);
  centres.assign(tile(eye(shape[0] / groups, shape[1], 0, dtype, device), {groups, 1}));
  return weights;
}

}  // namespace ndloom::init
