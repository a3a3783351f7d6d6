// Runs the tape backward. Gradients are ordinary operations, so they fuse and can be recorded.

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "core/fail.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/elementwise.h"
#include "ndloom/manipulation.h"
#include "ndloom/reduction.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

/// Undoes the broadcasting, promotion and copying that stood between a value and its use.
Tensor fit_to(const Node& node, Tensor g) {
  if (is_complex(g.dtype()) && !is_complex(node.dtype())) g = real(g);
  if (const Shape& shape = node.shape(); g.shape() != shape) {
    const std::int64_t added = g.ndim() - std::ssize(shape);
    Dims axes;
    for (std::int64_t axis = 0; axis < g.ndim(); ++axis) {
      if (axis < added || shape[axis - added] != g.shape()[axis]) axes.push_back(axis);
    }
    g = sum(g, axes, std::ssize(axes) > added);
    if (g.shape() != shape) g = reshape(g, shape);
  }
  return astype(g, node.dtype(), false).to(node.device());
}

Tensor seed_for(const Tensor& output, const Tensor& given, std::string_view operation) {
  if (!output.requires_grad()) {
    fail(ErrorKind::Autograd,
         "{}: the output was not recorded from any tensor that requires a gradient", operation);
  }
  if (node_of(output)->is_forgotten()) {
    fail(ErrorKind::Autograd,
         "{}: the graph was freed by an earlier backward; pass retain_graph to that one",
         operation);
  }
  if (!given.defined()) {
    if (output.size() == 1) return ones_like(output);
    fail(ErrorKind::Autograd, "{}: an output of shape {} needs its gradient to be given", operation,
         output.shape());
  }
  if (given.shape() != output.shape() || given.device() != output.device()) {
    fail(ErrorKind::Shape, "{}: the gradient ({} on {}) does not match its output ({} on {})",
         operation, given.shape(), given.device(), output.shape(), output.device());
  }
  return given;
}

/// A gradient may be the caller's seed, a broadcast, or another input's too. The caller gets one
/// that can be written without surprises.
Tensor owned(Tensor gradient) {
  const TensorImpl& impl = gradient.impl();
  const Storage& storage = *impl.array.storage;
  const bool sole = impl.references.load() == 1 && storage.handles() == 1 && !storage.is_shared() &&
                    !impl.base.defined() && !may_overlap_itself(impl.array);
  return sole ? std::move(gradient) : copy(gradient);
}

/// One run over the part of the tape that leads from some outputs to some targets.
class BackwardPass {
 public:
  struct Entry {
    Node* node = nullptr;
    Tensor gradient;
    /// For a joint node, the gradient of each result.
    Tensors parts;
    bool is_target = false;
    /// It is a target, or leads to one.
    bool matters = false;
  };

  BackwardPass(const std::vector<Tensor>& outputs, const std::vector<Tensor>& seeds,
               const BackwardOptions& options, std::string_view operation)
      : options_(options) {
    if (seeds.size() > outputs.size()) {
      fail(ErrorKind::Value, "{}: {} gradients were given for {} outputs", operation, seeds.size(),
           outputs.size());
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Tensor seed = seed_for(outputs[i], i < seeds.size() ? seeds[i] : Tensor(), operation);
      roots_.push_back(node_of(outputs[i]));
      accumulate(discover(roots_.back().get()), seed);
    }
    // `order_` grows as it is walked.
    for (std::size_t i = 0; i < order_.size(); ++i) {  // NOLINT(modernize-loop-convert)
      for (const NodePtr& input : order_[i]->node->inputs()) {
        if (input != nullptr) discover(input.get());
      }
    }
    std::ranges::sort(order_, {}, [](const Entry* entry) { return entry->node->sequence(); });
  }

  /// Earliest first.
  const std::vector<Entry*>& entries() const { return order_; }
  Entry* find(const Node* node) {
    const auto found = entries_.find(node);
    return found == entries_.end() ? nullptr : &found->second;
  }

  /// Leaves each target's gradient in its entry. Whatever is wrong with the tape is found first.
  void run() {
    for (Entry* entry : order_) {
      const bool propagates = std::ranges::any_of(
          entry->node->inputs(), [&](const NodePtr& input) { return wanted(input) != nullptr; });
      if (propagates) entry->node->check_saved(options_.check_versions);
      entry->matters = propagates || entry->is_target;
    }
    for (std::size_t i = order_.size(); i-- > 0;) propagate(*order_[i]);
    if (!options_.forgets_graph || options_.retain_graph || options_.create_graph) return;
    for (const Entry* entry : order_) roots_.push_back(entry->node->shared_from_this());
    for (const Entry* entry : order_) entry->node->forget();
  }

