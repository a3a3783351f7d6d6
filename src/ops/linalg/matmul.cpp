#include "ops/linalg/matmul.h"

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "kernel/primitives/matmul.h"
#include "ndloom/elementwise.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/reduction.h"
#include "ops/linalg/matrices.h"
#include "ops/support/primitive.h"
#include "ops/support/submit.h"
#include "ops/support/write.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using ops::adjoint;

Shape batch_of(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

Tensor product_gradient(Node& node, std::size_t input, Tensor g, bool is_turned) {
  if (input == 0) return matmul(g, adjoint(node.saved(1)));
  Tensor a = node.saved(0);
  if (a.ndim() > 2 && node.inputs()[1]->shape().size() == 2 && a.size() > 0 && g.size() > 0) {
    // One matrix served a whole batch: a single product adds up its gradients.
    a = reshape(a, {-1, a.shape(-1)});
    g = reshape(g, {-1, g.shape(-1)});
  }
  // In the operand's own layout, which is the one that an optimizer reads.
  if (is_turned) return matrix_transpose(matmul(matrix_transpose(g), matrix_transpose(adjoint(a))));
  return matmul(adjoint(a), g);
}

/// Both have at least two axes, and are in `computed` or, if that is float32, in a half type.
Tensor matrix_product(const Tensor& a, const Tensor& b, DType computed) {
  const Shape batch = a.ndim() == 2 && b.ndim() == 2
                          ? Shape()
                          : broadcast(batch_of(a.shape()), batch_of(b.shape()), "matmul");
  Shape shape = batch;
  shape.push_back(a.shape()[a.shape().size() - 2]);
  shape.push_back(b.shape().back());
  Tensor result = new_tensor(shape, computed, a.device(), "matmul");
  if (a.shape().back() == 0) {
    ops::submit_fill({.dtype = computed}, array_of(result));
  } else {
    ops::submit(kernel::Matmul(), {&a, &b}, {&result});
  }
  if (is_tracked(a) || is_tracked(b)) {
    const bool is_turned = b.ndim() == 2 && b.strides()[0] == 1 && b.strides()[1] > 1;
    // A product of one half type is rounded to that, so its gradient loses nothing there, and a GPU
    // can use its tensor cores again.
    const DType passed = !a.device().is_cpu() && a.dtype() == b.dtype() ? a.dtype() : computed;
    Node& node =
        record("matmul", result, {&a, &b}, [=](Node& own, std::size_t input, const Tensor& g) {
          return product_gradient(own, input, g.astype(passed), is_turned);
        });
    node.save(b.requires_grad() ? a : Tensor());
    node.save(a.requires_grad() ? b : Tensor());
  }
  return result;
}

Tensor product_of_any_rank(const Tensor& a, const Tensor& b, DType computed) {
  if (a.ndim() == 1 && b.ndim() == 1) {
    return sum(multiply(a.astype(computed), b.astype(computed)), {}, false, computed);
  }
  if (a.ndim() == 1) return squeeze(matrix_product(expand_dims(a, 0), b, computed), -2);
  if (b.ndim() == 1) return squeeze(matrix_product(a, expand_dims(b, 1), computed), -1);
  return matrix_product(a, b, computed);
}

}  // namespace

Tensor ops::unrounded_product(const Tensor& a, const Tensor& b, DType computed) {
  const auto is_readable = [&](const Tensor& x) { return compute_dtype(x.dtype()) == computed; };
  if (is_readable(a) && is_readable(b)) return product_of_any_rank(a, b, computed);
  return product_of_any_rank(is_readable(a) ? a : a.astype(computed),
                             is_readable(b) ? b : b.astype(computed), computed);
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.ndim() == 0 || b.ndim() == 0 || a.shape().back() != b.shape(b.ndim() == 1 ? 0 : -2)) {
    fail(ErrorKind::Shape, "matmul: shapes {} and {} do not share an inner length", a.shape(),
         b.shape());
  }
  ops::check_same_device(a.device(), b.device(), "matmul");
  const DType dtype = promote(a.dtype(), b.dtype(), "matmul");
  if (dtype == DType::Bool) fail(ErrorKind::DType, "matmul: not defined for bool");
  const DType computed = compute_dtype(dtype);
  if (is_half(dtype) && !a.device().is_cpu() && a.dtype() == b.dtype() && a.ndim() + b.ndim() > 2) {
    return product_of_any_rank(a, b, dtype);
  }
  if (dtype == computed) return ops::unrounded_product(a, b, computed);
  return ops::unrounded_product(a, b, computed).astype(dtype);
}

Tensor matmul(const Tensor& a, const Tensor& b, const Tensor& out) {
  // The gradient may need the values that the write replaces.
  const auto preserved = [&](const Tensor& x) {
    const bool recorded = is_tracked(a) || is_tracked(b);
    return recorded && array_of(x).storage == array_of(out).storage ? copy(x) : x;
  };
  const Tensor result = matmul(preserved(a), preserved(b));
  if (result.shape() != out.shape()) {
    fail(ErrorKind::Shape, "matmul: a result of shape {} cannot be written to shape {}",
         result.shape(), out.shape());
  }
  ops::check_result_fits(out, result.shape(), result.dtype(), "matmul");
  ops::assign(out, result, "matmul");
  return out;
}

}  // namespace ndloom
