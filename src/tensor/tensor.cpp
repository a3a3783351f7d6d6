// The members of `Tensor` that need no operation.

#include "ndloom/tensor.h"

#include "core/fail.h"
#include "core/geometry.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

LeafNode* leaf_of(const Tensor& x) {
  const TensorImpl& impl = x.impl();
  if (impl.base.defined() || impl.node == nullptr || !impl.node->is_leaf()) return nullptr;
  return static_cast<LeafNode*>(impl.node.get());
}

LeafNode& required_leaf(const Tensor& x, std::string_view operation) {
  LeafNode* leaf = leaf_of(x);
  if (leaf == nullptr) {
    fail(ErrorKind::Autograd, "{}: only a leaf that requires a gradient keeps one", operation);
  }
  return *leaf;
}

/// The node that `x` had before it was frozen, or else a new one with the hooks of that.
NodePtr thawed_leaf(const Tensor& x) {
  NodePtr earlier = std::exchange(x.impl().frozen_leaf, nullptr);
  if (earlier != nullptr && earlier->describes(x)) {
    auto& leaf = static_cast<LeafNode&>(*earlier);
    leaf.grad = Tensor();
    leaf.update = GradUpdate::Add;
    return earlier;
  }
  NodePtr leaf = std::make_shared<LeafNode>(x);
  if (earlier == nullptr) return leaf;
  for (const auto& hook : earlier->hooks()) {
    // One that kept the gradient of a result would now add it a second time.
    if (earlier->is_leaf() || !hook->observes_final) leaf->add_hook(hook);
  }
  return leaf;
}

}  // namespace

const Shape& Tensor::shape() const { return impl().array.shape; }
std::int64_t Tensor::shape(std::int64_t axis) const {
  return shape()[normalize_axis(axis, shape().size(), "shape")];
}
const Strides& Tensor::strides() const { return impl().array.strides; }
std::int64_t Tensor::ndim() const { return std::ssize(shape()); }
std::int64_t Tensor::size() const { return impl().array.size; }
std::int64_t Tensor::storage_offset() const { return impl().array.offset; }
DType Tensor::dtype() const { return impl().array.dtype; }
Device Tensor::device() const { return impl().array.device(); }
bool Tensor::is_contiguous() const { return impl().array.row_major; }
bool Tensor::is_writable() const { return !impl().array.storage->read_only(); }

bool Tensor::requires_grad() const { return ndloom::requires_grad(impl()); }
bool Tensor::is_leaf() const { return !requires_grad() || leaf_of(*this) != nullptr; }
Tensor Tensor::detach() const { return new_alias(*this); }

Tensor Tensor::set_requires_grad(bool required) const {
  if (required == requires_grad()) return *this;
  if (!is_leaf()) {
    fail(ErrorKind::Autograd,
         "requires_grad: the result of a recorded operation cannot become a constant; use detach");
  }
  if (required && !is_inexact(dtype())) {
    fail(ErrorKind::DType, "requires_grad: only floating-point tensors have gradients, not {}",
         dtype());
  }
  leave_base(*this);
  if (required) {
    impl().node = thawed_leaf(*this);
  } else {
    set_grad({});
    impl().frozen_leaf = std::exchange(impl().node, nullptr);
  }
  return *this;
}

Tensor in_place_of(const Tensor& x, const Tensor& data) {
  Tensor next = data.detach();
  const NodePtr node = node_of(x);
  if (node == nullptr || node->describes(next)) {
    next.impl().node = node;
    next.impl().frozen_leaf = x.impl().frozen_leaf;
  } else if (!node->is_leaf() && is_inexact(next.dtype()) && next.shape() == x.shape()) {
    // The backward pass converts the gradient to the earlier dtype and device.
    Node& converted =
        record("astype", next, {&x}, [](Node&, std::size_t, const Tensor& g) { return g; });
    converted.take_final_hooks(*node);
  } else {
    next.impl().frozen_leaf = node;  // It describes another tensor, so only its hooks are used.
    next.set_requires_grad();
  }
  return next;
}

Tensor Tensor::grad() const {
  const LeafNode* leaf = leaf_of(*this);
  return leaf == nullptr ? Tensor() : leaf->grad;
}

void Tensor::set_grad(const Tensor& gradient) const {
  if (!gradient.defined() && leaf_of(*this) == nullptr) return;
  LeafNode& leaf = required_leaf(*this, "grad");
  if (gradient.defined() && (gradient.shape() != shape() || gradient.dtype() != dtype() ||
                             gradient.device() != device())) {
    fail(ErrorKind::Autograd, "grad: a gradient ({} {} on {}) must match its tensor ({} {} on {})",
         gradient.dtype(), gradient.shape(), gradient.device(), dtype(), shape(), device());
  }
  leaf.grad = gradient;
}

void detail::expire(const Tensor& x) {
  Storage& storage = *array_of(x).storage;
  if ((storage.activity() & Storage::kWindowWrites) == 0 || x.impl().references != 1) return;
  storage.window.expiring.store(true, std::memory_order_relaxed);
}

void set_grad_update(const Tensor& leaf, GradUpdate update) {
  required_leaf(leaf, "set_grad_update").update = update;
}

}  // namespace ndloom
