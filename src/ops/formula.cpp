#include "ops/formula.h"

#include <algorithm>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/submit.h"

namespace ndloom::ops {

Formula::Formula(std::string_view operation, std::initializer_list<Operand> operands,
                 bool takes_complex)
    : operation_(operation) {
  DTypeKind numbers = DTypeKind::Bool;
  std::optional<Shape> shape;
  for (const Operand& operand : operands) {
    if (!operand.is_tensor()) {
      numbers = std::max(numbers, operand.scalar().kind());
      continue;
    }
    const Tensor& x = operand.tensor();
    if (shape) check_same_device(device_, x.device(), operation);
    common_ = promote(common_, x.dtype(), operation);
    shape = shape ? broadcast(*shape, x.shape(), operation) : x.shape();
    device_ = x.device();
  }
  common_ = promote_with_number(common_, numbers);
  if (is_inexact(common_)) dtype_ = common_;
  if (is_complex(dtype_) && !takes_complex) {
    fail(ErrorKind::DType, "{}: not defined for {}", operation, dtype_);
  }
}

Tensor Formula::widened(const Operand& operand) const {
  return converted(operand, compute_dtype(dtype_));
}

Tensor Formula::converted(const Operand& operand, DType dtype) const {
  if (!operand.is_tensor()) return full({}, operand.scalar(), dtype, device_);
  const Tensor& x = operand.tensor();
  check_same_device(device_, x.device(), operation_);
  if (is_complex(x.dtype()) && !is_complex(dtype)) {
    fail(ErrorKind::DType, "{}: not defined for {}", operation_, x.dtype());
  }
  return x.astype(dtype);
}

void require_fits(const Tensor& part, const Shape& shape, std::string_view role,
                  std::string_view operation) {
  if (broadcasts_to(part.shape(), shape)) return;
  fail(ErrorKind::Shape, "{}: the {} of shape {} cannot be broadcast to shape {}", operation, role,
       part.shape(), shape);
}

void require_all(const Tensor& valid, const Tensor& values, std::string_view rule,
                 std::string_view operation, ErrorKind kind) {
  if (all(valid).item<bool>()) return;
  fail(kind, "{}: {}, but one is {}", operation, rule, index(values.detach(), {~valid})[0].item());
}

}  // namespace ndloom::ops
