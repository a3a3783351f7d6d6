// Distances between the rows of matrices.

#include <algorithm>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/autograd.h"
#include "ndloom/indexing.h"
#include "ndloom/linalg.h"
#include "ndloom/operators.h"
#include "ndloom/special.h"
#include "ops/linalg/matrices.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

/// How many steps to take at once, so that their differences need little memory.
std::int64_t steps_at_once(std::int64_t differences_in_one) {
  constexpr std::int64_t kMostDifferences = std::int64_t{1} << 24;
  return std::max<std::int64_t>(kMostDifferences / std::max<std::int64_t>(differences_in_one, 1),
                                1);
}

/// In float64 and about the mean of `b`, because the terms nearly cancel.
Tensor by_one_product(const Tensor& a, const Tensor& b) {
  const Tensor center = mean(ops::widest(nan_to_num(b.detach(), 0, 0, 0)), -2, true);
  const Tensor left = a - center;
  const Tensor right = b - center;
  const Tensor lengths =
      expand_dims(vecdot(left, left), -1) + expand_dims(vecdot(right, right), -2);
  const Tensor squares = lengths - 2 * matmul(left, matrix_transpose(right));
  const Tensor is_noise = squares <= nan_to_num(lengths, 0, 0) * 0x1p-50;
  return where(is_noise, 0, sqrt(where(is_noise, 1, squares)));
}

}  // namespace

Tensor cdist(const Tensor& a, const Tensor& b, double ord, bool by_product) {
  if (a.ndim() < 2 || b.ndim() < 2 || a.shape(-1) != b.shape(-1)) {
    fail(ErrorKind::Shape, "cdist: shapes {} and {} must hold rows of one length", a.shape(),
         b.shape());
  }
  ops::check_same_device(a.device(), b.device(), "cdist");
  const Shape batch = broadcast(ops::batch_shape(a), ops::batch_shape(b), "cdist");
  const DType dtype = ops::float_dtype(promote(a.dtype(), b.dtype(), "cdist"));
  if (by_product) {
    if (ord != 2 || is_complex(dtype))
      fail(ErrorKind::Value, "cdist: no product gives the {}-norm of {} rows", ord, dtype);
    return by_one_product(a, b).astype(dtype);
  }
  const Tensor others = expand_dims(b.astype(compute_dtype(dtype)), -3);
  const std::int64_t rows = steps_at_once(product(batch) * b.shape(-2) * b.shape(-1));
  Tensors parts;
  for (const Tensor& some : split(a.astype(others.dtype()), {rows}, -2))
    parts.push_back(norm(expand_dims(some, -2) - others, -1, false, ord));
  return (parts.size() == 1 ? parts[0] : concat(parts, -2)).astype(real_dtype(dtype));
}

Tensor pdist(const Tensor& x, double ord) {
  if (x.ndim() < 2) fail(ErrorKind::Shape, "pdist: shape {} is no matrix", x.shape());
  const DType dtype = ops::float_dtype(x.dtype());
  const Tensor rows = x.astype(compute_dtype(dtype));
  const std::int64_t count = steps_at_once(product(ops::batch_shape(x)) * x.shape(-1));
  Tensors parts;
  for (const Tensor& pairs :
       split(triu_indices(x.shape(-2), x.shape(-2), 1, x.device()), {count}, 1))
    parts.push_back(norm(take(rows, pairs[0], -2) - take(rows, pairs[1], -2), -1, false, ord));
  return (parts.size() == 1 ? parts[0] : concat(parts, -1)).astype(real_dtype(dtype));
}

}  // namespace ndloom
