#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "engine/devices.h"
#include "engine/engine.h"
#include "ndloom/elementwise.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/reduction.h"
#include "ops/linalg/matrices.h"
#include "ops/support/submit.h"
#include "ops/support/write.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using ops::adjoint;

/// Multiply-adds that take about as long as one elementwise operation on one element.
constexpr double kProductsPerWork = 64;

Shape batch_of(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

kernel::Matrices matrices_of(const Array& array, const Shape& batch) {
  const std::size_t rank = array.shape.size();
  return {array.storage, array.offset,
          batch.empty() ? Strides()
                        : broadcast_strides(batch_of(array.shape), batch_of(array.strides), batch),
          array.strides[rank - 2], array.strides[rank - 1]};
}

/// Many matrices times one are a single tall product, if their rows are evenly spaced.
void fold_batch_into_rows(kernel::MatmulCall& call) {
  if (call.batch.empty()) return;
  if (std::ranges::any_of(call.b.batch_strides, [](auto stride) { return stride != 0; })) return;
  Shape rows = call.batch;
  Strides strides = call.a.batch_strides;
  rows.push_back(call.m);
  strides.push_back(call.a.row_stride);
  kernel::merge_axes(rows, {&strides});
  if (rows.size() != 1) return;
  call.m = rows[0];
  call.a.row_stride = strides[0];
  call.batch = call.a.batch_strides = call.b.batch_strides = {};
}

void submit_product(const Array& a, const Array& b, const Shape& batch, const Array& out) {
  kernel::MatmulCall call{out.dtype,
                          batch,
                          out.shape[out.shape.size() - 2],
                          out.shape.back(),
                          a.shape.back(),
                          matrices_of(a, batch),
                          matrices_of(b, batch),
                          out.storage};
  fold_batch_into_rows(call);
  const Device device = out.device();
  const double rate = kind_of(out.dtype) == DTypeKind::Float ? kProductsPerWork : 2;
  const double work = static_cast<double>(out.size) * static_cast<double>(call.k) / rate +
                      static_cast<double>(a.size + b.size) / 4;
  engine::submit_opaque(
      {a.storage, b.storage}, *out.storage,
      device.is_cpu() ? static_cast<std::int64_t>(std::min(work, 1e18)) : 0,
      [call = std::move(call), device] { engine::backend_for(device).matmul(call); });
}

Tensor product_gradient(Node& node, std::size_t input, const Tensor& g) {
  if (input == 0) return matmul(g, adjoint(node.saved(1)));
  const Tensor a = node.saved(0);
  if (a.ndim() == 2 || node.inputs()[1]->shape().size() > 2 || a.size() == 0 || g.size() == 0) {
    return matmul(adjoint(a), g);
  }
  // One matrix served a whole batch: a single product adds up its gradients.
  return matmul(adjoint(reshape(a, {-1, a.shape(-1)})), reshape(g, {-1, g.shape(-1)}));
}

/// Both have one dtype that kernels compute in, and at least two axes.
Tensor matrix_product(const Tensor& a, const Tensor& b) {
  const Shape batch = a.ndim() == 2 && b.ndim() == 2
                          ? Shape()
                          : broadcast(batch_of(a.shape()), batch_of(b.shape()), "matmul");
  Shape shape = batch;
  shape.push_back(a.shape()[a.shape().size() - 2]);
  shape.push_back(b.shape().back());
  Tensor result = new_tensor(shape, a.dtype(), a.device(), "matmul");
  if (a.shape().back() == 0) {
    ops::submit_fill({.dtype = a.dtype()}, array_of(result));
  } else if (result.size() > 0) {
    submit_product(array_of(a), array_of(b), batch, array_of(result));
  }
  if (is_tracked(a) || is_tracked(b)) {
    Node& node = record("matmul", result, {&a, &b}, product_gradient);
    node.save(b.requires_grad() ? a : Tensor());
    node.save(a.requires_grad() ? b : Tensor());
  }
  return result;
}

Tensor product_of_any_rank(const Tensor& a, const Tensor& b) {
  if (a.ndim() == 1 && b.ndim() == 1) return sum(multiply(a, b), {}, false, a.dtype());
  if (a.ndim() == 1) return squeeze(matrix_product(expand_dims(a, 0), b), -2);
  if (b.ndim() == 1) return squeeze(matrix_product(a, expand_dims(b, 1)), -1);
  return matrix_product(a, b);
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.ndim() == 0 || b.ndim() == 0 || a.shape().back() != b.shape(b.ndim() == 1 ? 0 : -2)) {
    fail(ErrorKind::Shape, "matmul: shapes {} and {} do not share an inner length", a.shape(),
         b.shape());
  }
  ops::check_same_device(a.device(), b.device(), "matmul");
  const DType dtype = promote(a.dtype(), b.dtype(), "matmul");
  if (dtype == DType::Bool) fail(ErrorKind::DType, "matmul: not defined for bool");
  const DType computed = compute_dtype(dtype);
  if (a.dtype() == computed && b.dtype() == computed) return product_of_any_rank(a, b);
  return astype(product_of_any_rank(a.astype(computed), b.astype(computed)), dtype, false);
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
