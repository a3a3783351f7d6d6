// Dense layers.

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/layers.h"
#include "ndloom/linalg.h"
#include "ndloom/operators.h"
#include "ops/linalg/matmul.h"
#include "ops/support/submit.h"

namespace ndloom {
namespace {

/// The dtype in which a layer's inputs and parameters meet. Integers stay integers.
DType layer_dtype(const Tensor& weight, std::initializer_list<const Tensor*> others,
                  std::string_view operation) {
  DType dtype = weight.dtype();
  for (const Tensor* other : others) {
    if (other == nullptr) continue;
    ops::check_same_device(weight.device(), other->device(), operation);
    dtype = promote(dtype, other->dtype(), operation);
  }
  if (dtype == DType::Bool) fail(ErrorKind::DType, "{}: not defined for bool", operation);
  return dtype;
}

Tensor with_bias(const Tensor& product, const std::optional<Tensor>& bias,
                 std::string_view operation) {
  if (!bias) return product;
  broadcast(product.shape(), bias->shape(), operation);
  return product + bias->astype(product.dtype());
}

}  // namespace

Tensor linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias) {
  if (x.ndim() == 0 || weight.ndim() == 0 || weight.ndim() > 2 || x.shape(-1) != weight.shape(-1)) {
    fail(ErrorKind::Shape, "linear: a weight of shape {} does not suit an input of shape {}",
         weight.shape(), x.shape());
  }
  const DType dtype = layer_dtype(weight, {&x, bias ? &*bias : nullptr}, "linear");
  const Tensor product = ops::unrounded_product(x, weight.T(), compute_dtype(dtype));
  return with_bias(product, bias, "linear").astype(dtype);
}

Tensor bilinear(const Tensor& a, const Tensor& b, const Tensor& weight,
                const std::optional<Tensor>& bias) {
  if (a.ndim() == 0 || b.ndim() == 0 || weight.ndim() != 3 || a.shape(-1) != weight.shape(1) ||
      b.shape(-1) != weight.shape(2)) {
    fail(ErrorKind::Shape,
         "bilinear: a weight of shape {} does not suit inputs of shapes {} and {}", weight.shape(),
         a.shape(), b.shape());
  }
  broadcast({a.shape().begin(), a.shape().end() - 1}, {b.shape().begin(), b.shape().end() - 1},
            "bilinear");
  const DType dtype = layer_dtype(weight, {&a, &b, bias ? &*bias : nullptr}, "bilinear");
  const DType wide = compute_dtype(dtype);
  const Tensor product =
      einsum("...i,oij,...j->...o", {a.astype(wide), weight.astype(wide), b.astype(wide)});
  return with_bias(product, bias, "bilinear").astype(dtype);
}

}  // namespace ndloom
