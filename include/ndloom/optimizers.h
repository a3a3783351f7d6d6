#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ndloom/tensor.h"

/// The update rules of optimizers, and gradient clipping.
///
/// A rule overwrites the parameter and its state, unrecorded and in one pass over memory, and
/// returns the parameter. All its tensors are real floats of one shape on one device. Half types
/// compute in float32. A call that throws has changed nothing. The rate `lr` is a number, or a
/// tensor that broadcasts to the parameter. Settings enter the formulas as they are, NaN too: it is
/// the optimizers of `optim.h` that check their ranges.
namespace ndloom::optim {

/// A state to start from, laid out like the parameter. It is float32 for a half type, in which the
/// squares of small gradients would vanish between steps.
Tensor new_state(const Tensor& parameter, double value = 0);

/// What any rule does first, in this order.
struct Adjustments {
  /// Multiplies the gradient. -1 maximizes.
  double gradient_scale = 1;
  /// Limits the size of each element of the gradient.
  std::optional<double> gradient_limit = {};
  /// Adds this multiple of the parameter to the gradient.
  double weight_decay = 0;
  /// Swaps the last two.
  bool limit_after_decay = false;
  /// Multiplies the parameter by `1 - lr * decoupled_decay`.
  double decoupled_decay = 0;
};

/// `velocity = momentum * velocity + (1 - dampening) * direction`. The parameter then moves by
/// `-lr * velocity`.
struct MomentumOptions {
  double momentum = 0;
  double dampening = 0;
  /// Moves by `-lr * (direction + momentum * velocity)` instead.
  bool nesterov = false;
  /// The factor `-lr` enters the velocity, so a new rate does not rescale earlier directions.
  bool velocity_holds_steps = false;
};

/// Gradient descent. Only momentum needs a velocity.
Tensor sgd(const Tensor& parameter, const Tensor& gradient, const std::optional<Tensor>& velocity,
           const Operand& lr, const MomentumOptions& options = {},
           const Adjustments& adjustments = {});

/// Moves by `lr` times the sign of `velocity`, the moving mean of the negated gradient. Without a
/// velocity, this is signSGD.
Tensor signum(const Tensor& parameter, const Tensor& gradient,
              const std::optional<Tensor>& velocity, const Operand& lr, double momentum = 0,
              const Adjustments& adjustments = {});

/// Descends without momentum, and then moves `average` toward the parameter by `share` of the way.
Tensor averaged_sgd(const Tensor& parameter, const Tensor& gradient, const Tensor& average,
                    const Operand& lr, double share, const Adjustments& adjustments = {});

struct RpropOptions {
  /// The factors on a step's size where the gradient has changed its sign, and where it has not.
  double shrink = 0.5;
  double grow = 1.2;
  double min_size = 1e-6;
  double max_size = 50;
};

/// Resilient backpropagation: each element moves by its own `step_size`, against its gradient's
/// sign, or rests if that differs from the sign of `previous`.
Tensor rprop(const Tensor& parameter, const Tensor& gradient, const Tensor& previous,
             const Tensor& step_size, const RpropOptions& options = {},
             const Adjustments& adjustments = {});

struct AdamState {
  /// Moving means of the gradient and of its square.
  Tensor mean;
  Tensor mean_square;
  /// The largest `mean_square` so far. With it, the rule is AMSGrad.
  std::optional<Tensor> max_mean_square = {};
};

struct AdamOptions {
  /// The number of this step, from one. Without it, the means are not corrected for their bias.
  std::optional<double> step = 0;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

/// Adam, or with `decoupled_decay` AdamW.
Tensor adam(const Tensor& parameter, const Tensor& gradient, const AdamState& state,
            const Operand& lr, const AdamOptions& options, const Adjustments& adjustments = {});

/// Adam with `peak`, a decaying maximum of the gradient's size, in place of the root mean square.
Tensor adamax(const Tensor& parameter, const Tensor& gradient, const Tensor& mean,
              const Tensor& peak, const Operand& lr, const AdamOptions& options,
              const Adjustments& adjustments = {});

/// The momentum of this step and of the next, and the product of all up to this one's.
struct NesterovMomenta {
  double now = 0.9;
  double next = 0.9;
  /// Zero leaves the mean uncorrected.
  double product = 0;
};

/// Adam with Nesterov's momentum: it descends along a blend of the gradient and the mean.
Tensor nadam(const Tensor& parameter, const Tensor& gradient, const Tensor& mean,
             const Tensor& mean_square, const Operand& lr, const NesterovMomenta& momenta,
             const AdamOptions& options, const Adjustments& adjustments = {});

/// Rectified Adam, which follows the mean alone until `mean_square` has seen enough steps.
Tensor radam(const Tensor& parameter, const Tensor& gradient, const Tensor& mean,
             const Tensor& mean_square, const Operand& lr, const AdamOptions& options,
             const Adjustments& adjustments = {});

/// The first half of LAMB: updates only the state, and returns what `adam` would subtract from the
/// parameter at a rate of one, unrounded.
Tensor lamb_direction(const Tensor& parameter, const Tensor& gradient, const AdamState& state,
                      const AdamOptions& options, const Adjustments& adjustments = {});

struct TrustOptions {
  /// Bounds on the parameter's norm.
  std::optional<double> min_norm = {};
  std::optional<double> max_norm = {};
  /// The Euclidean norms, where they are known already.
  std::optional<Tensor> parameter_norm = {};
  std::optional<Tensor> direction_norm = {};
};

/// The second half: moves by `-lr * direction`, times the parameter's norm over the direction's
/// unless either is zero.
Tensor lamb_descend(const Tensor& parameter, const Tensor& direction, const Operand& lr,
                    const TrustOptions& options = {});

/// Each layer's rate times LARS's ratio `trust * w / (gradient_scale * g + decay * w + epsilon)`,
/// unless `w` or `g` is zero. These are the norms of its parameter and gradient, given as squares.
Tensor lars_rates(const Tensor& rates, const Tensor& parameter_squares,
                  const Tensor& gradient_squares, const Tensor& decays, double trust,
                  double epsilon, double gradient_scale = 1);

struct RmspropState {
  Tensor mean_square;
  /// With the moving mean of the gradient, the rule is centred: it divides by the deviation.
  std::optional<Tensor> mean = {};
  std::optional<Tensor> velocity = {};
};

struct RmspropOptions {
  double decay = 0.99;
  double epsilon = 1e-8;
  /// Adds `epsilon` before taking the root, rather than after.
  bool epsilon_in_root = false;
  MomentumOptions momentum = {};
};

/// Descends along the gradient over its moving root mean square.
Tensor rmsprop(const Tensor& parameter, const Tensor& gradient, const RmspropState& state,
               const Operand& lr, const RmspropOptions& options = {},
               const Adjustments& adjustments = {});

struct AdagradOptions {
  double epsilon = 1e-10;
  bool epsilon_in_root = false;
  /// With these penalties, the rule is proximal Adagrad: it then shrinks the parameter.
  double l1 = 0;
  double l2 = 0;
};

/// Descends along the gradient over the root of `squares`, the sum of all its squares so far.
Tensor adagrad(const Tensor& parameter, const Tensor& gradient, const Tensor& squares,
               const Operand& lr, const AdagradOptions& options = {},
               const Adjustments& adjustments = {});

struct AdadeltaOptions {
  double decay = 0.9;
  double epsilon = 1e-6;
};

/// Adadelta. Its state is the moving means of the squared gradient and of the squared direction.
Tensor adadelta(const Tensor& parameter, const Tensor& gradient, const Tensor& mean_square,
                const Tensor& mean_square_direction, const Operand& lr = 1,
                const AdadeltaOptions& options = {}, const Adjustments& adjustments = {});

struct FtrlOptions {
  /// The strengths of the two penalties.
  double l1 = 0;
  double l2 = 0;
  /// Added to the root of `squares`.
  double beta = 1;
  /// Which root that is.
  double power = 0.5;
};

/// Follow the regularized leader. `linear` and `squares` are the paper's `z` and `n`.
Tensor ftrl(const Tensor& parameter, const Tensor& gradient, const Tensor& linear,
            const Tensor& squares, const Operand& lr, const FtrlOptions& options = {},
            const Adjustments& adjustments = {});

/// Follow the moving leader. `divisor`, `mean_square` and `linear` are the paper's `d`, `v` and
/// `z`.
Tensor ftml(const Tensor& parameter, const Tensor& gradient, const Tensor& divisor,
            const Tensor& mean_square, const Tensor& linear, const Operand& lr,
            const AdamOptions& options, const Adjustments& adjustments = {});

/// The `ord`-norm of the tensors' `ord`-norms, in float32 or wider, on the device of the first.
Tensor global_norm(const std::vector<Tensor>& tensors, double ord = 2);
/// The tensors, all multiplied by `max_norm / (global_norm + epsilon)` if that is below one.
/// As in the rules, the ranges of the settings are not checked.
std::vector<Tensor> clip_by_global_norm(const std::vector<Tensor>& tensors, double max_norm,
                                        double ord = 2, double epsilon = 0);
/// `x`, scaled down wherever its norm over `axes` is above `max_norm`.
Tensor clip_by_norm(const Tensor& x, double max_norm, const Axes& axes = {}, double ord = 2);

/// `clip_by_global_norm` in place and unrecorded, with checked settings. Returns the norm from
/// before.
Tensor clip_gradient_norm(const std::vector<Tensor>& gradients, double max_norm, double ord = 2,
                          double epsilon = 0);
/// `clamp` from `-limit` to `limit`, in place and unrecorded.
void clip_gradient_values(const std::vector<Tensor>& gradients, double limit);

}  // namespace ndloom::optim
