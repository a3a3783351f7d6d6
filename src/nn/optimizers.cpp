// The update rules. Each is a chain of elementwise operations, which the engine fuses.

#include "ndloom/optimizers.h"

#include <cmath>

#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/activations.h"
#include "ndloom/creation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "nn/update.h"
#include "ops/support/checks.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"

namespace ndloom::optim {
namespace {

void check_momentum(const Update& update, const std::optional<Tensor>& velocity,
                    const MomentumOptions& options) {
  if (velocity || (options.momentum == 0 && options.dampening == 0)) return;
  fail(ErrorKind::Value, "{}: momentum {} and dampening {} need a velocity", update.rule(),
       options.momentum, options.dampening);
}

Tensor with_momentum(const Update& update, const Tensor& direction,
                     const std::optional<Tensor>& velocity, const MomentumOptions& options) {
  if (!velocity) return update.descend(direction);
  const Tensor push = options.velocity_holds_steps ? -multiply(direction, update.lr()) : direction;
  const Tensor damped = options.dampening == 0 ? push : push * (1 - options.dampening);
  const Tensor next = update.write(*velocity, update.read(*velocity) * options.momentum + damped);
  const Tensor move = options.nesterov ? push + next * options.momentum : next;
  return options.velocity_holds_steps ? update.move_to(update.decayed() + move)
                                      : update.descend(move);
}

/// The weights that the steps so far have in the two moving means, whose start was zero.
struct Corrections {
  double mean = 1;
  double mean_square = 1;
};

Corrections checked_corrections(const Update& update, const AdamOptions& options) {
  if (!options.step) return {};
  const double step = *options.step;
  if (step < 1) fail(ErrorKind::Value, "{}: step is {}, but counts from 1", update.rule(), step);
  return {1 - std::pow(options.beta1, step), 1 - std::pow(options.beta2, step)};
}

Tensor corrected(const Tensor& mean, double correction) {
  return correction == 1 ? mean : mean * (1 / correction);
}

/// The root comes first, since a corrected square could overflow.
Tensor corrected_root(const Tensor& mean_square, double correction) {
  // A decay above one makes both negative.
  const Tensor root = sqrt(correction < 0 ? -mean_square : mean_square);
  return corrected(root, std::sqrt(std::abs(correction)));
}

Update adam_update(std::string_view rule, const Tensor& parameter, const Tensor& gradient,
                   const AdamState& state, const std::optional<Operand>& lr,
                   const Adjustments& adjustments) {
  return {rule,
          parameter,
          gradient,
          {{"mean", state.mean},
           {"mean square", state.mean_square},
           {"largest mean square", state.max_mean_square}},
          lr,
          adjustments};
}

Tensor adam_direction(const Update& update, const AdamState& state, const AdamOptions& options) {
  const Corrections corrections = checked_corrections(update, options);
  const Tensor mean = update.average(state.mean, update.gradient(), options.beta1);
  Tensor squares = update.average(state.mean_square, square(update.gradient()), options.beta2);
  if (const std::optional<Tensor>& largest = state.max_mean_square) {
    squares = update.write(*largest, maximum(update.read(*largest), squares));
  }
  const Tensor divisor = corrected_root(squares, corrections.mean_square) + options.epsilon;
  return corrected(mean / divisor, corrections.mean);
}

/// What RAdam scales Adam's step by; nothing while the variance of that step is too large.
std::optional<double> rectification(double beta2, double step) {
  const double limit = 2 / (1 - beta2) - 1;
  const double decayed = std::pow(beta2, step);
  const double length = limit - 2 * step * decayed / (1 - decayed);
  if (length <= 5) return std::nullopt;
  return std::sqrt((length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length));
}

Tensor over_root(const Tensor& x, const Tensor& squares, double epsilon, bool in_root) {
  return x / (in_root ? sqrt(squares + epsilon) : sqrt(squares) + epsilon);
}

}  // namespace

Tensor new_state(const Tensor& parameter, double value) {
  Tensor state = new_tensor(parameter.shape(), ops::strides_like(array_of(parameter)),
                            compute_dtype(parameter.dtype()), parameter.device(), "new_state");
  state.assign(value);
  return state;
}

Tensor sgd(const Tensor& parameter, const Tensor& gradient, const std::optional<Tensor>& velocity,
           const Operand& lr, const MomentumOptions& options, const Adjustments& adjustments) {
  const Update update("sgd", parameter, gradient, {{"velocity", velocity}}, lr, adjustments);
  check_momentum(update, velocity, options);
  return with_momentum(update, update.gradient(), velocity, options);
}

Tensor signum(const Tensor& parameter, const Tensor& gradient,
              const std::optional<Tensor>& velocity, const Operand& lr, double momentum,
              const Adjustments& adjustments) {
  const Update update("signum", parameter, gradient, {{"velocity", velocity}}, lr, adjustments);
  check_momentum(update, velocity, {momentum});
  if (!velocity) return update.descend(sign(update.gradient()));
  return update.descend(-sign(update.average(*velocity, -update.gradient(), momentum)));
}

Tensor averaged_sgd(const Tensor& parameter, const Tensor& gradient, const Tensor& average,
                    const Operand& lr, double share, const Adjustments& adjustments) {
  const Update update("averaged_sgd", parameter, gradient, {{"average", average}}, lr, adjustments);
  const Tensor next = update.decayed() - multiply(update.gradient(), update.lr());
  update.move_to(next);
  const Tensor before = update.read(average);
  update.write(average, share == 1 ? next : before + (next - before) * share);
  return parameter;
}

Tensor rprop(const Tensor& parameter, const Tensor& gradient, const Tensor& previous,
             const Tensor& step_size, const RpropOptions& options, const Adjustments& adjustments) {
  const Update update("rprop", parameter, gradient,
                      {{"previous gradient", previous}, {"step size", step_size}}, 1, adjustments);
  // The product of the gradients themselves could underflow.
  const Tensor agreement = sign(update.gradient()) * update.read(previous);
  const Tensor turned = agreement < 0;
  const Tensor before = update.read(step_size);
  const Tensor changed =
      where(turned, before * options.shrink, where(agreement > 0, before * options.grow, before));
  const Tensor size = update.write(step_size, clamp(changed, options.min_size, options.max_size));
  const Tensor slope = update.write(previous, where(turned, 0, update.gradient()));
  return update.move_to(update.decayed() - sign(slope) * size);
}

Tensor adam(const Tensor& parameter, const Tensor& gradient, const AdamState& state,
            const Operand& lr, const AdamOptions& options, const Adjustments& adjustments) {
  const Update update = adam_update("adam", parameter, gradient, state, lr, adjustments);
  return update.descend(adam_direction(update, state, options));
}

Tensor adamax(const Tensor& parameter, const Tensor& gradient, const Tensor& mean,
              const Tensor& peak, const Operand& lr, const AdamOptions& options,
              const Adjustments& adjustments) {
  const Update update("adamax", parameter, gradient, {{"mean", mean}, {"peak", peak}}, lr,
                      adjustments);
  const Corrections corrections = checked_corrections(update, options);
  const Tensor average = update.average(mean, update.gradient(), options.beta1);
  const Tensor size = update.write(
      peak, maximum(update.read(peak) * options.beta2, abs(update.gradient()) + options.epsilon));
  return update.descend(corrected(average / size, corrections.mean));
}

Tensor nadam(const Tensor& parameter, const Tensor& gradient, const Tensor& mean,
             const Tensor& mean_square, const Operand& lr, const NesterovMomenta& momenta,
             const AdamOptions& options, const Adjustments& adjustments) {
  const Update update =
      adam_update("nadam", parameter, gradient, {mean, mean_square}, lr, adjustments);
  const Corrections corrections = checked_corrections(update, options);
  const Tensor& slope = update.gradient();
  const auto [now, next, product] = momenta;
  const Tensor blend = update.average(mean, slope, options.beta1) * (next / (1 - product * next)) +
                       slope * ((1 - now) / (1 - product));
  const Tensor squares = update.average(mean_square, square(slope), options.beta2);
  return update.descend(blend /
                        (corrected_root(squares, corrections.mean_square) + options.epsilon));
}

Tensor radam(const Tensor& parameter, const Tensor& gradient, const Tensor& mean,
             const Tensor& mean_square, const Operand& lr, const AdamOptions& options,
             const Adjustments& adjustments) {
  const Update update =
      adam_update("radam", parameter, gradient, {mean, mean_square}, lr, adjustments);
  if (!options.step) fail(ErrorKind::Value, "radam: the number of the step must be given");
  const Corrections corrections = checked_corrections(update, options);
  const Tensor average = update.average(mean, update.gradient(), options.beta1);
  const Tensor squares = update.average(mean_square, square(update.gradient()), options.beta2);
  const std::optional<double> trust = rectification(options.beta2, *options.step);
  if (!trust) return update.descend(corrected(average, corrections.mean));
  const double factor = *trust * std::sqrt(corrections.mean_square) / corrections.mean;
  return update.descend(over_root(average, squares, options.epsilon, false) * factor);
}

Tensor lamb_direction(const Tensor& parameter, const Tensor& gradient, const AdamState& state,
                      const AdamOptions& options, const Adjustments& adjustments) {
  const Update update = adam_update("lamb_direction", parameter, gradient, state, {}, adjustments);
  const Tensor direction = adam_direction(update, state, options);
  const double decay = adjustments.decoupled_decay;
  return decay == 0 ? direction : direction + update.read(parameter) * decay;
}

Tensor lamb_descend(const Tensor& parameter, const Tensor& direction, const Operand& lr,
                    const TrustOptions& options) {
  const Update update("lamb_descend", parameter, direction, {}, lr, {});
  const ops::Widening widening(update.rule(), {parameter});
  const auto norm_of = [&](const Tensor& x, const std::optional<Tensor>& known) {
    if (!known) return norm(update.read(x));
    ops::require_fits(*known, x.shape(), "norm", update.rule());
    return widening.widened(*known);
  };
  const double low = options.min_norm.value_or(0);
  const double high = options.max_norm.value_or(HUGE_VAL);
  const Tensor size = clamp(norm_of(parameter, options.parameter_norm), low, high);
  const Tensor length = norm_of(direction, options.direction_norm);
  return update.descend(update.gradient() * where(logical_and(size, length), size / length, 1));
}

Tensor lars_rates(const Tensor& rates, const Tensor& parameter_squares,
                  const Tensor& gradient_squares, const Tensor& decays, double trust,
                  double epsilon, double gradient_scale) {
  const NoGrad unrecorded;
  const ops::Widening widening("lars_rates", {rates, parameter_squares, gradient_squares, decays});
  const Tensor size = sqrt(widening.widened(parameter_squares));
  const Tensor slope = sqrt(widening.widened(gradient_squares));
  const Tensor ratios =
      size * trust / (slope * gradient_scale + widening.widened(decays) * size + epsilon);
  return widening.rounded(widening.widened(rates) * where(logical_and(size, slope), ratios, 1));
}

Tensor rmsprop(const Tensor& parameter, const Tensor& gradient, const RmspropState& state,
               const Operand& lr, const RmspropOptions& options, const Adjustments& adjustments) {
  const Update update(
      "rmsprop", parameter, gradient,
      {{"mean square", state.mean_square}, {"mean", state.mean}, {"velocity", state.velocity}}, lr,
      adjustments);
  check_momentum(update, state.velocity, options.momentum);
  const Tensor& slope = update.gradient();
  Tensor squares = update.average(state.mean_square, square(slope), options.decay);
  if (state.mean) {
    squares = squares - square(update.average(*state.mean, slope, options.decay));
    // Rounding takes the variance of a steady gradient below zero.
    if (!options.epsilon_in_root) squares = maximum(squares, 0);
  }
  return with_momentum(update, over_root(slope, squares, options.epsilon, options.epsilon_in_root),
                       state.velocity, options.momentum);
}

Tensor adagrad(const Tensor& parameter, const Tensor& gradient, const Tensor& squares,
               const Operand& lr, const AdagradOptions& options, const Adjustments& adjustments) {
  const Update update("adagrad", parameter, gradient, {{"sum of squares", squares}}, lr,
                      adjustments);
  const Tensor& slope = update.gradient();
  const Tensor total = update.write(squares, update.read(squares) + square(slope));
  const auto scaled_down = [&](const Tensor& x) {
    return over_root(x, total, options.epsilon, options.epsilon_in_root);
  };
  if (options.l1 == 0 && options.l2 == 0) return update.descend(scaled_down(slope));
  const Tensor rates = multiply(scaled_down(ones_like(total)), update.lr());
  const Tensor moved = update.decayed() - slope * rates;
  const Tensor size = maximum(abs(moved) - rates * options.l1, 0);
  return update.move_to(copysign(size, moved) / (rates * options.l2 + 1));
}

Tensor adadelta(const Tensor& parameter, const Tensor& gradient, const Tensor& mean_square,
                const Tensor& mean_square_direction, const Operand& lr,
                const AdadeltaOptions& options, const Adjustments& adjustments) {
  const Update update(
      "adadelta", parameter, gradient,
      {{"mean square", mean_square}, {"mean square of the direction", mean_square_direction}}, lr,
      adjustments);
  const Tensor squares = update.average(mean_square, square(update.gradient()), options.decay);
  const Tensor direction = over_root(update.gradient(), squares, options.epsilon, true) *
                           sqrt(update.read(mean_square_direction) + options.epsilon);
  const Tensor moved = update.average(mean_square_direction, square(direction), options.decay);
  // This changes no value. Unless the step reads the new state, that gets a pass of its own.
  return update.descend(where(isnan(moved), moved, direction));
}

Tensor ftrl(const Tensor& parameter, const Tensor& gradient, const Tensor& linear,
            const Tensor& squares, const Operand& lr, const FtrlOptions& options,
            const Adjustments& adjustments) {
  const Update update("ftrl", parameter, gradient,
                      {{"linear term", linear}, {"sum of squares", squares}}, lr, adjustments);
  if (!(options.l1 >= 0)) {
    fail(ErrorKind::Value, "ftrl: l1 is {}, but must be 0 or more", options.l1);
  }
  const auto root_of = [&](const Tensor& x) {
    return options.power == 0.5 ? sqrt(x) : pow(x, options.power);
  };
  const Tensor before = root_of(update.read(squares));
  const Tensor root =
      root_of(update.write(squares, update.read(squares) + square(update.gradient())));
  const Tensor change = update.gradient() - divide((root - before) * update.decayed(), update.lr());
  const Tensor shrunk = soft_shrink(update.write(linear, update.read(linear) + change), options.l1);
  // Without beta and l2, an element that has had no gradient yet would be 0 / 0.
  const Tensor divisor = divide(root + options.beta, update.lr()) + options.l2;
  return update.move_to(where(shrunk, -shrunk / divisor, 0));
}

Tensor ftml(const Tensor& parameter, const Tensor& gradient, const Tensor& divisor,
            const Tensor& mean_square, const Tensor& linear, const Operand& lr,
            const AdamOptions& options, const Adjustments& adjustments) {
  const Update update("ftml", parameter, gradient,
                      {{"divisor", divisor}, {"mean square", mean_square}, {"linear term", linear}},
                      lr, adjustments);
  const Corrections corrections = checked_corrections(update, options);
  const Tensor squares = update.average(mean_square, square(update.gradient()), options.beta2);
  const Tensor root = corrected_root(squares, corrections.mean_square);
  const Tensor kept = update.read(divisor) * options.beta1;
  const Tensor scale =
      update.write(divisor, divide((root + options.epsilon) * corrections.mean, update.lr()));
  const Tensor total = update.read(linear) * options.beta1 +
                       update.gradient() * (1 - options.beta1) - (scale - kept) * update.decayed();
  return update.move_to(-update.write(linear, total) / scale);
}

}  // namespace ndloom::optim
