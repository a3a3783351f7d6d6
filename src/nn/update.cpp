#include "nn/update.h"

#include <algorithm>

#include "core/fail.h"
#include "core/promotion.h"
#include "engine/chain.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/support/checks.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"
#include "ops/support/write.h"

namespace ndloom::optim {
namespace {

/// No rule takes more operations than this, with all adjustments and in a half type.
constexpr std::size_t kLongestRule = 44;

}  // namespace

Update::Update(std::string_view rule, const Tensor& parameter, const Tensor& gradient,
               std::initializer_list<State> states, const std::optional<Operand>& lr,
               const Adjustments& adjustments)
    : rule_(rule), parameter_(parameter), decoupled_decay_(adjustments.decoupled_decay) {
  check_alike(parameter, "parameter");
  engine::expect_chain(kLongestRule);
  check_alike(gradient, "gradient");
  if (lr) {
    take_rate(*lr);
    ops::check_writable(parameter, false, rule_);
  }
  check_states(states);
  const bool is_overwritten = std::ranges::any_of(states, [&](const State& state) {
    return state.tensor && may_overlap(array_of(*state.tensor), array_of(gradient));
  });
  gradient_ = read(is_overwritten ? copy(gradient) : gradient);
  adjust_gradient(adjustments);
}

void Update::check_alike(const Tensor& x, std::string_view role) const {
  if (!x.defined()) fail(ErrorKind::Value, "{}: the {} is undefined", rule_, role);
  if (!is_float(x.dtype())) {
    fail(ErrorKind::DType, "{}: the {} must hold real floats, not {}", rule_, role, x.dtype());
  }
  if (x.shape() != parameter_.shape()) {
    fail(ErrorKind::Shape, "{}: the {} has shape {}, but the parameter {}", rule_, role, x.shape(),
         parameter_.shape());
  }
  ops::check_same_device(parameter_.device(), x.device(), rule_);
}

void Update::check_states(std::initializer_list<State> states) const {
  for (const State& state : states) {
    if (!state.tensor) continue;
    const Tensor& x = *state.tensor;
    check_alike(x, state.role);
    ops::check_writable(x, false, rule_);
    if (x.size() > 0 && same_elements(array_of(x), array_of(parameter_))) {
      fail(ErrorKind::Value, "{}: the parameter and the {} need their own memory", rule_,
           state.role);
    }
  }
}

void Update::take_rate(const Operand& lr) {
  if (!lr.is_tensor()) {
    rate_ = lr.scalar().to<double>();
    return;
  }
  ops::require_fits(lr.tensor(), parameter_.shape(), "rate", rule_);
  // A copy, since the step may overwrite the tensor.
  rates_ = copy(ops::Widening(rule_, {parameter_}).widened(lr));
}

void Update::adjust_gradient(const Adjustments& adjustments) {
  const std::optional<double> limit = adjustments.gradient_limit;
  if (limit && *limit < 0) {
    fail(ErrorKind::Value, "{}: gradient_limit is {}, but must be 0 or more", rule_, *limit);
  }
  const auto decay = [&] {
    if (adjustments.weight_decay == 0) return;
    gradient_ = gradient_ + read(parameter_) * adjustments.weight_decay;
  };
  if (adjustments.gradient_scale != 1) gradient_ = gradient_ * adjustments.gradient_scale;
  if (adjustments.limit_after_decay) decay();
  if (limit) gradient_ = clamp(gradient_, -*limit, *limit);
  if (!adjustments.limit_after_decay) decay();
}

Tensor Update::decayed() const {
  const Tensor wide = read(parameter_);
  if (rates_.defined() && decoupled_decay_ != 0) return wide * (1 - rates_ * decoupled_decay_);
  return decoupled_decay_ == 0 ? wide : wide * (1 - rate_ * decoupled_decay_);
}

Tensor Update::read(const Tensor& state) const {
  return state.astype(compute_dtype(parameter_.dtype()));
}

Tensor Update::write(const Tensor& state, Tensor value) const {
  ops::assign(state, value, rule_);
  return value;
}

Tensor Update::average(const Tensor& state, const Tensor& value, double decay) const {
  return write(state, read(state) * decay + value * (1 - decay));
}

Tensor Update::move_to(const Tensor& value) const {
  ops::assign(parameter_, value, rule_);
  return parameter_;
}

Tensor Update::descend(const Tensor& direction) const {
  return move_to(decayed() - multiply(direction, lr()));
}

}  // namespace ndloom::optim
