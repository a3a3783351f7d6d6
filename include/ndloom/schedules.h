#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ndloom/optim.h"

/// Learning rates that change as training goes on.
namespace ndloom::optim {

/// The factor on the learning rate after a number of steps, from zero. One that has an end stays at
/// its last value.
using Schedule = std::function<double(std::int64_t step)>;

namespace schedules {

/// Multiplies by `factor` after every `period` steps, at each milestone, or at each step.
Schedule step_decay(std::int64_t period, double factor = 0.1);
Schedule multi_step(std::vector<std::int64_t> milestones, double factor = 0.1);
Schedule exponential(double factor);

/// These take `steps` to go from `start`, or from one, to `end`.
Schedule linear(std::int64_t steps, double start = 1, double end = 0);
Schedule polynomial(std::int64_t steps, double power, double end = 0);
Schedule cosine(std::int64_t steps, double end = 0);
/// `cosine` again and again, each period `growth` times as long as the last.
Schedule cosine_restarts(std::int64_t period, std::int64_t growth = 1, double end = 0);

struct CycleOptions {
  /// The share of the steps in which it rises.
  double rise = 0.3;
  double start = 0.04;
  double end = 4e-6;
  /// Follows straight lines rather than cosines.
  bool linear = false;
};
/// Rises from `start` to one, and falls to `end` at the last of `steps`.
Schedule one_cycle(std::int64_t steps, const CycleOptions& options = {});

/// A straight line from `start` to the first value of `then`, which begins after `steps`. Without
/// one, the factor stays at one.
Schedule warm_up(std::int64_t steps, Schedule then = nullptr, double start = 0);

}  // namespace schedules

/// Keeps each group's rate at the one it started with, times a schedule's factor.
class Scheduler {
 public:
  /// Sets the rates for step zero. The optimizer must outlive the scheduler, and stay where it is.
  Scheduler(Optimizer& optimizer, Schedule schedule);

  /// Call it after each step of the optimizer, or after each epoch.
  void step() { move_to(steps_ + 1, base_rates_); }
  std::int64_t steps() const { return steps_; }

  /// The count and the first rates; the schedule is no part of it. Loading sets the rates.
  io::Value state_dict() const;
  void load_state_dict(const io::Value& saved);

 private:
  void move_to(std::int64_t steps, std::vector<double> base_rates);

  Optimizer* optimizer_;
  Schedule schedule_;
  std::int64_t steps_ = 0;
  std::vector<double> base_rates_;
};

struct PlateauSettings {
  double factor = 0.1;
  /// How many values in a row may fail to improve on the best.
  std::int64_t patience = 10;
  /// The least change that counts: a share of the best value's size, or unless `relative` a plain
  /// amount.
  double threshold = 1e-4;
  bool relative = true;
  /// How many values after a reduction do not try the patience.
  std::int64_t cooldown = 0;
  double min_lr = 0;
  /// Whether greater values are better.
  bool maximize = false;
};

/// Reduces the rates when a measure, such as the validation loss, has stopped improving.
class Plateau {
 public:
  explicit Plateau(const PlateauSettings& settings = {});

  /// Takes the next value, and reduces the optimizer's rates if it is time. NaN is no improvement.
  void step(Optimizer& optimizer, double value);
  /// The same for plain rates, which it returns.
  std::vector<double> step(std::vector<double> rates, double value);

  /// What it has seen; the settings are no part of it.
  io::Value state_dict() const;
  void load_state_dict(const io::Value& saved);

 private:
  bool is_improvement(double value) const;

  PlateauSettings settings_;
  std::optional<double> best_;
  std::int64_t failures_ = 0;
  std::int64_t cooling_ = 0;
};

}  // namespace ndloom::optim
