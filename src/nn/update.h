#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "ndloom/autograd.h"
#include "ndloom/optimizers.h"

namespace ndloom::optim {

/// One step of any rule. It checks all tensors when it is made, and the rule checks its settings
/// before the first write, so a step that fails has changed nothing.
///
/// Each state is written as soon as it is known: the fused pass then computes straight into it,
/// which takes a third less time than writing all at the end.
class Update {
 public:
  struct State {
    std::string_view role;
    std::optional<Tensor> tensor;
  };
  /// Without a rate, the parameter is only read.
  Update(std::string_view rule, const Tensor& parameter, const Tensor& gradient,
         std::initializer_list<State> states, const std::optional<Operand>& lr,
         const Adjustments& adjustments);

  std::string_view rule() const { return rule_; }
  Operand lr() const { return rates_.defined() ? Operand(rates_) : Operand(rate_); }

  /// The adjusted gradient, and the parameter after its decoupled decay.
  const Tensor& gradient() const { return gradient_; }
  Tensor decayed() const;

  /// `state` in the dtype to compute in. It may be the same tensor, so use it before a write.
  Tensor read(const Tensor& state) const;
  /// Returns `value`, which unlike `state` is not rounded.
  Tensor write(const Tensor& state, Tensor value) const;
  /// Moves the mean in `state` toward `value`, and returns the new one.
  Tensor average(const Tensor& state, const Tensor& value, double decay) const;

  /// These write the parameter, and return it.
  Tensor move_to(const Tensor& value) const;
  Tensor descend(const Tensor& direction) const;

 private:
  void check_alike(const Tensor& x, std::string_view role) const;
  void check_states(std::initializer_list<State> states) const;
  void take_rate(const Operand& lr);
  void adjust_gradient(const Adjustments& adjustments);

  NoGrad unrecorded_;
  std::string_view rule_;
  Tensor parameter_;
  /// One rate for all, unless the elements have their own.
  double rate_ = 0;
  Tensor rates_;
  double decoupled_decay_;
  Tensor gradient_;
};

}  // namespace ndloom::optim
