// Between row-major positions and coordinates.

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/support/checks.h"

namespace ndloom {
namespace {

Tensor as_int64(const Tensor& indices, std::string_view operation) {
  if (!is_integer(indices.dtype()))
    fail(ErrorKind::DType, "{}: indices must be integers, not {}", operation, indices.dtype());
  return indices.astype(DType::Int64);
}

void require_below(const Tensor& indices, std::int64_t limit, std::string_view operation) {
  ops::require_all((indices >= 0) & (indices < limit), indices,
                   text("indices must be at least 0 and below {}", limit), operation,
                   ErrorKind::Index);
}

}  // namespace

std::vector<Tensor> unravel_index(const Tensor& positions, const Shape& shape, bool checked) {
  constexpr std::string_view kName = "unravel_index";
  Tensor rest = as_int64(positions, kName);
  if (checked) require_below(positions, checked_size(shape, kName), kName);
  std::vector<Tensor> coordinates(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] < 0 || (shape[axis] == 0 && rest.size() > 0))
      fail(ErrorKind::Value, "{}: shape {} has no positions", kName, shape);
    const Tensor slower = floor_divide(rest, std::max<std::int64_t>(shape[axis], 1));
    coordinates[axis] = rest - slower * shape[axis];
    rest = slower;
  }
  return coordinates;
}

Tensor ravel_multi_index(const std::vector<Tensor>& coordinates, const Shape& shape, bool checked) {
  constexpr std::string_view kName = "ravel_multi_index";
  if (shape.empty() || coordinates.size() != shape.size()) {
    fail(ErrorKind::Shape, "{}: {} tensors of coordinates do not match shape {}", kName,
         coordinates.size(), shape);
  }
  if (checked) checked_size(shape, kName);
  Tensor positions;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Tensor along_axis = as_int64(coordinates[axis], kName);
    if (checked) require_below(coordinates[axis], shape[axis], kName);
    positions = axis == 0 ? copy(along_axis) : positions * shape[axis] + along_axis;
  }
  return positions;
}

}  // namespace ndloom
