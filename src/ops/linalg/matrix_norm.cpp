// The norms of matrices.

#include <cmath>

#include "core/fail.h"
#include "ndloom/linalg.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"

namespace ndloom::linalg {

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
  // Unlike `abs`, this keeps the values out of the second derivative, so they may repeat.
  const Tensor result = name != nullptr ? sum(where(parts == 0, 0, parts), -1)
                                        : norm(parts, -1, false, order * HUGE_VAL);
  return keepdims ? result(ellipsis, newaxis, newaxis) : result;
}

}  // namespace ndloom::linalg
