#include "ops/nn/rescaling.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/support/axes.h"

namespace ndloom::ops {

Tensor unit_scales(const Tensor& x, const Axes& axes, double least) {
  const DType dtype = real_dtype(x.dtype());
  if (x.size() == 0) return ones(Geometry(x, axes, "norm").kept, dtype, x.device());
  // A scale stops short of the range's ends, so that it can multiply a small `least` too.
  const double reach = dtype == DType::Float64 ? 0x1p600 : 0x1p100;
  const Tensor peaks = max(abs(x.detach()), axes, true);
  return exp2(-floor(log2(clamp(peaks, std::max(least, 1 / reach), reach))));
}

Tensor padded_norms(const Tensor& norms, const Tensor& scales, double padding) {
  const Tensor pads = scales * padding;
  return padding < 0 ? sqrt((norms + pads) * (norms - pads)) : hypot(norms, pads);
}

void require_number(double value, std::string_view role, std::string_view operation) {
  if (!std::isnan(value)) return;
  fail(ErrorKind::Value, "{}: {} is {}, but must be a number", operation, role, value);
}

void require_not_negative(double value, std::string_view role, std::string_view operation) {
  if (value >= 0) return;
  fail(ErrorKind::Value, "{}: {} is {}, but must be zero or more", operation, role, value);
}

}  // namespace ndloom::ops
