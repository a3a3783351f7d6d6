#include "ops/support/axes.h"

#include <vector>

#include "core/fail.h"
#include "ndloom/elementwise.h"
#include "ndloom/manipulation.h"
#include "ndloom/statistics.h"

namespace ndloom::ops {
namespace {

Dims kept_then_reduced(AxisSet axes, std::size_t rank) {
  Dims order;
  for (const bool reduced : {false, true}) {
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (contains(axes, axis) == reduced) order.push_back(static_cast<std::int64_t>(axis));
    }
  }
  return order;
}

}  // namespace

Tensor Geometry::to_rows(const Tensor& x) const {
  Shape shape = result_shape(false);
  shape.push_back(length);
  return reshape(permute_dims(x, kept_then_reduced(axes, kept.size())), shape);
}

Tensor Geometry::from_rows(const Tensor& rows, const Shape& shape) const {
  const Dims order = kept_then_reduced(axes, kept.size());
  Dims inverse = order;
  for (std::int64_t i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return permute_dims(reshape(rows, permuted(shape, order)), inverse);
}

void Geometry::require_elements(const Tensor& x) const {
  if (length > 0) return;
  fail(ErrorKind::Value, "{}: there are no elements along axes {} of shape {}", operation,
       listed().listed(), x.shape());
}

DType total_dtype(DType dtype, std::optional<DType> chosen, std::string_view operation) {
  if (!chosen) return is_inexact(dtype) ? dtype : is_unsigned(dtype) ? DType::UInt64 : DType::Int64;
  if (is_complex(dtype) && !is_complex(*chosen)) {
    fail(ErrorKind::DType, "{}: {} values cannot be totalled as {}", operation, dtype, *chosen);
  }
  return *chosen;
}

Tensor product_of_others(const Tensor& x) {
  const DType wide = is_complex(x.dtype()) ? DType::Complex128 : DType::Float64;
  const auto before = [&](const Tensor& values) {
    return cumulative_prod(values, -1, wide, true)(ellipsis, Slice{.stop = -1});
  };
  return astype(multiply(before(x), flip(before(flip(x, -1)), -1)), x.dtype(), false);
}

Tensor along(const Tensor& x, std::size_t axis, const Index& entry) {
  std::vector<Index> indices(axis, Slice{});
  indices.push_back(entry);
  return x.index(indices);
}

}  // namespace ndloom::ops
