#include "ops/support/dense.h"

#include "ndloom/manipulation.h"
#include "ops/support/submit.h"

namespace ndloom::ops {
namespace {

bool walks_by(const Array& array, const Strides& strides) {
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (array.shape[axis] > 1 && array.strides[axis] != strides[axis]) return false;
  }
  return true;
}

}  // namespace

Tensor without_gaps(const Tensor& x) {
  const Array& array = array_of(x);
  return array.row_major || walks_by(array, strides_like(array)) ? x : astype(x, array.dtype, true);
}

bool slices_are_rows(const Tensor& x, const Geometry& geometry) {
  const Array& array = array_of(x);
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    const bool is_inner = array.strides[axis] < geometry.length;
    if (array.shape[axis] > 1 && is_inner != contains(geometry.axes, axis)) return false;
  }
  return true;
}

Tensor new_like(const Tensor& like, std::string_view operation) {
  const Array& array = array_of(like);
  return new_tensor(array.shape, strides_like(array), array.dtype, array.device(), operation);
}

Tensor laid_out_like(const Tensor& g, const Tensor& like, std::string_view operation) {
  if (g.dtype() == like.dtype() && walks_by(array_of(g), array_of(like).strides)) return g;
  Tensor result = new_like(like, operation);
  submit_copy(array_of(g), array_of(result));
  return result;
}

}  // namespace ndloom::ops
