#pragma once

#include "tensor/impl.h"

namespace ndloom::ops {

/// Makes the node of a view from its base's, after a write has changed that.
std::shared_ptr<Node> make_view_node(const Tensor& view);

/// Other elements of `x`'s storage. The caller records the gradient.
inline Tensor view_of(const Tensor& x, std::int64_t offset, const Shape& shape,
                      const Strides& strides) {
  return new_view(x, offset, shape, strides, make_view_node);
}

/// Where a view lies within its base, kept so that gradients can be laid out the same way.
class Placement {
 public:
  Placement(const Array& view, const Array& base);

  /// Zeros with the base's layout.
  Tensor new_base(DType dtype, Device device) const;
  /// Whether a tensor of the base's shape has its layout too.
  bool matches_base(const Tensor& x) const { return x.strides() == base_strides_; }
  /// The view's part of a tensor from `new_base`. Axes that repeat have length one.
  Tensor part_of(const Tensor& base) const;
  Dims repeating_axes() const;

 private:
  Shape shape_;
  Strides strides_;
  std::int64_t offset_;
  Shape base_shape_;
  Strides base_strides_;
  bool base_overlaps_itself_;
};

}  // namespace ndloom::ops
