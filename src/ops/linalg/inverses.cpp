// Functions that are composed of inverses, determinants and singular values.

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/linalg.h"
#include "ndloom/operators.h"
#include "ops/linalg/matrices.h"

namespace ndloom::linalg {
namespace {

/// A shape cut in two parts with equally many elements, as the rows and columns of a matrix.
struct Halves {
  Halves(const Shape& shape, std::int64_t count, std::string_view operation) {
    const auto* const middle = shape.begin() + std::min(count, std::ssize(shape));
    rows = Shape(shape.begin(), middle);
    columns = Shape(middle, shape.end());
    side = product(rows);
    if (side == product(columns)) return;
    fail(ErrorKind::Shape, "{}: the first {} axes of shape {} and the rest differ in size",
         operation, count, shape);
  }

  Shape rows;
  Shape columns;
  std::int64_t side;
};

/// The singular values of matrices, and for each the size up to which they count as zero.
struct Spectrum {
  Spectrum(const Tensor& x, const std::optional<Operand>& rtol, const Operand& atol)
      : values(svdvals(x.detach())), largest(sum(values(ellipsis, Slice{.stop = 1}), -1)) {
    const auto here = [&](const Operand& tolerance) {
      return tolerance.is_tensor() ? tolerance.tensor().detach().to(x.device())
                                   : full({}, tolerance.scalar(), values.dtype(), x.device());
    };
    const double usual = (values.dtype() == DType::Float32 ? 0x1p-23 : 0x1p-52) *
                         static_cast<double>(std::max(x.shape(-2), x.shape(-1)));
    const Tensor absolute = here(atol);
    cutoff =
        maximum(rtol ? largest * here(*rtol) : where(absolute > 0, 0, largest * usual), absolute);
  }

  Tensor values;
  Tensor largest;
  Tensor cutoff;
};

}  // namespace

Tensor tensorinv(const Tensor& x, std::int64_t count) {
  if (count < 1) fail(ErrorKind::Value, "tensorinv: cannot invert over {} axes", count);
  const Halves halves(x.shape(), count, "tensorinv");
  Shape shape = halves.columns;
  for (const std::int64_t length : halves.rows) shape.push_back(length);
  return inv(x.reshape({halves.side, halves.side})).reshape(shape);
}

Tensor tensorsolve(const Tensor& a, const Tensor& b, const Dims& axes) {
  normalize_axes(axes, a.shape().size(), "tensorsolve");
  Dims at_end;
  for (std::int64_t back = std::ssize(axes); back > 0; --back) at_end.push_back(-back);
  const Tensor moved = moveaxis(a, axes, at_end);
  const Halves halves(moved.shape(), b.ndim(), "tensorsolve");
  if (b.size() != halves.side) {
    fail(ErrorKind::Shape, "tensorsolve: shape {} does not match the start of shape {}", b.shape(),
         moved.shape());
  }
  return solve(moved.reshape({halves.side, halves.side}), b.reshape({halves.side}))
      .reshape(halves.columns);
}

Tensor cond(const Tensor& x, const std::variant<double, std::string>& ord) {
  const double* const order = std::get_if<double>(&ord);
  const bool spectral = order != nullptr && std::abs(*order) == 2;
  const Tensor a = ops::lapack_input(x, !spectral, "cond");
  if (spectral) {
    if (a.shape(-1) == 0 || a.shape(-2) == 0)
      fail(ErrorKind::Shape, "cond: the matrices of shape {} have no elements", a.shape());
    const Tensor values = svdvals(a);
    return values(ellipsis, *order > 0 ? 0 : -1) / values(ellipsis, *order > 0 ? -1 : 0);
  }
  const Tensor size = matrix_norm(a, false, ord);
  const Tensor singular = slogdet(a.detach()).sign == 0;
  const Tensor identity = eye(a.shape(-1), a.shape(-1), 0, a.dtype(), a.device());
  const Tensor inverse = inv(where(singular(ellipsis, newaxis, newaxis), identity, a));
  return where(singular, HUGE_VAL, size * matrix_norm(inverse, false, ord));
}

Tensor logdet(const Tensor& x) {
  const auto [sign, logabsdet] = slogdet(ops::lapack_input(x, true, "logdet"));
  return log(sign) + logabsdet;
}

Tensor pinv_with_atol(const Tensor& x, const std::optional<Operand>& rtol, const Operand& atol) {
  const Spectrum spectrum(ops::lapack_input(x, false, "pinv"), rtol, atol);
  const Tensor share = spectrum.cutoff / where(spectrum.largest == 0, 1, spectrum.largest);
  return pinv(x, share);
}

Tensor matrix_rank_with_atol(const Tensor& x, const std::optional<Operand>& rtol,
                             const Operand& atol) {
  const Spectrum spectrum(ops::lapack_input(x, false, "matrix_rank"), rtol, atol);
  return sum(spectrum.values > expand_dims(spectrum.cutoff, -1), -1);
}

}  // namespace ndloom::linalg
