#include "tensor/node.h"

#include <atomic>
#include <mutex>

#include "core/fail.h"

namespace ndloom {
namespace {

thread_local bool grad_enabled = true;
std::atomic<std::uint64_t> next_sequence{1};

}  // namespace

bool is_grad_enabled() { return grad_enabled; }
void set_grad_enabled(bool enabled) { grad_enabled = enabled; }

Node::Node(std::string_view name, const Tensor& result)
    : name_(name),
      sequence_(next_sequence.fetch_add(1, std::memory_order_relaxed)),
      shape_(result.shape()),
      dtype_(result.dtype()),
      device_(result.device()) {}

Node::~Node() {
  // A long chain would overflow the stack if each node destroyed the next. The outermost
  // destructor on a thread collects the others' inputs and releases them in a loop.
  using Backlog = SmallVector<NodePtr, 16>;
  thread_local Backlog* outermost = nullptr;
  Backlog own;
  Backlog& backlog = outermost != nullptr ? *outermost : own;
  const auto hand_over = [&](NodePtr& node) {
    if (node != nullptr) backlog.push_back(std::move(node));
  };
  for (NodePtr& input : inputs_) hand_over(input);
  for (Saved& saved : saved_) hand_over(saved.node);
  if (outermost != nullptr) return;
  outermost = &own;
  while (!own.empty()) {
    const NodePtr last = std::move(own.back());
    own.pop_back();
  }
  outermost = nullptr;
}

void Node::save(const Tensor& value) {
  Saved& saved = saved_.emplace_back();
  if (!value.defined()) return;
  // An alias, because the tensor itself may come to refer to this node.
  saved.value = new_alias(value);
  saved.node = node_of(value);
  saved.version = version_of(value);
}

void Node::save_result(const Tensor& result, std::size_t index) {
  saved_.push_back({new_alias(result), nullptr, version_of(result), index});
}

Tensor Node::saved(std::size_t index) {
  const Saved& saved = saved_[index];
  if (!is_grad_enabled() || (saved.node == nullptr && !saved.result)) return saved.value;
  Tensor attached = new_alias(saved.value);
  attached.impl().node = saved.result ? node_for_result(*saved.result, attached) : saved.node;
  return attached;
}

void Node::check_saved(bool versions) const {
  if (released_) {
    fail(ErrorKind::Autograd,
         "backward: the values that {} saved were freed by an earlier backward; pass retain_graph "
         "to that one",
         name_);
  }
  if (!versions) return;
  for (const Saved& saved : saved_) {
    if (!saved.value.defined() || version_of(saved.value) == saved.version) continue;
    fail(ErrorKind::Autograd,
         "backward: a tensor of shape {} that {} needs for its gradient has since been overwritten "
         "in place",
         saved.value.shape(), name_);
  }
}

void Node::release_saved() {
  for (const Saved& saved : saved_) released_ |= saved.value.defined();
  if (released_) saved_.clear();
}

void Node::forget() {
  saved_.clear();
  inputs_.clear();
}

NodePtr node_of(const Tensor& x) {
  TensorImpl& impl = x.impl();
  if (!impl.base.defined()) return impl.node;
  const Node* base_node = impl.base.impl().node.get();
  if (base_node == nullptr) return nullptr;
  if (impl.base_sequence.load(std::memory_order_acquire) != base_node->sequence()) {
    // Threads may read one view at once, and must agree on its new node.
    static std::mutex refreshing;
    const std::scoped_lock lock(refreshing);
    if (impl.base_sequence.load() != base_node->sequence()) {
      const NodePtr earlier = std::exchange(impl.node, impl.renew_node(x));
      if (earlier != nullptr) impl.node->take_final_hooks(*earlier);
      impl.base_sequence.store(base_node->sequence(), std::memory_order_release);
    }
  }
  return impl.node;
}

}  // namespace ndloom
