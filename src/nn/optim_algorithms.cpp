#include "nn/optim_algorithms.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/promotion.h"
#include "ndloom/optimizers.h"

namespace ndloom::optim {
namespace {

constexpr Slot kStep{"step", false};
constexpr Slot kMean{"exp_avg", true};
constexpr Slot kMeanSquare{"exp_avg_sq", true};
constexpr Slot kLargestMeanSquare{"max_exp_avg_sq", true};
constexpr Slot kPeak{"exp_inf", true};
constexpr Slot kMomentumProduct{"mu_product", false, 1};
constexpr Slot kVelocity{"momentum_buffer", true};
constexpr Slot kSquareAverage{"square_avg", true};
constexpr Slot kGradientAverage{"grad_avg", true};
constexpr Slot kSumOfSquares{"sum", true};
constexpr Slot kDirectionSquares{"acc_delta", true};
constexpr Slot kNextRate{"eta", false};
constexpr Slot kNextShare{"mu", false, 1};
constexpr Slot kAverage{"ax", true};
constexpr Slot kLastGradient{"prev", true};
constexpr Slot kStepSize{"step_size", true};

Slot needed_if(bool condition, Slot slot) {
  slot.is_needed = condition;
  return slot;
}

Slot starting_at(double value, Slot slot) {
  slot.initial = value;
  return slot;
}

/// What a rule works on.
struct Stepping {
  const Tensor& parameter;
  Tensor gradient;
  State& state;
  bool is_first;

