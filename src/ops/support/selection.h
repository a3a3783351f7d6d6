#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "kernel/primitives/scatter_fold.h"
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

/// The least and the greatest of some integers, of which there must be one.
std::pair<Scalar, Scalar> index_range(const Tensor& indices);
/// `indices` as a selection wants them, for an axis of `x`. Throws if one is out of range.
Tensor checked_indices(const Tensor& indices, const Tensor& x, std::size_t axis,
                       std::string_view operation);
/// Selects along one axis by `indices`, and along each of the others by its own position.
Selection lines_along(const Tensor& x, std::size_t axis, const Tensor& indices);

Tensor gather_selected(const Tensor& x, const Selection& selection);
/// Writes, or adds, `values` broadcast to the selection's shape.
void scatter_selected(const Tensor& x, const Selection& selection, const Operand& values, bool adds,
                      std::string_view operation);
/// Folds `values` into their places in one pass, with no gradient. Returns false, having done
/// nothing, if one is wanted or the device has no kernel for the dtype.
bool fold_selected(const Tensor& x, const Selection& selection, const Operand& values,
                   kernel::Fold fold, bool include_self, std::string_view operation);

}  // namespace ndloom::ops
