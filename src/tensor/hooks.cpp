// Functions that see, and may replace, a gradient on its way back.

#include <algorithm>

#include "core/fail.h"
#include "tensor/node.h"

namespace ndloom {

void Node::add_hook(const std::shared_ptr<Hook>& hook) {
  std::erase_if(hooks_, [](const auto& old) { return old->function == nullptr; });
  const auto place = std::ranges::find_if(
      hooks_, [&](const auto& old) { return old->observes_final && !hook->observes_final; });
  hooks_.insert(place, hook);
}

Tensor Node::run_hooks(Tensor gradient) const {
  // Copies, since a hook may add or remove hooks, itself included.
  for (const std::shared_ptr<Hook>& hook : std::vector(hooks_)) {
    const std::shared_ptr<GradientHook> function = hook->function;
    Tensor changed = function == nullptr ? Tensor() : (*function)(gradient);
    if (!changed.defined()) continue;
    if (!describes(changed)) {
      fail(ErrorKind::Autograd, "backward: a hook turned a gradient ({} {} on {}) into {} {} on {}",
           dtype_, shape_, device_, changed.dtype(), changed.shape(), changed.device());
    }
    gradient = std::move(changed);
  }
  return gradient;
}

void Node::take_final_hooks(Node& earlier) {
  while (!earlier.hooks_.empty() && earlier.hooks_.back()->observes_final) {
    hooks_.insert(hooks_.begin(), std::move(earlier.hooks_.back()));
    earlier.hooks_.pop_back();
  }
}

std::function<void()> add_gradient_hook(const Tensor& x, GradientHook hook, bool observes_final) {
  const NodePtr node = node_of(x);
  if (node == nullptr) {
    fail(ErrorKind::Autograd, "add_gradient_hook: the tensor does not require a gradient");
  }
  const auto added = std::make_shared<Node::Hook>(
      Node::Hook{std::make_shared<GradientHook>(std::move(hook)), observes_final});
  node->add_hook(added);
  return [weak = std::weak_ptr(added)] {
    if (const auto living = weak.lock()) living->function = nullptr;
  };
}

}  // namespace ndloom
