// Optimizer steps and gradient clipping. The fields of the C++ structs are keywords here.

#include "ndloom/optimizers.h"

#include "adapter.h"
#include "module.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;
using optim::Adjustments;
using MaybeTensor = std::optional<Tensor>;
using MaybeNumber = std::optional<double>;
using Step = std::optional<double>;

/// Turns the first parameter of a rule into last ones, one for each of its fields.
template <auto kRule>
struct Adjusted;

template <class... Arguments, Tensor (*kRule)(const Adjustments&, Arguments...)>
struct Adjusted<kRule> {
  static Tensor call(Arguments... arguments, double scale, MaybeNumber limit, double decay,
                     bool limit_after_decay, double decoupled_decay) {
    return kRule({scale, limit, decay, limit_after_decay, decoupled_decay}, arguments...);
  }
};

template <auto kRule, class... Extra>
void define_rule(nb::module_& parts, const char* name, const char* doc, const Extra&... extra) {
  const Adjustments usual;
  define(parts, name, Adjusted<kRule>::call, "parameter"_a, "gradient"_a, extra...,
         "gradient_scale"_a = usual.gradient_scale, "gradient_limit"_a = nb::none(),
         "weight_decay"_a = usual.weight_decay, "limit_after_decay"_a = usual.limit_after_decay,
         "decoupled_decay"_a = usual.decoupled_decay, doc);
}

template <auto kRule, class... Extra>
void define_adam_like(nb::module_& parts, const char* name, const char* doc,
                      const Extra&... extra) {
  const optim::AdamOptions usual;
  define_rule<kRule>(parts, name, doc, extra..., "step"_a.none(), "beta1"_a = usual.beta1,
                     "beta2"_a = usual.beta2, "epsilon"_a = usual.epsilon);
}

Tensor sgd(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
           const MaybeTensor& velocity, const Operand& lr, double momentum, double dampening,
           bool nesterov, bool holds_steps) {
  return optim::sgd(parameter, gradient, velocity, lr, {momentum, dampening, nesterov, holds_steps},
                    adjustments);
}

Tensor signum(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
              const MaybeTensor& velocity, const Operand& lr, double momentum) {
  return optim::signum(parameter, gradient, velocity, lr, momentum, adjustments);
}

Tensor averaged_sgd(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
                    const Tensor& average, const Operand& lr, double share) {
  return optim::averaged_sgd(parameter, gradient, average, lr, share, adjustments);
}

Tensor rprop(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
             const Tensor& previous, const Tensor& step_size, double shrink, double grow,
             double min_size, double max_size) {
  return optim::rprop(parameter, gradient, previous, step_size, {shrink, grow, min_size, max_size},
                      adjustments);
}

Tensor adam(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
            const Tensor& mean, const Tensor& mean_square, const MaybeTensor& largest,
            const Operand& lr, Step step, double beta1, double beta2, double epsilon) {
  return optim::adam(parameter, gradient, {mean, mean_square, largest}, lr,
                     {step, beta1, beta2, epsilon}, adjustments);
}

Tensor adamax(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
              const Tensor& mean, const Tensor& peak, const Operand& lr, Step step, double beta1,
              double beta2, double epsilon) {
  return optim::adamax(parameter, gradient, mean, peak, lr, {step, beta1, beta2, epsilon},
                       adjustments);
}

Tensor nadam(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
             const Tensor& mean, const Tensor& mean_square, const Operand& lr, double momentum,
             double next_momentum, double product, Step step, double beta1, double beta2,
             double epsilon) {
  return optim::nadam(parameter, gradient, mean, mean_square, lr,
                      {momentum, next_momentum, product}, {step, beta1, beta2, epsilon},
                      adjustments);
}

Tensor radam(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
             const Tensor& mean, const Tensor& mean_square, const Operand& lr, Step step,
             double beta1, double beta2, double epsilon) {
  return optim::radam(parameter, gradient, mean, mean_square, lr, {step, beta1, beta2, epsilon},
                      adjustments);
}

