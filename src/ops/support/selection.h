#pragma once

#include <string_view>
#include <vector>

#include "ndloom/tensor.h"

// The gather and the scatter that all indexing by tensors comes down to.
namespace ndloom::ops {

/// Positions along some neighbouring axes of a tensor.
struct Selection {
  std::size_t first_axis = 0;
  /// One int64 tensor for each axis, in range and not negative. They broadcast together.
  std::vector<Tensor> indices;
  /// No position is chosen twice.
  bool distinct = false;

  /// `shape` with the selected axes replaced by the indices' shape.
  Shape result_shape(const Shape& shape) const;
};

/// `indices` as a selection wants them, for an axis of `x`. Throws if one is out of range.
Tensor checked_indices(const Tensor& indices, const Tensor& x, std::size_t axis,
                       std::string_view operation);
/// Selects along one axis by `indices`, and along each of the others by its own position.
Selection lines_along(const Tensor& x, std::size_t axis, const Tensor& indices);

Tensor gather_selected(const Tensor& x, const Selection& selection);
/// Writes, or adds, `values` broadcast to the selection's shape.
void scatter_selected(const Tensor& x, const Selection& selection, const Operand& values, bool adds,
                      std::string_view operation);

}  // namespace ndloom::ops
