#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ndloom/io/value.h"
#include "ndloom/tensor.h"

/// Optimizers, which keep the state of the rules in `optimizers.h` and apply them to many
/// parameters. Their settings have PyTorch's names, defaults and meanings.
namespace ndloom::optim {

using Pair = std::array<double, 2>;

struct SgdSettings {
  double lr = 1e-3;
  double momentum = 0;
  double dampening = 0;
  double weight_decay = 0;
  bool nesterov = false;
  bool maximize = false;
};

struct AdamSettings {
  double lr = 1e-3;
  Pair betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;
  bool amsgrad = false;
  /// Shrinks the parameter itself, rather than adding it to the gradient.
  bool decoupled_weight_decay = false;
  bool maximize = false;
};

/// Its weight decay is always decoupled.
struct AdamWSettings {
  double lr = 1e-3;
  Pair betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 1e-2;
  bool amsgrad = false;
  bool maximize = false;
};

struct AdamaxSettings {
  double lr = 2e-3;
  Pair betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;
  bool maximize = false;
};

struct NAdamSettings {
  double lr = 2e-3;
  Pair betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;
  double momentum_decay = 4e-3;
  bool decoupled_weight_decay = false;
  bool maximize = false;
};

struct RAdamSettings {
  double lr = 1e-3;
  Pair betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;
  bool decoupled_weight_decay = false;
  bool maximize = false;
};

struct RmspropSettings {
  double lr = 1e-2;
  double alpha = 0.99;
  double eps = 1e-8;
  double weight_decay = 0;
  double momentum = 0;
  bool centered = false;
  bool maximize = false;
};

struct AdagradSettings {
  double lr = 1e-2;
  double lr_decay = 0;
  double weight_decay = 0;
  double initial_accumulator_value = 0;
  double eps = 1e-10;
  bool maximize = false;
};

struct AdadeltaSettings {
  double lr = 1;
  double rho = 0.9;
  double eps = 1e-6;
  double weight_decay = 0;
  bool maximize = false;
};

/// The state `ax` is the mean of the parameter's values from step `t0` on.
struct AsgdSettings {
  double lr = 1e-2;
  double lambd = 1e-4;
  double alpha = 0.75;
  double t0 = 1e6;
  double weight_decay = 0;
  bool maximize = false;
};

/// `lr` is only the size of the first step.
struct RpropSettings {
  double lr = 1e-2;
  Pair etas = {0.5, 1.2};
  Pair step_sizes = {1e-6, 50};
  bool maximize = false;
};

using Settings = std::variant<SgdSettings, AdamSettings, AdamWSettings, AdamaxSettings,
                              NAdamSettings, RAdamSettings, RmspropSettings, AdagradSettings,
                              AdadeltaSettings, AsgdSettings, RpropSettings>;

/// What an optimizer remembers of one parameter, such as `step` and `exp_avg`. It is empty until
/// the parameter has had a gradient.
using State = std::map<std::string, std::variant<double, Tensor>, std::less<>>;

/// Any optimizer. A call that throws for its arguments or settings has changed nothing.
class Optimizer {
 public:
  struct Group {
    std::vector<Tensor> parameters;
    Settings settings;
  };
  /// The parameters are distinct leaves of real floats, and all settings are of one type.
  explicit Optimizer(std::vector<Group> groups, std::vector<State> states = {});
  /// A copy would share the tensors of the state, but not its counts.
  Optimizer(Optimizer&&) = default;
  Optimizer& operator=(Optimizer&&) = default;

  void add_group(Group group);
  const std::vector<Group>& groups() const { return groups_; }
  /// One for each parameter, counted through all groups.
  const std::vector<State>& states() const { return states_; }

  double lr(std::size_t group = 0) const;
  /// For all groups, or for one.
  void set_lr(double lr);
  void set_lr(double lr, std::size_t group);

  /// Clears the gradients.
  void zero_grad() const;
  /// Scales all gradients alike to limit their joint norm, and returns the norm from before.
  Tensor clip_grad_norm(double max_norm, double ord = 2) const;
  /// Limits the size of each element of each gradient.
  void clip_grad_value(double limit) const;
  /// Updates each parameter that has a gradient.
  void step();

  /// The settings and states, laid out as PyTorch's are, for `io::save`. Tensors are not copied.
  io::Value state_dict() const;
  /// Copies them back. An error names the entry at fault.
  void load_state_dict(const io::Value& saved);

 protected:
  Settings& settings_of(std::size_t group);

 private:
  std::vector<Tensor> gradients() const;

  std::vector<Group> groups_;
  std::vector<State> states_;
};

/// One algorithm: `Adam adam(parameters, {.lr = 1e-3})`.
template <class Own>
class Algorithm : public Optimizer {
 public:
  explicit Algorithm(std::vector<Tensor> parameters, const Own& settings = {})
      : Optimizer({Group{std::move(parameters), settings}}) {}

  void add_group(std::vector<Tensor> parameters, const Own& settings) {
    Optimizer::add_group({std::move(parameters), settings});
  }
  /// They may be changed between steps. The reference lasts until a group is added.
  Own& settings(std::size_t group = 0) { return std::get<Own>(settings_of(group)); }
};

using SGD = Algorithm<SgdSettings>;
using Adam = Algorithm<AdamSettings>;
using AdamW = Algorithm<AdamWSettings>;
using Adamax = Algorithm<AdamaxSettings>;
using NAdam = Algorithm<NAdamSettings>;
using RAdam = Algorithm<RAdamSettings>;
using RMSprop = Algorithm<RmspropSettings>;
using Adagrad = Algorithm<AdagradSettings>;
using Adadelta = Algorithm<AdadeltaSettings>;
using ASGD = Algorithm<AsgdSettings>;
using Rprop = Algorithm<RpropSettings>;

}  // namespace ndloom::optim
