// Products, powers and norms of vectors and matrices, built from other operations.

#include <cmath>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/ndloom.h"

namespace ndloom {
namespace {

/// Both operands with `axis`, counted in their broadcast shape, moved to the end.
Tensors aligned_vectors(const Tensor& a, const Tensor& b, std::int64_t axis,
                        std::string_view operation) {
  const std::int64_t rank = std::max(a.ndim(), b.ndim());
  const std::int64_t back = static_cast<std::int64_t>(normalize_axis(axis, rank, operation)) - rank;
  if (-back > std::min(a.ndim(), b.ndim()) || a.shape(back) != b.shape(back)) {
    fail(ErrorKind::Shape, "{}: shapes {} and {} must be equal along axis {}", operation, a.shape(),
         b.shape(), axis);
  }
  const Shape shape = broadcast(a.shape(), b.shape(), operation);
  return {moveaxis(broadcast_to(a, shape), {back}, {-1}),
          moveaxis(broadcast_to(b, shape), {back}, {-1})};
}

}  // namespace

Tensor vecdot(const Tensor& a, const Tensor& b, std::int64_t axis) {
  const DType dtype = promote(a.dtype(), b.dtype(), "vecdot");
  const DType computed = compute_dtype(dtype);
  const Tensors vectors = aligned_vectors(is_complex(a.dtype()) ? conj(a) : a, b, axis, "vecdot");
  return sum(vectors[0].astype(computed) * vectors[1], -1, false, computed).astype(dtype);
}

namespace linalg {

Tensor outer(const Tensor& a, const Tensor& b) {
  if (a.ndim() != 1 || b.ndim() != 1)
    fail(ErrorKind::Shape, "outer: shapes {} and {} must be vectors", a.shape(), b.shape());
  return expand_dims(a, 1) * b;
}

Tensor cross(const Tensor& a, const Tensor& b, std::int64_t axis) {
  const Tensors vectors = aligned_vectors(a, b, axis, "cross");
  if (vectors[0].shape(-1) != 3)
    fail(ErrorKind::Shape, "cross: axis {} of shape {} must have length 3", axis, a.shape());
  const auto term = [&](int i, int j) { return vectors[0](ellipsis, i) * vectors[1](ellipsis, j); };
  return stack({term(1, 2) - term(2, 1), term(2, 0) - term(0, 2), term(0, 1) - term(1, 0)}, axis);
}

Tensor trace(const Tensor& x, std::int64_t offset, std::optional<DType> dtype) {
  if (x.ndim() < 2) fail(ErrorKind::Shape, "trace: shape {} is no matrix", x.shape());
  return sum(diagonal(x, offset), -1, false, dtype);
}

Tensor matrix_power(const Tensor& x, std::int64_t n) {
  if (x.ndim() < 2 || x.shape(-1) != x.shape(-2))
    fail(ErrorKind::LinAlg, "matrix_power: shape {} is no square matrix", x.shape());
  if (n == 0)
    return copy(broadcast_to(eye(x.shape(-1), x.shape(-1), 0, x.dtype(), x.device()), x.shape()));
  Tensor factor = n < 0 ? inv(x) : copy(x);
  Tensor result;
  for (; n != 0; n /= 2) {
    if (n % 2 != 0) result = result.defined() ? matmul(result, factor) : factor;
    if (n / 2 != 0) factor = matmul(factor, factor);
  }
  return result;
}

Tensor matrix_norm(const Tensor& x, bool keepdims, const std::variant<double, std::string>& ord) {
  if (x.ndim() < 2) fail(ErrorKind::Shape, "matrix_norm: shape {} is no matrix", x.shape());
  const std::string* name = std::get_if<std::string>(&ord);
  const double order = name == nullptr ? std::get<double>(ord) : 0;
  const double size = std::abs(order);
  if (name != nullptr ? *name != "fro" && *name != "nuc"
                      : size != 1 && size != 2 && !std::isinf(size)) {
    fail(ErrorKind::Value,
         "matrix_norm: the order {} is not 'fro', 'nuc', or plus or minus 1, 2 or inf",
         name != nullptr ? *name : text("{}", order));
  }
  if (name != nullptr && *name == "fro") return norm(x, {-2, -1}, keepdims);
  const Tensor parts =
      name != nullptr || size == 2 ? svdvals(x) : norm(x, size == 1 ? -2 : -1, false, 1);
  const Tensor result = norm(parts, -1, false, name != nullptr ? 1 : order * HUGE_VAL);
  return keepdims ? result(ellipsis, newaxis, newaxis) : result;
}

}  // namespace linalg
}  // namespace ndloom
