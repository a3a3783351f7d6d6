// Runs the tape backward. Gradients are ordinary operations, so they fuse and can be recorded.

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "autograd/gradient_sum.h"
#include "autograd/transforms.h"
#include "core/fail.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/elementwise.h"
#include "ops/support/part_nodes.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

/// The gradient of a view of a view goes straight into that of the tensor under them, through at
/// most this many views.
constexpr int kMostNestedViews = 8;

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

/// One run over the part of the tape that leads from some outputs to some targets.
class BackwardPass {
 public:
  struct Entry {
    Node* node = nullptr;
    GradientSum gradient;
    /// For a joint node, the gradient of each result.
    Tensors parts;
    bool is_target = false;
    /// It leads to a target.
    bool propagates = false;
    /// It has a gradient, though perhaps only undefined terms, which stand for zeros.
    bool is_reached = false;
  };

  BackwardPass(const std::vector<Tensor>& outputs, const std::vector<Tensor>& seeds,
               const BackwardOptions& options, std::string_view operation, const Tensors& ends = {})
      : options_(options) {
    for (const Tensor& end : ends) ends_.insert(node_of(end).get());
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
      if (is_end(*order_[i])) continue;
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
      if (is_end(*entry)) continue;
      entry->propagates = std::ranges::any_of(
          entry->node->inputs(), [&](const NodePtr& input) { return wanted(input) != nullptr; });
      if (entry->propagates) entry->node->check_saved(options_.check_versions);
    }
    for (std::size_t i = order_.size(); i-- > 0;) propagate(*order_[i]);
    if (!options_.forgets_graph || options_.retain_graph || options_.create_graph) return;
    for (const Entry* entry : order_) roots_.push_back(entry->node->shared_from_this());
    for (const Entry* entry : order_) entry->node->forget();
  }

 private:
  bool is_end(const Entry& entry) const { return !ends_.empty() && ends_.contains(entry.node); }

  Entry& discover(Node* node) {
    const auto [place, added] = entries_.try_emplace(node, Entry{node});
    if (added) order_.push_back(&place->second);
    return place->second;
  }

  Entry* wanted(const NodePtr& input) {
    Entry* entry = input == nullptr ? nullptr : find(input.get());
    return entry != nullptr && (entry->propagates || entry->is_target) ? entry : nullptr;
  }

  static void accumulate(Entry& entry, Tensor gradient) {
    entry.gradient.add(*entry.node, GradientSum(std::move(gradient)));
  }

  struct Room {
    Tensor elements;
    bool is_zero;
  };
  /// Memory in which to add to the gradient of the input of `part`. If that input is a view whose
  /// own gradient nobody will see, this lies within the gradient of what it is a view of.
  Room room_under(const ops::PartNode& part, int depth = 0) {
    Entry& entry = *find(part.inputs()[0].get());
    const Node& node = *entry.node;
    const bool is_view =
        node.role() == Node::Role::View || node.role() == Node::Role::Rearrangement;
    if (is_view && depth < kMostNestedViews && part.placement() == nullptr && !entry.is_target &&
        node.hooks().empty() && !entry.gradient.is_private()) {
      const auto& outer = static_cast<const ops::PartNode&>(node);
      Room room = room_under(outer, depth + 1);
      room.elements = outer.view_in(room.elements);
      if (room.elements.defined()) return room;
    }
    const bool is_zero = !entry.gradient.value().defined();
    return {entry.gradient.writable(node, part.placement()), is_zero};
  }

  /// The tensor's gradient changes in place into that of its earlier contents.
  void pass_through_write(const ops::WriteNode& write, GradientSum gradient) {
    Entry* value = wanted(write.inputs()[0]);
    Entry* earlier = wanted(write.inputs()[1]);
    const Tensor part = write.placement.part_of(gradient.writable(write, &write.placement));
    if (value != nullptr) accumulate(*value, write.rule.of_value(part));
    if (earlier == nullptr) return;
    write.rule.undo(part);
    earlier->gradient.add(*earlier->node, std::move(gradient));
  }

  static void pass_to_joint(Entry& joint, std::size_t index, const Tensor& g) {
    if (joint.parts.size() <= index) joint.parts.resize(index + 1);
    Tensor& part = joint.parts[index];
    part = part.defined() ? add(part, g) : g;
  }

  void propagate(Entry& entry) {
    Node& node = *entry.node;
    if (entry.is_reached && !entry.gradient.value().defined()) {
      accumulate(entry, zeros(node.shape(), node.dtype(), node.device()));
    }
    if (is_end(entry)) return;
    if (!node.hooks().empty() && entry.gradient.value().defined()) {
      entry.gradient = GradientSum(node.run_hooks(entry.gradient.for_user()));
    }
    GradientSum gradient = entry.is_target ? GradientSum(entry.gradient.value())
                                           : std::exchange(entry.gradient, GradientSum());
    const Tensor& g = gradient.value();
    if (!entry.propagates || (!g.defined() && entry.parts.empty())) return;
    if (node.role() == Node::Role::Write) {
      pass_through_write(static_cast<const ops::WriteNode&>(node), std::move(gradient));
    } else if (node.role() == Node::Role::View || node.role() == Node::Role::Gather) {
      const auto& part = static_cast<const ops::PartNode&>(node);
      const Room room = room_under(part);
      part.add_to(room.elements, g, room.is_zero);
    } else {
      pass_to_inputs(entry, g);
    }
    if (!options_.retain_graph && !options_.create_graph) node.release_saved();
  }

  void pass_to_inputs(Entry& entry, const Tensor& g) {
    Node& node = *entry.node;
    Tensors joint;
    if (!entry.parts.empty())
      joint = static_cast<JointNode&>(node).gradients(std::move(entry.parts));
    for (std::size_t i = 0; i < node.inputs().size(); ++i) {
      Entry* input = wanted(node.inputs()[i]);
      if (input == nullptr) continue;
      if (const auto index = node.result_index()) {
        pass_to_joint(*input, *index, g);
      } else if (g.defined() || joint[i].defined()) {
        Tensor term = g.defined() ? node.gradient(i, g) : joint[i];
        input->is_reached = true;
        if (term.defined()) accumulate(*input, std::move(term));
      }
    }
  }

  const BackwardOptions& options_;
  /// The pass neither runs these nodes' hooks nor goes beyond them.
  std::unordered_set<const Node*> ends_;
  /// Keeps every entry's node alive.
  std::vector<NodePtr> roots_;
  std::unordered_map<const Node*, Entry> entries_;
  std::vector<Entry*> order_;
};

