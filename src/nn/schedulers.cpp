#include "nn/schedulers.h"

#include <algorithm>
#include <cmath>

#include "ndloom/schedules.h"
#include "nn/ranges.h"
#include "nn/saved_entry.h"

namespace ndloom::optim {
namespace {

/// `known`, and the present rates of the groups that come after those.
std::vector<double> with_later_rates(std::vector<double> known, const Optimizer& optimizer) {
  while (known.size() < optimizer.groups().size()) known.push_back(optimizer.lr(known.size()));
  return known;
}

void set_rates(Optimizer& optimizer, const std::vector<double>& rates) {
  for (std::size_t i = 0; i < rates.size(); ++i) optimizer.set_lr(rates[i], i);
}

}  // namespace

std::vector<double> scheduled_rates(std::vector<double> base_rates, double factor,
                                    std::int64_t step) {
  for (double& rate : base_rates) {
    rate *= factor;
    kNotNegative.require(rate, text("the rate for step {}", step), "Scheduler");
  }
  return base_rates;
}

std::pair<std::int64_t, std::vector<double>> read_scheduler_state(const io::Value& saved,
                                                                  std::size_t groups) {
  const SavedEntry root(saved);
  std::vector<double> rates;
  for (const SavedEntry& rate : root["base_lrs"].items(groups)) {
    kNotNegative.require(rates.emplace_back(rate.number()), "one of base_lrs", "load_state_dict");
  }
  return {root["steps"].count(), std::move(rates)};
}

Scheduler::Scheduler(Optimizer& optimizer, Schedule schedule)
    : optimizer_(&optimizer), schedule_(std::move(schedule)) {
  if (!schedule_) fail(ErrorKind::Value, "Scheduler: the schedule is empty");
  move_to(0, {});
}

void Scheduler::move_to(std::int64_t steps, std::vector<double> base_rates) {
  base_rates = with_later_rates(std::move(base_rates), *optimizer_);
  set_rates(*optimizer_, scheduled_rates(base_rates, schedule_(steps), steps));
  steps_ = steps;
  base_rates_ = std::move(base_rates);
}

io::Value Scheduler::state_dict() const {
  const std::vector<double> rates = with_later_rates(base_rates_, *optimizer_);
  return io::dict({{"steps", steps_}, {"base_lrs", io::list({rates.begin(), rates.end()})}});
}

void Scheduler::load_state_dict(const io::Value& saved) {
  auto [steps, rates] = read_scheduler_state(saved, optimizer_->groups().size());
  move_to(steps, std::move(rates));
}

Plateau::Plateau(const PlateauSettings& settings) : settings_(settings) {
  kBelowOne.require(settings.factor, "factor", "Plateau");
  kNotNegative.require(settings.patience, "patience", "Plateau");
  kNotNegative.require(settings.threshold, "threshold", "Plateau");
  kNotNegative.require(settings.cooldown, "cooldown", "Plateau");
  kNotNegative.require(settings.min_lr, "min_lr", "Plateau");
}

bool Plateau::is_improvement(double value) const {
  if (!best_) return std::isfinite(value);
  const double gain = settings_.maximize ? value - *best_ : *best_ - value;
  return gain > settings_.threshold * (settings_.relative ? std::abs(*best_) : 1);
}

std::vector<double> Plateau::step(std::vector<double> rates, double value) {
  const bool improves = is_improvement(value);
  if (improves) best_ = value;
  failures_ = improves || cooling_ > 0 ? 0 : failures_ + 1;
  if (cooling_ > 0) --cooling_;
  if (failures_ <= settings_.patience) return rates;
  failures_ = 0;
  cooling_ = settings_.cooldown;
  for (double& rate : rates) {
    rate = std::min(rate, std::max(rate * settings_.factor, settings_.min_lr));
  }
  return rates;
}

void Plateau::step(Optimizer& optimizer, double value) {
  set_rates(optimizer, step(with_later_rates({}, optimizer), value));
}

io::Value Plateau::state_dict() const {
  return io::dict({{"best", best_ ? io::Value(*best_) : io::Value()},
                   {"failures", failures_},
                   {"cooling", cooling_}});
}

void Plateau::load_state_dict(const io::Value& saved) {
  const SavedEntry root(saved);
  const SavedEntry entry = root["best"];
  const auto best = entry.value().is_none() ? std::nullopt : std::optional(entry.number());
  if (best && std::isnan(*best)) entry.refuse("is nan");
  const std::int64_t failures = root["failures"].count();
  cooling_ = root["cooling"].count();
  failures_ = failures;
  best_ = best;
}

}  // namespace ndloom::optim
