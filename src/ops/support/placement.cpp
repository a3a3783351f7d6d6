#include "ops/support/placement.h"

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "tensor/node.h"

namespace ndloom::ops {

Placement::Placement(const Array& view, const Array& base)
    : shape_(view.shape),
      strides_(view.strides),
      offset_(view.offset - base.offset),
      base_shape_(base.shape),
      base_strides_(base.strides),
      base_overlaps_itself_(may_overlap_itself(base)) {}

Tensor Placement::new_base(DType dtype, Device device) const {
  if (base_overlaps_itself_) {
    fail(ErrorKind::Autograd,
         "backward: a view of a broadcast tensor was made before that required a gradient");
  }
  if (product(base_shape_) == 0 || base_strides_ == row_major_strides(base_shape_)) {
    return zeros(base_shape_, dtype, device);
  }
  const Reach reach = reach_of(base_shape_, base_strides_);
  const Tensor buffer = zeros({reach.highest - reach.lowest + 1}, dtype, device);
  return view_of(buffer, -reach.lowest, base_shape_, base_strides_).detach();
}

Tensor Placement::part_of(const Tensor& base) const {
  Shape shape = shape_;
  for (const std::int64_t axis : repeating_axes()) shape[axis] = 1;
  Tensor part = view_of(base, array_of(base).offset + offset_, shape, strides_);
  if (is_tracked(base)) part.impl().node = make_view_node(part);
  return part;
}

Dims Placement::repeating_axes() const {
  Dims axes;
  for (std::int64_t axis = 0; axis < std::ssize(shape_); ++axis) {
    if (strides_[axis] == 0 && shape_[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

}  // namespace ndloom::ops
