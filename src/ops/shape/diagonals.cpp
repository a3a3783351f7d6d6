// Diagonal and triangular matrices.

#include <algorithm>
#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"

namespace ndloom {
namespace {

Tensor triangle(const Tensor& x, std::int64_t k, bool lower, std::string_view operation) {
  if (x.ndim() < 2) fail(ErrorKind::Shape, "{}: shape {} is no matrix", operation, x.shape());
  const auto positions = [&](std::int64_t count) {
    return arange(0, count, 1, DType::Int64, x.device());
  };
  const Tensor above = positions(x.shape(-1)) - positions(x.shape(-2))(Slice{}, newaxis);
  return where(lower ? above <= k : above >= k, x, false);
}

}  // namespace

Tensor diag(const Tensor& x, std::int64_t k) {
  if (x.ndim() == 2) return copy(diagonal(x, k));
  if (x.ndim() != 1)
    fail(ErrorKind::Shape, "diag: shape {} is neither a vector nor a matrix", x.shape());
  constexpr std::int64_t kBeyondMemory = std::int64_t{1} << 40;
  const std::int64_t side = x.size() + std::abs(std::clamp(k, -kBeyondMemory, kBeyondMemory));
  Tensor result = zeros({side, side}, x.dtype(), x.device());
  diagonal(result, k).assign(x);
  return result;
}

Tensor tril(const Tensor& x, std::int64_t k) { return triangle(x, k, true, "tril"); }

Tensor triu(const Tensor& x, std::int64_t k) { return triangle(x, k, false, "triu"); }

}  // namespace ndloom