 private:
  Entry& discover(Node* node) {
    const auto [place, added] = entries_.try_emplace(node, Entry{node});
    if (added) order_.push_back(&place->second);
    return place->second;
  }

  Entry* wanted(const NodePtr& input) {
    Entry* entry = input == nullptr ? nullptr : find(input.get());
    return entry != nullptr && entry->matters ? entry : nullptr;
  }

  static void accumulate(Entry& entry, Tensor gradient) {
    gradient = fit_to(*entry.node, std::move(gradient));
    entry.gradient = entry.gradient.defined() ? add(entry.gradient, gradient) : gradient;
  }

  static void pass_to_joint(Entry& joint, std::size_t index, const Tensor& g) {
    if (joint.parts.size() <= index) joint.parts.resize(index + 1);
    Tensor& part = joint.parts[index];
    part = part.defined() ? add(part, g) : g;
  }

  void propagate(Entry& entry) {
    Node& node = *entry.node;
    if (node.has_hooks() && entry.gradient.defined()) {
      entry.gradient = node.run_hooks(owned(std::move(entry.gradient)));
    }
    const Tensor g = entry.is_target ? entry.gradient : std::exchange(entry.gradient, Tensor());
    Tensors joint;
    if (!entry.parts.empty())
      joint = static_cast<JointNode&>(node).gradients(std::move(entry.parts));
    if (!g.defined() && joint.empty()) return;
    bool used = false;
    for (std::size_t i = 0; i < node.inputs().size(); ++i) {
      Entry* input = wanted(node.inputs()[i]);
      if (input == nullptr) continue;
      used = true;
      if (const auto index = node.result_index()) {
        pass_to_joint(*input, *index, g);
      } else if (g.defined() || joint[i].defined()) {
        accumulate(*input, g.defined() ? node.gradient(i, g) : joint[i]);
      }
    }
    if (used && !options_.retain_graph && !options_.create_graph) node.release_saved();
  }

  const BackwardOptions& options_;
  /// Keeps every entry's node alive.
  std::vector<NodePtr> roots_;
  std::unordered_map<const Node*, Entry> entries_;
  std::vector<Entry*> order_;
};

void deliver(LeafNode& leaf, const Tensor& gradient) {
  const bool overwrites = leaf.update == GradUpdate::Overwrite;
  if (!leaf.grad.defined()) {
    leaf.grad = gradient;
  } else if (gradient.requires_grad() || leaf.grad.requires_grad()) {
    leaf.grad = overwrites ? gradient : add(leaf.grad, gradient);
  } else if (overwrites) {
    leaf.grad.assign(gradient);
  } else {
    add(leaf.grad, gradient, leaf.grad);
  }
}

}  // namespace

void backward(const std::vector<Tensor>& outputs, const std::vector<Tensor>& seeds,
              const BackwardOptions& options) {
  const GradMode mode(options.create_graph);
  BackwardPass pass(outputs, seeds, options, "backward");
  for (BackwardPass::Entry* entry : pass.entries()) entry->is_target = entry->node->is_leaf();
  pass.run();
  // A gradient may be a view of some leaf's old one, so none is written until all are copied.
  for (BackwardPass::Entry* entry : pass.entries()) {
    if (entry->gradient.defined()) entry->gradient = owned(std::move(entry->gradient));
  }
  for (const BackwardPass::Entry* entry : pass.entries()) {
    if (entry->gradient.defined()) deliver(static_cast<LeafNode&>(*entry->node), entry->gradient);
  }
}

std::vector<Tensor> gradients(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                              const std::vector<Tensor>& seeds, const BackwardOptions& options) {
  const GradMode mode(options.create_graph);
  BackwardPass pass(outputs, seeds, options, "gradients");
  std::vector<BackwardPass::Entry*> targets;
  for (const Tensor& input : inputs) {
    if (!input.requires_grad()) {
      fail(ErrorKind::Autograd, "gradients: input {} does not require a gradient", targets.size());
    }
    targets.push_back(pass.find(node_of(input).get()));
    if (targets.back() != nullptr) targets.back()->is_target = true;
  }
  pass.run();
  std::vector<Tensor> results;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    BackwardPass::Entry* target = targets[i];
    const bool reached = target != nullptr && target->gradient.defined();
    if (reached) target->gradient = owned(std::move(target->gradient));
    results.push_back(reached ? target->gradient : Tensor());
    if (!reached && options.zeros_for_unused) results.back() = zeros_like(inputs[i]);
  }
  return results;
}

void Tensor::backward() const { ndloom::backward({*this}); }
void Tensor::backward(const Tensor& gradient) const { ndloom::backward({*this}, {gradient}); }

}  // namespace ndloom
