#include <algorithm>

#include "core/fail.h"
#include "core/geometry.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

class ResultNode final : public Node {
 public:
  ResultNode(std::size_t index, const Tensor& result) : Node("result", result), index_(index) {}
  std::optional<std::size_t> result_index() const override { return index_; }

 private:
  std::size_t index_;
};

std::size_t position_among(const Tensors& tensors, const Tensor& wanted) {
  const auto same = [&](const Tensor& x) {
    return wanted.defined() && &x.impl() == &wanted.impl();
  };
  return std::ranges::find_if(tensors, same) - tensors.begin();
}

}  // namespace

JointNode::JointNode(std::string name, const Tensors& results, Backward backward)
    : Node("", results[0]),
      own_name_(std::move(name)),
      result_count_(results.size()),
      backward_(std::move(backward)) {
  rename(own_name_);
}

void JointNode::record(std::string name, const Tensors& inputs, const Tensors& results,
                       const Tensors& saved, Backward backward) {
  if (results.empty() || std::ranges::none_of(inputs, is_tracked)) return;
  const auto node = std::make_shared<JointNode>(std::move(name), results, std::move(backward));
  for (const Tensor& input : inputs) node->add_input(node_of(input));
  for (const Tensor& value : saved) {
    const std::size_t index = position_among(results, value);
    if (index < results.size() && is_inexact(value.dtype())) {
      node->save_result(value, index);
    } else {
      node->save(value);
    }
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto reaches = [&](const Tensor& input) {
      return is_tracked(input) && passes_gradient(results[i].dtype(), input.dtype());
    };
    if (std::ranges::any_of(inputs, reaches)) {
      results[i].impl().node = node->node_for_result(i, results[i]);
    }
  }
}

NodePtr JointNode::node_for_result(std::size_t index, const Tensor& result) {
  auto node = std::make_shared<ResultNode>(index, result);
  node->add_input(shared_from_this());
  return node;
}

Tensors JointNode::gradients(Tensors parts) {
  parts.resize(result_count_);
  Tensors values;
  for (std::size_t i = 0; i < saved_count(); ++i) values.push_back(saved(i));
  Tensors results = backward_(values, parts);
  if (results.size() != inputs().size()) {
    fail(ErrorKind::Autograd, "backward: {} gave {} gradients for {} inputs", name(),
         results.size(), inputs().size());
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (inputs()[i] == nullptr || !results[i].defined()) continue;
    if (!broadcasts_to(inputs()[i]->shape(), results[i].shape())) {
      fail(ErrorKind::Autograd, "backward: {} gave a gradient of shape {} for an input of shape {}",
           name(), results[i].shape(), inputs()[i]->shape());
    }
  }
  return results;
}

}  // namespace ndloom
