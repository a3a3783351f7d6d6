#include "ndloom/schedules.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "nn/ranges.h"

namespace ndloom::optim::schedules {
namespace {

/// How much of the way from zero to `length` lies before `step`.
double progress(double step, double length) {
  return step >= length ? 1 : std::max(step, 0.0) / length;
}

/// The same ends, with half a cosine between.
double eased(double progress) { return (1 - std::cos(std::numbers::pi * progress)) / 2; }

}  // namespace

Schedule step_decay(std::int64_t period, double factor) {
  kAtLeastOne.require(period, "period", "step_decay");
  kNotNegative.require(factor, "factor", "step_decay");
  return [=](std::int64_t step) {
    const std::int64_t periods = step / period;
    return std::pow(factor, periods);
  };
}

Schedule multi_step(std::vector<std::int64_t> milestones, double factor) {
  for (const std::int64_t each : milestones)
    kNotNegative.require(each, "a milestone", "multi_step");
  kNotNegative.require(factor, "factor", "multi_step");
  std::ranges::sort(milestones);
  return [milestones = std::move(milestones), factor](std::int64_t step) {
    return std::pow(factor, std::ranges::upper_bound(milestones, step) - milestones.begin());
  };
}

Schedule exponential(double factor) {
  kNotNegative.require(factor, "factor", "exponential");
  return step_decay(1, factor);
}

Schedule linear(std::int64_t steps, double start, double end) {
  kAtLeastOne.require(steps, "steps", "linear");
  kNotNegative.require(start, "start", "linear");
  kNotNegative.require(end, "end", "linear");
  return [=](std::int64_t step) { return std::lerp(start, end, progress(step, steps)); };
}

Schedule polynomial(std::int64_t steps, double power, double end) {
  kAtLeastOne.require(steps, "steps", "polynomial");
  kNotNegative.require(power, "power", "polynomial");
  kNotNegative.require(end, "end", "polynomial");
  return [=](std::int64_t step) {
    return std::lerp(end, 1.0, std::pow(1 - progress(step, steps), power));
  };
}

Schedule cosine(std::int64_t steps, double end) {
  kAtLeastOne.require(steps, "steps", "cosine");
  kNotNegative.require(end, "end", "cosine");
  return [=](std::int64_t step) { return std::lerp(1.0, end, eased(progress(step, steps))); };
}

Schedule cosine_restarts(std::int64_t period, std::int64_t growth, double end) {
  kAtLeastOne.require(period, "period", "cosine_restarts");
  kAtLeastOne.require(growth, "growth", "cosine_restarts");
  kNotNegative.require(end, "end", "cosine_restarts");
  return [=](std::int64_t step) {
    // In floats, so that a period cannot overflow.
    auto place = static_cast<double>(growth == 1 ? step % period : step);
    auto length = static_cast<double>(period);
    while (growth > 1 && place >= length) {
      place -= length;
      length *= static_cast<double>(growth);
    }
    return std::lerp(1.0, end, eased(progress(place, length)));
  };
}

Schedule one_cycle(std::int64_t steps, const CycleOptions& options) {
  kAtLeastOne.require(steps, "steps", "one_cycle");
  kFraction.require(options.rise, "rise", "one_cycle");
  kNotNegative.require(options.start, "start", "one_cycle");
  kNotNegative.require(options.end, "end", "one_cycle");
  const double peak = options.rise * steps - 1;
  return [=](std::int64_t step) {
    const bool rises = step <= peak;
    const double done = rises ? progress(step, peak) : progress(step - peak, steps - 1 - peak);
    const double share = options.linear ? done : eased(done);
    return rises ? std::lerp(options.start, 1.0, share) : std::lerp(1.0, options.end, share);
  };
}

Schedule warm_up(std::int64_t steps, Schedule then, double start) {
  kNotNegative.require(steps, "steps", "warm_up");
  kNotNegative.require(start, "start", "warm_up");
  return [=, then = std::move(then)](std::int64_t step) {
    const double later = then ? then(std::max(step, steps) - steps) : 1;
    return std::lerp(start, later, progress(step, steps));
  };
}

}  // namespace ndloom::optim::schedules
