// Functions of functions, and operations whose gradient the user supplies.

#include "autograd/transforms.h"

#include <algorithm>
#include <unordered_set>

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "tensor/node.h"

namespace ndloom {

bool has_other_leaves(const Tensors& values, const Tensors& variables) {
  std::unordered_set<const Node*> seen;
  for (const Tensor& variable : variables) {
    if (variable.is_leaf()) seen.insert(node_of(variable).get());
  }
  std::vector<const Node*> open;
  for (const Tensor& value : values) open.push_back(node_of(value).get());
  while (!open.empty()) {
    const Node* node = open.back();
    open.pop_back();
    if (node == nullptr || !seen.insert(node).second) continue;
    if (node->is_leaf()) return true;
    for (const NodePtr& input : node->inputs()) open.push_back(input.get());
  }
  return false;
}

ValueAndGrad value_and_grad(const std::function<Tensor(const Tensors&)>& function,
                            const Tensors& arguments, bool create_graph) {
  const bool recording_outside = is_grad_enabled();
  Tensors variables;
  for (const Tensor& argument : arguments) {
    // A node of its own keeps an argument apart from other uses of the same tensor.
    variables.push_back(is_tracked(argument) ? reshape(argument, argument.shape())
                                             : argument.detach().set_requires_grad());
  }
  const GradMode recording(true);
  const Tensor value = function(variables);
  if (value.size() != 1) {
    fail(ErrorKind::Autograd, "grad: the function must return one number, not shape {}",
         value.shape());
  }
  create_graph = create_graph || (recording_outside && has_other_leaves({value}, variables));
  ValueAndGrad result{create_graph ? value : value.detach(), {}};
  if (value.requires_grad()) {
    result.gradients = gradients({value}, variables, {}, {.create_graph = create_graph});
  } else {
    for (const Tensor& argument : arguments) result.gradients.push_back(zeros_like(argument));
  }
  return result;
}

std::function<Tensor(const Tensor&)> grad(std::function<Tensor(const Tensor&)> function) {
  return [function = std::move(function)](const Tensor& x) {
    return value_and_grad([&](const Tensors& variables) { return function(variables[0]); }, {x})
        .gradients[0];
  };
}

Tensors UserBackward::operator()(const Tensors& saved, Tensors parts) const {
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].defined()) {
      parts[i] = copy(parts[i]);  // Other gradients may be the same tensor, and it may be written.
    } else if (!kinds.empty()) {
      parts[i] = zeros(kinds[i].shape, kinds[i].dtype, kinds[i].device);
    }
  }
  return backward(saved, parts);
}

Tensors with_gradient(std::string name, const Tensors& inputs, const Tensors& outputs,
                      const Tensors& saved, Backward backward) {
  return with_gradient(std::move(name), inputs, outputs, saved, std::move(backward), true);
}

Tensors with_gradient(std::string name, const Tensors& inputs, const Tensors& outputs,
                      const Tensors& saved, Backward backward, bool zeros_for_unused) {
  Tensors results;
  UserBackward user{std::move(backward)};
  Tensors kept = saved;
  for (const Tensor& output : outputs) {
    const auto is_output = [&](const Tensor& x) {
      return x.defined() && &x.impl() == &output.impl();
    };
    results.push_back(output.detach());
    if (zeros_for_unused) user.kinds.push_back({output.shape(), output.dtype(), output.device()});
    if (std::ranges::any_of(inputs, is_output)) continue;
    for (Tensor& value : kept) {
      if (is_output(value)) value = results.back();
    }
  }
  JointNode::record(std::move(name), inputs, results, kept, std::move(user));
  return results;
}

std::uint64_t tape_position() { return LeafNode(empty({0})).sequence(); }

Tensors sources_before(const Tensors& outputs, std::uint64_t position) {
  std::vector<NodePtr> waiting;
  for (const Tensor& output : outputs) waiting.push_back(node_of(output));
  std::unordered_set<const Node*> seen{nullptr};
  Tensors sources;
  while (!waiting.empty()) {
    const NodePtr node = std::move(waiting.back());
    waiting.pop_back();
    if (!seen.insert(node.get()).second) continue;
    if (node->sequence() > position) {
      waiting.insert(waiting.end(), node->inputs().begin(), node->inputs().end());
      continue;
    }
    const Tensor element = empty({}, node->dtype(), node->device());
    sources.push_back(broadcast_to(element, node->shape()).detach());
    sources.back().impl().node = node;
  }
  return sources;
}

}  // namespace ndloom
