#include "ops/support/part_nodes.h"

#include "ndloom/elementwise.h"
#include "ndloom/reduction.h"

namespace ndloom::ops {
namespace {

void add_into(const Tensor& part, const Tensor& g, bool is_zero) {
  if (is_zero) {
    part.assign(g);
  } else {
    add(part, g, part);
  }
}

class PlacedViewNode final : public PartNode {
 public:
  PlacedViewNode(std::string_view name, const Tensor& view, const Array* base)
      : PartNode(name, view), placement_(array_of(view), *base) {}

  const Placement* placement() const override { return &placement_; }
  Tensor view_in(const Tensor& whole) const override {
    return placement_.repeating_axes().empty() ? placement_.part_of(whole) : Tensor();
  }
  void add_to(const Tensor& whole, const Tensor& g, bool is_zero) const override {
    const Dims repeating = placement_.repeating_axes();
    add_into(placement_.part_of(whole), repeating.empty() ? g : sum(g, repeating, true), is_zero);
  }

 private:
  Placement placement_;
};

class GatherNode final : public PartNode {
 public:
  GatherNode(std::string_view name, const Tensor& result, AddBack add_back)
      : PartNode(name, result), add_back_(std::move(add_back)) {}
  Role role() const override { return Role::Gather; }
  void add_to(const Tensor& whole, const Tensor& g, bool /*is_zero*/) const override {
    add_back_(whole, g);
  }

 private:
  AddBack add_back_;
};

}  // namespace

void PartNode::add_to(const Tensor& whole, const Tensor& g, bool is_zero) const {
  add_into(view_in(whole), g, is_zero);
}

NodePtr make_view_node(const Tensor& view) {
  const TensorImpl& base = view.impl().base.impl();
  NodePtr node = std::make_shared<PlacedViewNode>("view", view, &base.array);
  node->add_input(base.node);
  return node;
}

void record_placed_view(std::string_view name, const Tensor& result, const Tensor& x) {
  record_part<PlacedViewNode>(name, result, x, &array_of(x));
}

void record_gather(std::string_view name, const Tensor& result, const Tensor& x, AddBack add_back) {
  record_part<GatherNode>(name, result, x, std::move(add_back));
}

void record_write(std::string_view name, const Tensor& out, const Tensor* value, WriteRule rule) {
  NodePtr source = value == nullptr ? nullptr : node_of(*value);
  const Tensor& base = base_of(out);
  NodePtr& node = base.impl().node;
  NodePtr earlier =
      std::exchange(node, std::make_shared<WriteNode>(name, base, out, std::move(rule)));
  if (earlier != nullptr) node->take_final_hooks(*earlier);
  node->add_input(std::move(source));
  node->add_input(std::move(earlier));
}

}  // namespace ndloom::ops