Tensor lamb_direction(const Adjustments& adjustments, const Tensor& parameter,
                      const Tensor& gradient, const Tensor& mean, const Tensor& mean_square,
                      Step step, double beta1, double beta2, double epsilon) {
  return optim::lamb_direction(parameter, gradient, {mean, mean_square},
                               {step, beta1, beta2, epsilon}, adjustments);
}

Tensor lamb_descend(const Tensor& parameter, const Tensor& direction, const Operand& lr,
                    MaybeNumber min_norm, MaybeNumber max_norm, const MaybeTensor& parameter_norm,
                    const MaybeTensor& direction_norm) {
  return optim::lamb_descend(parameter, direction, lr,
                             {min_norm, max_norm, parameter_norm, direction_norm});
}

Tensor rmsprop(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
               const Tensor& mean_square, const MaybeTensor& mean, const MaybeTensor& velocity,
               const Operand& lr, double decay, double epsilon, bool epsilon_in_root,
               double momentum, bool holds_steps) {
  const optim::MomentumOptions moving{.momentum = momentum, .velocity_holds_steps = holds_steps};
  return optim::rmsprop(parameter, gradient, {mean_square, mean, velocity}, lr,
                        {decay, epsilon, epsilon_in_root, moving}, adjustments);
}

Tensor adagrad(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
               const Tensor& squares, const Operand& lr, double epsilon, bool epsilon_in_root,
               double l1, double l2) {
  return optim::adagrad(parameter, gradient, squares, lr, {epsilon, epsilon_in_root, l1, l2},
                        adjustments);
}

Tensor adadelta(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
                const Tensor& mean_square, const Tensor& mean_square_direction, const Operand& lr,
                double decay, double epsilon) {
  return optim::adadelta(parameter, gradient, mean_square, mean_square_direction, lr,
                         {decay, epsilon}, adjustments);
}

Tensor ftrl(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
            const Tensor& linear, const Tensor& squares, const Operand& lr, double l1, double l2,
            double beta, double power) {
  return optim::ftrl(parameter, gradient, linear, squares, lr, {l1, l2, beta, power}, adjustments);
}

Tensor ftml(const Adjustments& adjustments, const Tensor& parameter, const Tensor& gradient,
            const Tensor& divisor, const Tensor& mean_square, const Tensor& linear,
            const Operand& lr, Step step, double beta1, double beta2, double epsilon) {
  return optim::ftml(parameter, gradient, divisor, mean_square, linear, lr,
                     {step, beta1, beta2, epsilon}, adjustments);
}

std::vector<Tensor> clip_gradient_values(const std::vector<Tensor>& gradients, double limit) {
  optim::clip_gradient_values(gradients, limit);
  return {};
}

void bind_clipping(nb::module_& parts) {
  define(parts, "global_norm", optim::global_norm, "tensors"_a, "ord"_a = 2.0,
         "The norm of the tensors' norms.");
  define(parts, "clip_by_global_norm", optim::clip_by_global_norm, "tensors"_a, "max_norm"_a,
         "ord"_a = 2.0, "epsilon"_a = 0.0, "The tensors, scaled alike to limit their global norm.");
  define(parts, "clip_by_norm", optim::clip_by_norm, "x"_a, "max_norm"_a, "axis"_a = nb::none(),
         "ord"_a = 2.0, "x, scaled to limit its norm over the axes.");
  define(parts, "clip_gradient_norm", optim::clip_gradient_norm, "gradients"_a, "max_norm"_a,
         "ord"_a = 2.0, "epsilon"_a = 0.0, "Limits the global norm in place, and returns the old.");
  define(parts, "clip_gradient_values", clip_gradient_values, "gradients"_a, "limit"_a,
         "Limits the size of each element in place.");
}

}  // namespace

