#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ndloom/autograd.h"
#include "tensor/impl.h"

namespace ndloom {

using NodePtr = std::shared_ptr<Node>;

/// One recorded operation: where its inputs came from, and the values its gradient needs.
class Node : public std::enable_shared_from_this<Node> {
 public:
  /// `name` must outlive the node.
  Node(std::string_view name, const Tensor& result);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node();

  /// The gradient with respect to one input, given that with respect to the result. It may have
  /// the result's dtype and a shape that the input broadcasts to.
  virtual Tensor gradient(std::size_t /*input*/, const Tensor& g) { return g; }
  /// All but the first are those of `ops/support/part_nodes.h`. The last three change their
  /// input's gradient in place, and `gradient` is not for them.
  enum class Role : std::uint8_t { Plain, Rearrangement, View, Gather, Write };
  virtual Role role() const { return Role::Plain; }
  virtual bool is_leaf() const { return false; }
  /// Set if this stands for one result of the `JointNode` that is its only input.
  virtual std::optional<std::size_t> result_index() const { return std::nullopt; }

  std::string_view name() const { return name_; }
  /// Greater than that of every node it depends on, and never zero.
  std::uint64_t sequence() const { return sequence_; }
  const Shape& shape() const { return shape_; }
  DType dtype() const { return dtype_; }
  Device device() const { return device_; }
  /// Whether `x` has the result's shape, dtype and device.
  bool describes(const Tensor& x) const {
    const Array& array = array_of(x);
    return array.dtype == dtype_ && array.device() == device_ && array.shape == shape_;
  }

  /// What the user called, where that took several operations and this was the last.
  std::string_view label() const { return label_.empty() ? name_ : label_; }
  void set_label(std::string_view label) { label_ = label; }

  struct Hook {
    /// Null once it is removed.
    std::shared_ptr<GradientHook> function;
    bool observes_final;
  };
  void add_hook(const std::shared_ptr<Hook>& hook);
  const std::vector<std::shared_ptr<Hook>>& hooks() const { return hooks_; }
  /// The gradient as the hooks leave it.
  Tensor run_hooks(Tensor gradient) const;
  /// Takes the hooks that stay with a tensor from the node of its earlier value.
  void take_final_hooks(Node& earlier);

  /// Null for an input that needs no gradient.
  const SmallVector<NodePtr, 2>& inputs() const { return inputs_; }
  void add_input(NodePtr input) { inputs_.push_back(std::move(input)); }
  /// Visits each reference, null or not, that this node holds to another.
  template <class Visitor>
  void for_each_source(const Visitor& visitor) const {
    for (const NodePtr& input : inputs_) visitor(input);
    for (const Saved& saved : saved_) visitor(saved.node);
  }

  /// Saved values are numbered in the order of these calls. An undefined one holds a place.
  void save(const Tensor& value);
  void save_result(const Tensor& result, std::size_t index = 0);
  std::size_t saved_count() const { return saved_.size(); }
  /// While recording, the value comes back attached to the graph it was saved from.
  Tensor saved(std::size_t index);
  /// Throws if the saved values are gone, or if `versions` is set and one was overwritten.
  void check_saved(bool versions) const;
  void release_saved();
  /// Cuts the node off from its inputs, so that gradients stop here.
  void forget();
  bool is_forgotten() const { return !is_leaf() && inputs_.empty(); }

 protected:
  void rename(std::string_view name) { name_ = name; }
  virtual NodePtr node_for_result(std::size_t /*index*/, const Tensor& /*result*/) {
    return shared_from_this();
  }

 private:
  struct Saved {
    Tensor value;
    NodePtr node;
    std::uint64_t version = 0;
    std::optional<std::size_t> result;
  };

  std::string_view name_;
  std::string_view label_;
  std::uint64_t sequence_;
  Shape shape_;
  DType dtype_;
  Device device_;
  bool released_ = false;
  SmallVector<NodePtr, 2> inputs_;
  SmallVector<Saved, 2> saved_;
  std::vector<std::shared_ptr<Hook>> hooks_;
};

/// Where the gradients of a tensor that the user asked about end up.
class LeafNode final : public Node {
 public:
  explicit LeafNode(const Tensor& leaf) : Node("leaf", leaf) {}
  bool is_leaf() const override { return true; }

  Tensor grad;
  GradUpdate update = GradUpdate::Add;
};

/// An operation with several results, whose gradients it takes all at once.
class JointNode final : public Node {
 public:
  /// Records `results`, which must be new. `backward` gets undefined tensors for those that no
  /// gradient has reached.
  static void record(std::string name, const Tensors& inputs, const Tensors& results,
                     const Tensors& saved, Backward backward);

  JointNode(std::string name, const Tensors& results, Backward backward);
  /// One for each input.
  Tensors gradients(Tensors parts);
  Tensor gradient(std::size_t input, const Tensor& g) override { return gradients({g})[input]; }
  const Backward& backward() const { return backward_; }

 private:
  NodePtr node_for_result(std::size_t index, const Tensor& result) override;

  std::string own_name_;
  std::size_t result_count_;
  Backward backward_;
};

inline bool requires_grad(const TensorImpl& x) {
  return (x.base.defined() ? x.base.impl() : x).node != nullptr;
}
/// Whether an operation on `x` must be recorded now.
inline bool is_tracked(const Tensor& x) { return requires_grad(x.impl()) && is_grad_enabled(); }
/// Whether a result in `dtype` can pass a gradient to a tracked input in `of_input`. Only MXNet's
/// `attach_grad` starts tracking integers, so no other graph ever has them.
inline bool passes_gradient(DType dtype, DType of_input) {
  return is_inexact(dtype) || (is_integer(dtype) && is_integer(of_input));
}

/// Null for a constant.
NodePtr node_of(const Tensor& x);

/// The elements of `data`, as a tensor to take the place of `x`: in the graph, and with its hooks.
Tensor in_place_of(const Tensor& x, const Tensor& data);

/// A node whose gradient is `rule(node, input, g)`.
template <class Rule>
class RuleNode final : public Node {
 public:
  RuleNode(std::string_view name, const Tensor& result, Rule rule)
      : Node(name, result), rule_(std::move(rule)) {}
  Tensor gradient(std::size_t input, const Tensor& g) override { return rule_(*this, input, g); }

 private:
  Rule rule_;
};

template <class Rule>
NodePtr make_node(std::string_view name, const Tensor& result, Rule rule) {
  return std::make_shared<RuleNode<Rule>>(name, result, std::move(rule));
}

/// Records that `result` came from `inputs`. The rule must keep tensors by saving them in the
/// returned node, never by capturing them.
template <class Rule>
Node& record(std::string_view name, const Tensor& result,
             std::initializer_list<const Tensor*> inputs, Rule rule) {
  SmallVector<NodePtr, 3> sources;
  for (const Tensor* input : inputs) {
    sources.push_back(input == nullptr ? nullptr : node_of(*input));
  }
  NodePtr& node = result.impl().node = make_node(name, result, std::move(rule));
  for (NodePtr& source : sources) node->add_input(std::move(source));
  return *node;
}

}  // namespace ndloom
