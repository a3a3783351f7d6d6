#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "core/geometry.h"
#include "ndloom/tensor.h"

// What operations along axes share.
namespace ndloom::ops {

/// The shapes on both sides of a reduction. It holds no tensor, so gradients can keep it.
struct Geometry {
  Geometry(const Tensor& x, const Axes& chosen, std::string_view name)
      : operation(name), axes(normalize_axes(chosen, x.shape().size(), name)), kept(x.shape()) {
    for (std::size_t axis = 0; axis < kept.size(); ++axis) {
      if (contains(axes, axis)) length *= std::exchange(kept[axis], 1);
    }
  }

  Shape result_shape(bool keepdims) const {
    Shape shape;
    for (std::size_t axis = 0; axis < kept.size(); ++axis) {
      if (keepdims || !contains(axes, axis)) shape.push_back(kept[axis]);
    }
    return shape;
  }

  Axes listed() const {
    Dims list;
    for (std::int64_t axis = 0; axis < std::ssize(kept); ++axis) {
      if (contains(axes, axis)) list.push_back(axis);
    }
    return list;
  }

  /// The input with the reduced axes merged into one, which comes last.
  Tensor to_rows(const Tensor& x) const;
  /// Undoes that, for an input of this shape.
  Tensor from_rows(const Tensor& rows, const Shape& shape) const;
  /// Throws if a result would have no elements to choose from.
  void require_elements(const Tensor& x) const;

  std::string_view operation;
  AxisSet axes;
  /// The input's shape with length one on the reduced axes.
  Shape kept;
  /// Elements in each result.
  std::int64_t length = 1;
};

/// The dtype of a sum or product of `dtype`'s values.
DType total_dtype(DType dtype, std::optional<DType> chosen, std::string_view operation);

/// For each element, the product of the others along the last axis. It never divides.
Tensor product_of_others(const Tensor& x);

/// A view of a slice along one axis, which must be in range.
Tensor along(const Tensor& x, std::size_t axis, const Index& entry);

}  // namespace ndloom::ops