void deliver(LeafNode& leaf, const Tensor& gradient) {
  const bool overwrites = leaf.update == GradUpdate::Overwrite;
  const Tensor old = leaf.grad;  // Another thread may replace it while this one waits.
  if (!old.defined()) {
    leaf.grad = gradient;
  } else if (gradient.requires_grad() || old.requires_grad()) {
    leaf.grad = overwrites ? gradient : add(old, gradient);
  } else if (overwrites) {
    old.assign(gradient);
  } else {
    add(old, gradient, old);
  }
}

Tensors gradients_from(BackwardPass& pass, const Tensors& inputs, const BackwardOptions& options) {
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
    results.push_back(targets[i] == nullptr ? Tensor() : targets[i]->gradient.for_user());
    if (!results[i].defined() && options.zeros_for_unused) results[i] = zeros_like(inputs[i]);
  }
  return results;
}

}  // namespace

void backward(const std::vector<Tensor>& outputs, const std::vector<Tensor>& seeds,
              const BackwardOptions& options) {
  const GradMode mode(options.create_graph);
  BackwardPass pass(outputs, seeds, options, "backward");
  for (BackwardPass::Entry* entry : pass.entries()) entry->is_target = entry->node->is_leaf();
  pass.run();
  // A gradient may be a view of some leaf's old one, so none is written until all are copied.
  for (BackwardPass::Entry* entry : pass.entries()) entry->gradient.for_user();
  for (const BackwardPass::Entry* entry : pass.entries()) {
    const Tensor& gradient = entry->gradient.value();
    if (gradient.defined()) deliver(static_cast<LeafNode&>(*entry->node), gradient);
  }
}

std::vector<Tensor> gradients(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                              const std::vector<Tensor>& seeds, const BackwardOptions& options) {
  const GradMode mode(options.create_graph);
  BackwardPass pass(outputs, seeds, options, "gradients");
  return gradients_from(pass, inputs, options);
}

Tensors gradients_up_to(const Tensors& outputs, const Tensors& seeds, const Tensors& sources,
                        bool create_graph) {
  const BackwardOptions options{.create_graph = create_graph, .zeros_for_unused = false};
  const GradMode mode(create_graph);
  BackwardPass pass(outputs, seeds, options, "checkpoint", sources);
  return gradients_from(pass, sources, options);
}

void Tensor::backward() const { ndloom::backward({*this}); }
void Tensor::backward(const Tensor& gradient) const { ndloom::backward({*this}, {gradient}); }

}  // namespace ndloom
