// The values below which given shares of the elements lie.

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/sorting.h"
#include "ndloom/special.h"
#include "ndloom/statistics.h"
#include "ops/support/axes.h"
#include "ops/support/checks.h"
#include "ops/support/selection.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"

namespace ndloom {
namespace {

/// Up to here, float32 holds every integer.
constexpr std::int64_t kExactInFloat32 = 1 << 24;

/// The shares as a vector. A float32 one stays so while it can, because 0.1 is then a tenth of ten.
Tensor shares_of(const Operand& q, const Tensor& x, std::int64_t length) {
  const ops::Widening widening("quantile", {q});
  if (q.is_tensor()) ops::check_same_device(x.device(), q.tensor().device(), "quantile");
  const Tensor given =
      q.is_tensor() ? widening.widened(q) : full({}, q.scalar(), DType::Float64, x.device());
  ops::require_all((given >= 0) & (given <= 1), given, "q must lie from 0 to 1", "quantile");
  return given.astype(length > kExactInFloat32 ? DType::Float64 : given.dtype());
}

/// Moves places between two elements as `interpolation` says.
Tensor settled(const Tensor& places, std::string_view interpolation) {
  if (interpolation == "linear") return places;
  if (interpolation == "lower") return floor(places);
  if (interpolation == "higher") return ceil(places);
  if (interpolation == "nearest") return round(places);
  if (interpolation == "midpoint") return (floor(places) + ceil(places)) / 2;
  fail(ErrorKind::Value,
       "quantile: interpolation '{}' is not 'linear', 'lower', 'higher', 'nearest' or 'midpoint'",
       interpolation);
}

/// Each row's values at its fractional `places`, in float64.
Tensor interpolated(const Tensor& sorted, const Tensor& places) {
  const auto read = [&](const Tensor& whole) {
    return ops::gather_selected(
               sorted, ops::lines_along(sorted, sorted.ndim() - 1, whole.astype(DType::Int64)))
        .astype(DType::Float64);
  };
  const Tensor below = read(floor(places));
  const Tensor above = read(ceil(places));
  // Halves keep the distance between huge neighbours finite.
  const Tensor scale = where(isinf(above - below), 2, 1);
  // An infinity outweighs its neighbour, which their difference would not tell.
  return where(isinf(below) | isinf(above), (below + above) / 2,
               lerp(below / scale, above / scale, frac(places)) * scale);
}

}  // namespace

Tensor quantile(const Tensor& x, const Operand& q, const Axes& axes, bool keepdims,
                std::string_view interpolation, bool skip_nan) {
  const ops::Widening widening("quantile", {x});
  const ops::Geometry geometry(x, axes, "quantile");
  const Tensor shares = shares_of(q, x, geometry.length);
  Tensor rows = geometry.to_rows(x);
  // The mean of nothing is the NaN that stands for the missing elements.
  if (geometry.length == 0) rows = mean(rows, -1, true);
  const Tensor sorted = sort(rows);
  const Tensor known = sum(~isnan(sorted), -1, true);
  Tensor places = shares.reshape({shares.size()}) * maximum(known - 1, 0);
  if (!skip_nan) places = where(known < rows.shape(-1), rows.shape(-1) - 1, places);
  const Tensor values = interpolated(sorted, settled(places.astype(DType::Float64), interpolation));
  Shape shape = shares.shape();
  for (const std::int64_t length : geometry.result_shape(keepdims)) shape.push_back(length);
  return widening.rounded(moveaxis(values, {-1}, {0}).reshape(shape));
}

Tensor nanmedian(const Tensor& x, const Axes& axes, bool keepdims) {
  if (is_complex(x.dtype())) fail(ErrorKind::DType, "nanmedian: not defined for {}", x.dtype());
  return quantile(x, 0.5, ops::Geometry(x, axes, "nanmedian").listed(), keepdims, "linear", true);
}

}  // namespace ndloom
