#include "ndloom/random.h"

#include <cmath>
#include <limits>
#include <mutex>
#include <random>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "kernel/primitives/random.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/sorting.h"
#include "ndloom/statistics.h"
#include "ops/order/rows.h"
#include "ops/support/primitive.h"
#include "ops/support/selection.h"
#include "ops/support/submit.h"

namespace ndloom::random {
namespace {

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

Tensor draw(kernel::Random call, DType dtype, const Shape& shape, Device device,
            Generator& generator, std::string_view operation) {
  const Tensor draws = new_tensor(shape, compute_dtype(dtype), device, operation);
  if (draws.size() > 0) {
    const Generator::Position position = generator.advance(call.counters(array_of(draws)));
    call.seed = position.seed;
    call.counter = position.counter;
    ops::submit(call, {}, {&draws});
  }
  return astype(draws, dtype, false);
}

}  // namespace

void Generator::seed(std::uint64_t value) { restore({value, 0}); }

void Generator::restore(Position position) {
  const std::scoped_lock lock(mutex_);
  seed_ = position.seed;
  counter_ = position.counter;
}

Generator::Position Generator::advance(std::uint64_t counters) {
  const std::scoped_lock lock(mutex_);
  if (!seed_) {
    std::random_device entropy;
    seed_ = (std::uint64_t{entropy()} << 32) | entropy();
  }
  return {*seed_, std::exchange(counter_, counter_ + counters)};
}

Generator& default_generator() {
  static constinit Generator shared;
  return shared;
}

void seed(std::uint64_t value) { default_generator().seed(value); }

Tensor uniform(const Shape& shape, double low, double high, DType dtype, Device device,
               Generator& generator) {
  check_parameters(low, high, dtype, "uniform");
  if (low > high || !std::isfinite(rounded(high - low, compute_dtype(dtype)))) {
    fail(ErrorKind::Value, "uniform: [{}, {}) is not a range that {} can span", low, high, dtype);
  }
  return draw({.distribution = kernel::Distribution::Uniform,
               .scale = high - low,
               .shift = low,
               .limit = std::max(last_below(high, dtype), rounded(low, dtype))},
              dtype, shape, device, generator, "uniform");
}

Tensor normal(const Shape& shape, double mean, double std, DType dtype, Device device,
              Generator& generator) {
  check_parameters(mean, std, dtype, "normal");
  if (std < 0) fail(ErrorKind::Value, "normal: the standard deviation {} is negative", std);
  return draw({.distribution = kernel::Distribution::Normal,
               .scale = std,
               .shift = mean,
               .limit = std::numeric_limits<double>::infinity()},
              dtype, shape, device, generator, "normal");
}

Tensor integers(const Shape& shape, const Scalar& low, const Scalar& high, DType dtype,
                Device device, Generator& generator) {
  if (!is_integer(dtype) || !low.is_exact() || !high.is_exact()) {
    fail(ErrorKind::DType, "integers: {}, {} and {} must all be integers", low, high, dtype);
  }
  const auto bits = [](const Scalar& x) {
    return x.is_negative() ? static_cast<std::uint64_t>(x.to<std::int64_t>())
                           : x.to<std::uint64_t>();
  };
  const bool ordered =
      low.is_negative() == high.is_negative() ? bits(low) < bits(high) : low.is_negative();
  if (!ordered) fail(ErrorKind::Value, "integers: [{}, {}) is empty", low, high);
  const std::uint64_t last = bits(high) - 1;
  const bool ends_negative = high.is_negative() || bits(high) == 0;
  if (!low.fits(dtype) ||
      !(ends_negative ? Scalar(static_cast<std::int64_t>(last)) : Scalar(last)).fits(dtype)) {
    fail(ErrorKind::Overflow, "integers: [{}, {}) does not fit in {}", low, high, dtype);
  }
  const Tensor draws =
      draw({.distribution = kernel::Distribution::Integer, .range = bits(high) - bits(low)},
           DType::UInt64, shape, device, generator, "integers");
  return astype(draws + bits(low), dtype, false);
}

Tensor permutation(std::int64_t count, Device device, Generator& generator) {
  return argsort(draw({.distribution = kernel::Distribution::Integer}, DType::UInt64, {count},
                      device, generator, "permutation"));
}

Tensor bernoulli(const Tensor& probabilities, Generator& generator) {
  if (is_complex(probabilities.dtype()) ||
      !all((probabilities >= 0) & (probabilities <= 1)).item<bool>()) {
    fail(ErrorKind::Value, "bernoulli: probabilities must lie from 0 to 1");
  }
  return uniform(probabilities.shape(), 0, 1, DType::Float64, probabilities.device(), generator) <
         probabilities;
}

Tensor multinomial(const Tensor& weights, std::int64_t count, bool replacement,
                   Generator& generator) {
  if (weights.ndim() == 0 || count < 0) {
    fail(ErrorKind::Shape, "multinomial: cannot draw {} from weights of shape {}", count,
         weights.shape());
  }
  const Tensor wide = astype(weights.detach(), DType::Float64, false);
  const std::int64_t needed = replacement ? 1 : std::max<std::int64_t>(count, 1);
  if (!(all((wide >= 0) & isfinite(wide)) & all(sum(wide > 0, -1) >= needed)).item<bool>()) {
    fail(ErrorKind::Value,
         "multinomial: weights must be finite and not negative, with {} or more above zero in each "
         "row",
         needed);
  }
  const auto draws = [&](const Shape& shape) {
    return uniform(shape, 0x1p-54, 1, DType::Float64, weights.device(), generator);
  };
  // The largest of the logarithms plus Gumbel noise are a sample without replacement.
  if (!replacement) return topk(log(wide) - log(-log(draws(wide.shape()))), count).indices;
  // Rounding in a long sum must not leave a sliver of chance to a weight of zero.
  const Tensor order = argsort(wide == 0);
  const Tensor bounds = cumulative_sum(take_along_axis(wide, order) / max(wide, -1, true), -1);
  Shape shape = wide.shape();
  shape.back() = count;
  const Tensor places =
      ops::search_rows(bounds, draws(shape) * bounds(ellipsis, Slice{.start = -1}), true);
  return take_along_axis(order, minimum(places, sum(wide > 0, -1, true) - 1));
}

}  // namespace ndloom::random
