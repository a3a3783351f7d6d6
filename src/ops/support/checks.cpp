#include "ops/support/checks.h"

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/indexing.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"

namespace ndloom::ops {

void require_fits(const Tensor& part, const Shape& shape, std::string_view role,
                  std::string_view operation) {
  if (broadcasts_to(part.shape(), shape)) return;
  fail(ErrorKind::Shape, "{}: the {} of shape {} cannot be broadcast to shape {}", operation, role,
       part.shape(), shape);
}

void require_all(const Tensor& valid, const Tensor& values, std::string_view rule,
                 std::string_view operation, ErrorKind kind) {
  if (valid.device().is_meta() || all(valid).item<bool>()) return;
  fail(kind, "{}: {}, but one is {}", operation, rule, index(values.detach(), {~valid})[0].item());
}

}  // namespace ndloom::ops
