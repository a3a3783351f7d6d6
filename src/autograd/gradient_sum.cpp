#include "autograd/gradient_sum.h"

#include "ndloom/creation.h"
#include "ndloom/elementwise.h"
#include "ndloom/manipulation.h"
#include "ndloom/reduction.h"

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

}  // namespace

void GradientSum::add(const Node& node, GradientSum term) {
  if (!node.describes(term.value_)) term = GradientSum(fit_to(node, std::move(term.value_)));
  if (!value_.defined()) {
    *this = std::move(term);
  } else if (is_private_) {
    ndloom::add(value_, term.value_, value_);
  } else {
    value_ = ndloom::add(value_, term.value_);
  }
}

const Tensor& GradientSum::writable(const Node& node, const ops::Placement* placement) {
  if (placement != nullptr && !(is_private_ && placement->matches_base(value_))) {
    Tensor laid_out = placement->new_base(node.dtype(), node.device());
    if (value_.defined()) laid_out.assign(value_);
    value_ = std::move(laid_out);
  } else if (!is_private_) {
    value_ = value_.defined() ? copy(value_) : zeros(node.shape(), node.dtype(), node.device());
  }
  is_private_ = true;
  return value_;
}

const Tensor& GradientSum::for_user() {
  is_private_ = false;
  if (!value_.defined()) return value_;
  const TensorImpl& impl = value_.impl();
  const Storage& storage = *impl.array.storage;
  // A view of all of a tensor that nothing else holds can take that tensor's place.
  if (impl.references.load() == 1 && impl.base.defined() &&
      impl.base.impl().references.load() == 1 && !impl.base.requires_grad() &&
      storage.is_covered_by(impl.array.size, impl.array.dtype)) {
    leave_base(value_);
  }
  const bool sole = impl.references.load() == 1 && storage.handles() == 1 && !storage.is_shared() &&
                    !impl.base.defined() && !may_overlap_itself(impl.array);
  if (!sole) value_ = copy(value_);
  return value_;
}

}  // namespace ndloom
