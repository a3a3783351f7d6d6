#pragma once

#include <functional>
#include <string_view>
#include <utility>

#include "ops/support/placement.h"
#include "tensor/node.h"

// Nodes of operations that read or write only some elements of a tensor. A backward pass lends them
// that tensor's gradient to change in place, so that each costs only the elements that it touches.
namespace ndloom::ops {

/// A node whose result consists of elements of its only input. Below, `whole` has the input's
/// shape.
class PartNode : public Node {
 public:
  using Node::Node;
  Role role() const override { return Role::View; }

  /// Set if `whole` must lie in memory as the base of this placement does.
  virtual const Placement* placement() const { return nullptr; }
  /// The result's elements within `whole`; undefined if no view that can be written has them.
  virtual Tensor view_in(const Tensor& /*whole*/) const { return {}; }
  /// Adds the result's gradient `g` to `whole`, of which `is_zero` says that it holds only zeros.
  virtual void add_to(const Tensor& whole, const Tensor& g, bool is_zero) const;
};

template <class View>
class ViewNode : public PartNode {
 public:
  ViewNode(std::string_view name, const Tensor& result, View view)
      : PartNode(name, result), view_(std::move(view)) {}
  Tensor view_in(const Tensor& whole) const override { return view_(*this, whole); }

 private:
  View view_;
};

template <class View, class Inverse>
class RearrangementNode final : public ViewNode<View> {
 public:
  RearrangementNode(std::string_view name, const Tensor& result, View view, Inverse inverse)
      : ViewNode<View>(name, result, std::move(view)), inverse_(std::move(inverse)) {}
  Node::Role role() const override { return Node::Role::Rearrangement; }
  Tensor gradient(std::size_t /*input*/, const Tensor& g) override { return inverse_(*this, g); }

 private:
  Inverse inverse_;
};

template <class Made, class... Arguments>
void record_part(std::string_view name, const Tensor& result, const Tensor& x,
                 Arguments... arguments) {
  NodePtr source = node_of(x);  // First, since it may be new and must have the lower number.
  result.impl().node = std::make_shared<Made>(name, result, std::move(arguments)...);
  result.impl().node->add_input(std::move(source));
}

/// Records that `result` is `view(node, x)`.
template <class View>
void record_view(std::string_view name, const Tensor& result, const Tensor& x, View view) {
  record_part<ViewNode<View>>(name, result, x, std::move(view));
}
/// The same for a view of all of `x`, which `inverse(node, result)` turns back into `x`.
template <class View, class Inverse>
void record_view(std::string_view name, const Tensor& result, const Tensor& x, View view,
                 Inverse inverse) {
  record_part<RearrangementNode<View, Inverse>>(name, result, x, std::move(view),
                                                std::move(inverse));
}
/// The same for a view that is known only by where it lies in the memory of `x`.
void record_placed_view(std::string_view name, const Tensor& result, const Tensor& x);

/// Adds each element of `g` to the element of `whole` that it was gathered from.
using AddBack = std::function<void(const Tensor& whole, const Tensor& g)>;
/// Records that `result` holds copies of elements of `x`.
void record_gather(std::string_view name, const Tensor& result, const Tensor& x, AddBack add_back);

/// What a write does to gradients. `g` is that of the destination after the write.
struct WriteRule {
  /// The gradient of the written value, in memory of its own.
  std::function<Tensor(const Tensor& g)> of_value;
  /// Turns `g`, in place, into the gradient of the destination before the write.
  std::function<void(const Tensor& g)> undo;
};

/// A tensor after a write into it or a view of it. The inputs are the value and the earlier tensor.
class WriteNode final : public Node {
 public:
  WriteNode(std::string_view name, const Tensor& base, const Tensor& out, WriteRule own_rule)
      : Node(name, base), placement(array_of(out), array_of(base)), rule(std::move(own_rule)) {}
  Role role() const override { return Role::Write; }

  const Placement placement;
  const WriteRule rule;
};

/// Records a write of `value`, null for a constant, into `out`. The views of its base follow
/// lazily.
void record_write(std::string_view name, const Tensor& out, const Tensor* value, WriteRule rule);

}  // namespace ndloom::ops
