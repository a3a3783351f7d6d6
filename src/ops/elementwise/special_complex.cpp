// Between complex numbers and pairs of real ones.

#include <numbers>

#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/special.h"
#include "ops/support/widening.h"

namespace ndloom {

Tensor make_complex(const Operand& real, const Operand& imag) {
  const ops::Widening widening("make_complex", {real, imag});
  const Tensor x = widening.widened(real);
  const Tensor y = widening.widened(imag);
  Tensor result = empty(broadcast_shapes(x.shape(), y.shape()),
                        promote_types(x.dtype(), DType::Complex64), x.device());
  // `x + y * i` would spread an infinity or a NaN into the other part.
  const Tensor parts = reinterpret(expand_dims(result, -1), x.dtype());
  parts(ellipsis, 0) = x.detach();
  parts(ellipsis, 1) = y.detach();
  if (is_tracked(x) || is_tracked(y)) {
    record("make_complex", result, {&x, &y}, [](Node&, std::size_t input, const Tensor& g) {
      return input == 0 ? ndloom::real(g) : ndloom::imag(g);
    });
  }
  return result;
}

Tensor polar(const Operand& magnitude, const Operand& angle) {
  const ops::Widening widening("polar", {magnitude, angle});
  const Tensor radius = widening.widened(magnitude);
  const Tensor turn = widening.widened(angle);
  return make_complex(radius * cos(turn), radius * sin(turn));
}

Tensor angle(const Tensor& x) {
  if (is_complex(x.dtype())) return atan2(imag(x), real(x));
  const Tensor values = x.astype(ops::float_dtype(x.dtype()));
  return where(isnan(values), values, signbit(values).astype(values.dtype()) * std::numbers::pi);
}

}  // namespace ndloom