  double& number(const Slot& slot) const { return std::get<double>(state.find(slot.name)->second); }
  const Tensor& tensor(const Slot& slot) const {
    return std::get<Tensor>(state.find(slot.name)->second);
  }
  std::optional<Tensor> tensor_if(bool needed, const Slot& slot) const {
    return needed ? std::optional(tensor(slot)) : std::nullopt;
  }
};

template <class Own>
Adjustments adjustments_of(const Own& own) {
  bool is_decoupled = std::is_same_v<Own, AdamWSettings>;
  if constexpr (requires { own.decoupled_weight_decay; }) is_decoupled = own.decoupled_weight_decay;
  Adjustments result{.gradient_scale = own.maximize ? -1.0 : 1.0};
  if constexpr (requires { own.weight_decay; }) {
    (is_decoupled ? result.decoupled_decay : result.weight_decay) = own.weight_decay;
  }
  return result;
}

template <class Own>
AdamOptions adam_options(const Own& own, const Stepping& on) {
  return {on.number(kStep), own.betas[0], own.betas[1], own.eps};
}

Slots own_slots(const SgdSettings& own) { return {needed_if(own.momentum != 0, kVelocity)}; }
void run_rule(const SgdSettings& own, const Stepping& on) {
  const bool has_momentum = own.momentum != 0;
  // The first gradient becomes the velocity whole.
  const double dampening = has_momentum && !on.is_first ? own.dampening : 0;
  sgd(on.parameter, on.gradient, on.tensor_if(has_momentum, kVelocity), own.lr,
      {own.momentum, dampening, own.nesterov}, adjustments_of(own));
}

template <class Own>
concept AdamOrAdamW = requires(Own own) { own.amsgrad; };

Slots own_slots(const AdamOrAdamW auto& own) {
  return {kStep, kMean, kMeanSquare, needed_if(own.amsgrad, kLargestMeanSquare)};
}
void run_rule(const AdamOrAdamW auto& own, const Stepping& on) {
  adam(on.parameter, on.gradient,
       {on.tensor(kMean), on.tensor(kMeanSquare), on.tensor_if(own.amsgrad, kLargestMeanSquare)},
       own.lr, adam_options(own, on), adjustments_of(own));
}

Slots own_slots(const AdamaxSettings& /*own*/) { return {kStep, kMean, kPeak}; }
void run_rule(const AdamaxSettings& own, const Stepping& on) {
  adamax(on.parameter, on.gradient, on.tensor(kMean), on.tensor(kPeak), own.lr,
         adam_options(own, on), adjustments_of(own));
}

Slots own_slots(const NAdamSettings& /*own*/) {
  return {kStep, kMomentumProduct, kMean, kMeanSquare};
}
void run_rule(const NAdamSettings& own, const Stepping& on) {
  const auto momentum_at = [&](double step) {
    return own.betas[0] * (1 - std::pow(0.96, step * own.momentum_decay) / 2);
  };
  const double step = on.number(kStep);
  const double product = on.number(kMomentumProduct) *= momentum_at(step);
  nadam(on.parameter, on.gradient, on.tensor(kMean), on.tensor(kMeanSquare), own.lr,
        {momentum_at(step), momentum_at(step + 1), product}, adam_options(own, on),
        adjustments_of(own));
}

Slots own_slots(const RAdamSettings& /*own*/) { return {kStep, kMean, kMeanSquare}; }
void run_rule(const RAdamSettings& own, const Stepping& on) {
  radam(on.parameter, on.gradient, on.tensor(kMean), on.tensor(kMeanSquare), own.lr,
        adam_options(own, on), adjustments_of(own));
}

Slots own_slots(const RmspropSettings& own) {
  return {kStep, kSquareAverage, needed_if(own.momentum != 0, kVelocity),
          needed_if(own.centered, kGradientAverage)};
}
void run_rule(const RmspropSettings& own, const Stepping& on) {
  rmsprop(on.parameter, on.gradient,
          {on.tensor(kSquareAverage), on.tensor_if(own.centered, kGradientAverage),
           on.tensor_if(own.momentum != 0, kVelocity)},
          own.lr, {.decay = own.alpha, .epsilon = own.eps, .momentum = {own.momentum}},
          adjustments_of(own));
}

Slots own_slots(const AdagradSettings& own) {
  return {kStep, starting_at(own.initial_accumulator_value, kSumOfSquares)};
}
void run_rule(const AdagradSettings& own, const Stepping& on) {
  const double rate = own.lr / (1 + (on.number(kStep) - 1) * own.lr_decay);
  adagrad(on.parameter, on.gradient, on.tensor(kSumOfSquares), rate, {own.eps},
          adjustments_of(own));
}

Slots own_slots(const AdadeltaSettings& /*own*/) {
  return {kStep, kSquareAverage, kDirectionSquares};
}
void run_rule(const AdadeltaSettings& own, const Stepping& on) {
  adadelta(on.parameter, on.gradient, on.tensor(kSquareAverage), on.tensor(kDirectionSquares),
           own.lr, {own.rho, own.eps}, adjustments_of(own));
}

Slots own_slots(const AsgdSettings& own) {
  return {kStep, starting_at(own.lr, kNextRate), kNextShare, kAverage};
}
void run_rule(const AsgdSettings& own, const Stepping& on) {
  Adjustments adjustments = adjustments_of(own);
  adjustments.decoupled_decay = own.lambd;
  averaged_sgd(on.parameter, on.gradient, on.tensor(kAverage), on.number(kNextRate),
               on.number(kNextShare), adjustments);
  const double step = on.number(kStep);
  on.number(kNextRate) = own.lr / std::pow(1 + own.lambd * own.lr * step, own.alpha);
  on.number(kNextShare) = 1 / std::max(step - own.t0, 1.0);
}

Slots own_slots(const RpropSettings& own) {
  return {kStep, kLastGradient, starting_at(own.lr, kStepSize)};
}
void run_rule(const RpropSettings& own, const Stepping& on) {
  rprop(on.parameter, on.gradient, on.tensor(kLastGradient), on.tensor(kStepSize),
        {own.etas[0], own.etas[1], own.step_sizes[0], own.step_sizes[1]}, adjustments_of(own));
}

}  // namespace

Slots slots_of(const Settings& settings) {
  return std::visit([](const auto& own) { return own_slots(own); }, settings);
}

void complete_state(State& state, const Slots& slots, const Tensor& parameter) {
  for (const Slot& slot : slots) {
    if (!slot.is_needed) continue;
    if (const auto entry = state.find(slot.name); entry != state.end()) {
      if (auto* tensor = std::get_if<Tensor>(&entry->second)) {
        *tensor = tensor->to(parameter.device()).astype(compute_dtype(parameter.dtype()));
      }
    } else if (slot.is_tensor) {
      state.emplace(slot.name, new_state(parameter, slot.initial));
    } else {
      state.emplace(slot.name, slot.initial);
    }
  }
}

void check_state(const State& state, const Slots& slots, const Tensor& parameter, std::size_t index,
                 std::string_view operation) {
  for (const auto& entry : state) {
    const auto refuse = [&](ErrorKind kind, std::string_view fault) {
      fail(kind, "{}: '{}' of parameter {} {}", operation, entry.first, index, fault);
    };
    const auto slot = std::ranges::find(slots, entry.first, &Slot::name);
    if (slot == slots.end()) refuse(ErrorKind::Value, "is no part of this optimizer's state");
    const auto* tensor = std::get_if<Tensor>(&entry.second);
    if (slot->is_tensor != (tensor != nullptr)) {
      refuse(ErrorKind::DType, slot->is_tensor ? "must be a tensor" : "must be a number");
    }
    if (tensor == nullptr) {
      const double number = std::get<double>(entry.second);
      if (number >= 0 && number <= kLargest) continue;
      refuse(ErrorKind::Value, text("is {}, but must {}", number, kNotNegative.rule));
    } else if (tensor->shape() != parameter.shape()) {
      refuse(ErrorKind::Shape,
             text("has shape {}, but the parameter {}", tensor->shape(), parameter.shape()));
    } else if (!is_float(tensor->dtype())) {
      refuse(ErrorKind::DType, text("must hold real floats, not {}", tensor->dtype()));
    }
  }
}

void step_parameter(const Settings& settings, const Slots& slots, const Tensor& parameter,
                    State& state) {
  const Stepping on{parameter, parameter.grad(), state, state.empty()};
  complete_state(state, slots, parameter);
  if (state.contains(kStep.name)) ++on.number(kStep);
  std::visit([&](const auto& own) { run_rule(own, on); }, settings);
}

}  // namespace ndloom::optim
