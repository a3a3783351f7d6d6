#include "ndloom/random.h"

#include <cmath>
#include <limits>
#include <mutex>
#include <random>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "engine/devices.h"
#include "engine/engine.h"
#include "ndloom/manipulation.h"
#include "ops/submit.h"

namespace ndloom::random {
namespace {

/// A draw costs about as much as this many elementwise operations.
constexpr std::int64_t kWorkPerDraw = 8;

class Stream {
 public:
  void restart(std::uint64_t seed) {
    const std::scoped_lock lock(mutex_);
    seed_ = seed;
    counter_ = 0;
  }

  void reserve(kernel::RandomCall& call) {
    const std::scoped_lock lock(mutex_);
    if (!seed_) {
      std::random_device entropy;
      seed_ = (std::uint64_t{entropy()} << 32) | entropy();
    }
    call.seed = *seed_;
    call.counter = counter_;
    counter_ += ceil_div(call.size * itemsize(call.dtype), 16);
  }

 private:
  std::mutex mutex_;
  std::optional<std::uint64_t> seed_;
  std::uint64_t counter_ = 0;
};
constinit Stream stream;

double rounded(double value, DType dtype) {
  return decode(encode(value, dtype, "uniform").bytes.data(), dtype).to<double>();
}

/// The largest value of `dtype` below `high`, since rounding could otherwise reach that.
double last_below(double high, DType dtype) {
  if (dtype == DType::Float64) return std::nextafter(high, -HUGE_VAL);
  double below = rounded(high, dtype);
  for (double gap = std::max(std::abs(high) * 0x1p-26, 0x1p-151); below >= high; gap *= 2) {
    below = rounded(high - gap, dtype);
  }
  return below;
}

void check_parameters(double first, double second, DType dtype, std::string_view operation) {
  if (!is_float(dtype))
    fail(ErrorKind::DType, "{}: {} is not a real float dtype", operation, dtype);
  if (!std::isfinite(rounded(first, dtype)) || !std::isfinite(rounded(second, dtype))) {
    fail(ErrorKind::Value, "{}: {} and {} must be finite in {}", operation, first, second, dtype);
  }
}

Tensor draw(kernel::RandomCall call, const Shape& shape, Device device,
            std::string_view operation) {
  const DType dtype = std::exchange(call.dtype, compute_dtype(call.dtype));
  const Tensor draws = new_tensor(shape, call.dtype, device, operation);
  call.out = array_of(draws).storage;
  call.size = draws.size();
  if (call.size > 0) {
    stream.reserve(call);
    engine::submit_opaque({}, *call.out, device.is_cpu() ? call.size * kWorkPerDraw : 0,
                          [call, device] { engine::backend_for(device).random(call); });
  }
  return astype(draws, dtype, false);
}

}  // namespace

void seed(std::uint64_t value) { stream.restart(value); }

Tensor uniform(const Shape& shape, double low, double high, DType dtype, Device device) {
  check_parameters(low, high, dtype, "uniform");
  if (low > high || !std::isfinite(rounded(high - low, compute_dtype(dtype)))) {
    fail(ErrorKind::Value, "uniform: [{}, {}) is not a range that {} can span", low, high, dtype);
  }
  return draw({.distribution = kernel::Distribution::Uniform,
               .dtype = dtype,
               .scale = high - low,
               .shift = low,
               .limit = std::max(last_below(high, dtype), rounded(low, dtype))},
              shape, device, "uniform");
}

Tensor normal(const Shape& shape, double mean, double std, DType dtype, Device device) {
  check_parameters(mean, std, dtype, "normal");
  if (std < 0) fail(ErrorKind::Value, "normal: the standard deviation {} is negative", std);
  return draw({.distribution = kernel::Distribution::Normal,
               .dtype = dtype,
               .scale = std,
               .shift = mean,
               .limit = std::numeric_limits<double>::infinity()},
              shape, device, "normal");
}

}  // namespace ndloom::random
