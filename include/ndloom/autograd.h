#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ndloom/tensor.h"

namespace ndloom {

/// Whether this thread records operations for `backward`. It starts out true.
bool is_grad_enabled();
void set_grad_enabled(bool enabled);

/// Sets recording for a scope.
class GradMode {
 public:
  [[nodiscard("it ends with this statement; give it a name, as in `GradMode mode(false);`")]]
  explicit GradMode(bool enabled)
      : previous_(is_grad_enabled()) {
    set_grad_enabled(enabled);
  }
  GradMode(const GradMode&) = delete;
  GradMode& operator=(const GradMode&) = delete;
  ~GradMode() { set_grad_enabled(previous_); }

 private:
  bool previous_;
};

/// Stops recording for a scope, as parameter updates need.
struct NoGrad : GradMode {
  [[nodiscard("it ends with this statement; give it a name, as in `NoGrad guard;`")]]
  NoGrad()
      : GradMode(false) {}
};

/// What `backward` does with a gradient that a leaf already has.
enum class GradUpdate : std::uint8_t { Add, Overwrite };
void set_grad_update(const Tensor& leaf, GradUpdate update);

struct BackwardOptions {
  /// Keeps the saved values, so that the graph can be run backward again.
  bool retain_graph = false;
  /// Records the backward pass itself, for higher derivatives. Implies `retain_graph`.
  bool create_graph = false;
  /// Throws if a saved value has been overwritten. Otherwise its present value is used.
  bool check_versions = true;
  /// Without it, `gradients` gives an undefined tensor for an input that no gradient reaches.
  bool zeros_for_unused = true;
  /// Unless the graph is retained, its values count as constants in later graphs.
  bool forgets_graph = false;
};

/// Sees a gradient, and returns another to use in its place or an undefined tensor.
using GradientHook = std::function<Tensor(const Tensor& gradient)>;
/// Has `hook` called whenever a backward pass has found the gradient of the present value of `x`.
/// With `observes_final`, it runs after the others and stays with `x` when that is overwritten.
/// Returns a function that removes the hook.
std::function<void()> add_gradient_hook(const Tensor& x, GradientHook hook,
                                        bool observes_final = false);

/// `detach`, but writes through the result go unnoticed by the operations that saved `x`.
Tensor unwatched_alias(const Tensor& x);

/// Gives each leaf of `outputs` its gradient. `seeds` holds the gradient with respect to each
/// output; one that is missing or undefined means 1 and needs an output of one element.
void backward(const std::vector<Tensor>& outputs, const std::vector<Tensor>& seeds = {},
              const BackwardOptions& options = {});

/// The gradients of `outputs` with respect to `inputs`, returned rather than stored. An input that
/// the outputs do not depend on gets zeros.
std::vector<Tensor> gradients(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                              const std::vector<Tensor>& seeds = {},
                              const BackwardOptions& options = {});

using Tensors = std::vector<Tensor>;

struct ValueAndGrad {
  Tensor value;
  Tensors gradients;
};
/// The single number `function(arguments)`, and its gradient with respect to each argument. The
/// results can be differentiated again if they depend on a tensor that requires a gradient, or if
/// `create_graph` is set.
ValueAndGrad value_and_grad(const std::function<Tensor(const Tensors&)>& function,
                            const Tensors& arguments, bool create_graph = false);
/// `function`'s derivative, which can be passed to `grad` in turn.
std::function<Tensor(const Tensor&)> grad(std::function<Tensor(const Tensor&)> function);

/// From the saved tensors and each output's gradient to each input's; undefined stands for zero.
using Backward = std::function<Tensors(const Tensors& saved, const Tensors& gradients)>;
/// Defines an operation with its own gradient. Compute `outputs` from `inputs` in any way, then use
/// the tensors that this returns in their place. `backward` should reach tensors through `saved`
/// and not by capturing them, so that overwrites are detected and higher derivatives are right.
Tensors with_gradient(std::string name, const Tensors& inputs, const Tensors& outputs,
                      const Tensors& saved, Backward backward);

}  // namespace ndloom