void bind_optimizers(nb::module_& /*module*/, nb::module_& parts) {
  define(parts, "new_state", optim::new_state, "parameter"_a, "value"_a = 0.0,
         "A state to start from.");
  define_rule<sgd>(parts, "sgd", "A step of gradient descent, in place.", "velocity"_a.none(),
                   "lr"_a, "momentum"_a = 0.0, "dampening"_a = 0.0, "nesterov"_a = false,
                   "velocity_holds_steps"_a = false);
  define_rule<signum>(parts, "signum", "A step of Signum, in place.", "velocity"_a.none(), "lr"_a,
                      "momentum"_a = 0.0);
  define_rule<averaged_sgd>(parts, "averaged_sgd", "A step of averaged descent, in place.",
                            "average"_a, "lr"_a, "share"_a);
  define_rule<rprop>(parts, "rprop", "A step of Rprop, in place.", "previous"_a, "step_size"_a,
                     "shrink"_a, "grow"_a, "min_size"_a, "max_size"_a);
  define_adam_like<adam>(parts, "adam", "A step of Adam, AdamW or AMSGrad, in place.", "mean"_a,
                         "mean_square"_a, "max_mean_square"_a.none(), "lr"_a);
  define_adam_like<adamax>(parts, "adamax", "A step of Adamax, in place.", "mean"_a, "peak"_a,
                           "lr"_a);
  define_adam_like<nadam>(parts, "nadam", "A step of NAdam, in place.", "mean"_a, "mean_square"_a,
                          "lr"_a, "momentum"_a, "next_momentum"_a, "product"_a);
  define_adam_like<radam>(parts, "radam", "A step of RAdam, in place.", "mean"_a, "mean_square"_a,
                          "lr"_a);
  define_adam_like<ftml>(parts, "ftml", "A step of FTML, in place.", "divisor"_a, "mean_square"_a,
                         "linear"_a, "lr"_a);
  define_adam_like<lamb_direction>(parts, "lamb_direction",
                                   "Updates LAMB's state, and returns its direction.", "mean"_a,
                                   "mean_square"_a);
  define(parts, "lamb_descend", lamb_descend, "parameter"_a, "direction"_a, "lr"_a,
         "min_norm"_a = nb::none(), "max_norm"_a = nb::none(), "parameter_norm"_a = nb::none(),
         "direction_norm"_a = nb::none(), "LAMB's step along a direction, in place.");
  define(parts, "lars_rates", optim::lars_rates, "rates"_a, "parameter_squares"_a,
         "gradient_squares"_a, "decays"_a, "trust"_a, "epsilon"_a, "gradient_scale"_a = 1.0,
         "Each layer's rate times LARS's ratio.");
  define_rule<rmsprop>(parts, "rmsprop", "A step of RMSprop, in place.", "mean_square"_a,
                       "mean"_a.none(), "velocity"_a.none(), "lr"_a,
                       "decay"_a = optim::RmspropOptions().decay,
                       "epsilon"_a = optim::RmspropOptions().epsilon, "epsilon_in_root"_a = false,
                       "momentum"_a = 0.0, "velocity_holds_steps"_a = false);
  define_rule<adagrad>(parts, "adagrad", "A step of Adagrad, in place.", "squares"_a, "lr"_a,
                       "epsilon"_a = optim::AdagradOptions().epsilon, "epsilon_in_root"_a = false,
                       "l1"_a = 0.0, "l2"_a = 0.0);
  define_rule<adadelta>(parts, "adadelta", "A step of Adadelta, in place.", "mean_square"_a,
                        "mean_square_direction"_a, "lr"_a,
                        "decay"_a = optim::AdadeltaOptions().decay,
                        "epsilon"_a = optim::AdadeltaOptions().epsilon);
  define_rule<ftrl>(parts, "ftrl", "A step of FTRL, in place.", "linear"_a, "squares"_a, "lr"_a,
                    "l1"_a = 0.0, "l2"_a = 0.0, "beta"_a = optim::FtrlOptions().beta,
                    "power"_a = optim::FtrlOptions().power);
  bind_clipping(parts);
}

}  // namespace ndloom::python
