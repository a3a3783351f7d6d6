#include "ops/support/widening.h"

#include <algorithm>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ops/support/submit.h"

namespace ndloom::ops {

Widening::Widening(std::string_view operation, std::initializer_list<Operand> operands,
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

Tensor Widening::widened(const Operand& operand) const {
  return converted(operand, compute_dtype(dtype_));
}

Tensor Widening::converted(const Operand& operand, DType dtype) const {
  if (!operand.is_tensor()) return full({}, operand.scalar(), dtype, device_);
  const Tensor& x = operand.tensor();
  check_same_device(device_, x.device(), operation_);
  if (is_complex(x.dtype()) && !is_complex(dtype)) {
    fail(ErrorKind::DType, "{}: not defined for {}", operation_, x.dtype());
  }
  return x.astype(dtype);
}

}  // namespace ndloom::ops
