#include "ndloom/statistics.h"

#include <cmath>

#include "core/fail.h"
#include "core/promotion.h"
#include "engine/devices.h"
#include "engine/engine.h"
#include "ndloom/ndloom.h"
#include "ops/reduced.h"
#include "ops/selection.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using kernel::ReduceOp;
using ops::along;
using ops::Geometry;

constexpr std::int64_t kWorkPerScanned = 4;

DType float_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::Float32; }
Tensor widened(const Tensor& x) {
  return x.astype(is_complex(x.dtype()) ? DType::Complex128 : DType::Float64);
}

/// Two passes in float64, so that a large offset costs no digits.
Tensor deviations(const Tensor& x, const Axes& axes) {
  return widened(x) - ops::wide_mean(x, axes);
}

double degrees_of_freedom(const Geometry& geometry, double correction) {
  const double degrees = static_cast<double>(geometry.length) - correction;
  return degrees > 0 ? degrees : std::nan("");
}

/// The solution of `s[i] = g[i] + x[i + 1] * s[i + 1]` by doubling, which never divides by an `x`.
Tensor weighted_tails(Tensor sums, const Tensor& x, std::size_t axis) {
  Tensor factors = along(x, axis, Slice{.start = 1});
  for (std::int64_t reach = 1; reach < x.shape()[axis]; reach *= 2) {
    const Tensor further = factors * along(sums, axis, Slice{.start = reach});
    sums = concat({along(sums, axis, Slice{.stop = -reach}) + further,
                   along(sums, axis, Slice{.start = -reach})},
                  axis);
    factors =
        along(factors, axis, Slice{.stop = -reach}) * along(factors, axis, Slice{.start = reach});
  }
  return sums;
}

void record_scan(ReduceOp op, const Tensor& x, std::size_t axis, const Tensor& result) {
  const auto signed_axis = static_cast<std::int64_t>(axis);
  if (op == ReduceOp::Sum) {
    record("cumulative_sum", result, {&x}, [signed_axis](Node&, std::size_t, const Tensor& g) {
      return flip(cumulative_sum(flip(g, signed_axis), signed_axis), signed_axis);
    });
    return;
  }
  record("cumulative_prod", result, {&x},
         [axis, signed_axis](Node& node, std::size_t, const Tensor& g) {
           const Tensor values = conj(widened(node.saved(0)));
           const Tensor before =
               along(cumulative_prod(values, signed_axis, {}, true), axis, Slice{.stop = -1});
           return before * weighted_tails(widened(g), values, axis);
         })
      .save(x);
}

std::size_t scanned_axis(const Tensor& x, std::optional<std::int64_t> named,
                         std::string_view operation) {
  if (!named && x.ndim() != 1)
    fail(ErrorKind::Axis, "{}: shape {} needs an axis to be named", operation, x.shape());
  return normalize_axis(named.value_or(0), x.shape().size(), operation);
}

Tensor scan(ReduceOp op, const Tensor& x, std::optional<std::int64_t> named_axis,
            std::optional<DType> dtype, bool include_initial, std::string_view operation) {
  const std::size_t axis = scanned_axis(x, named_axis, operation);
  const DType chosen = ops::total_dtype(x.dtype(), dtype, operation);
  const Tensor packed = contiguous(
      x.astype(chosen).astype(is_inexact(chosen) ? compute_dtype(chosen) : DType::Int64));
  const Array& in = array_of(packed);
  Tensor result = new_tensor(in.shape, in.dtype, x.device(), operation);
  if (in.size > 0) {
    const std::int64_t inner = product({in.shape.begin() + axis + 1, in.shape.end()});
    const kernel::ScanCall call{
        op,
        in.dtype,
        {in.storage, in.offset, in.size / in.shape[axis] / inner, in.shape[axis], inner},
        array_of(result).storage};
    const Device device = x.device();
    engine::submit_opaque({in.storage}, *call.out, device.is_cpu() ? in.size * kWorkPerScanned : 0,
                          [call, device] { engine::backend_for(device).scan(call); });
  }
  if (is_tracked(packed)) record_scan(op, packed, axis, result);
  if (!include_initial) return result.astype(chosen);
  Shape shape = in.shape;
  shape[axis] = 1;
  return concat(
      {full(shape, op == ReduceOp::Sum ? 0 : 1, chosen, x.device()), result.astype(chosen)},
      static_cast<std::int64_t>(axis));
}

ValuesAndIndices running_extremes(const Tensor& x, std::optional<std::int64_t> named_axis,
                                  bool largest, std::string_view operation) {
  const std::size_t axis = scanned_axis(x, named_axis, operation);
  if (is_complex(x.dtype()))
    fail(ErrorKind::DType, "{}: {} values have no order", operation, x.dtype());
  const auto running_max = [&](const Tensor& values) {
    return scan(ReduceOp::Max, values, named_axis, values.dtype(), false, operation);
  };
  Tensor keys = x.detach();
  if (!largest) keys = is_float(x.dtype()) ? -keys : ~keys;
  // Integers are scanned as int64, in which the upper half of uint64 would come first.
  if (x.dtype() == DType::UInt64) keys = (keys ^ (std::uint64_t{1} << 63)).astype(DType::Int64);
  Shape line(x.shape().size(), 1);
  line[axis] = x.shape()[axis];
  const Tensor positions = arange(0, line[axis], 1, {}, x.device()).reshape(line);
  const Tensor indices =
      running_max(where((keys == running_max(keys)) | isnan(keys), positions, 0));
  return {ops::gather_selected(x, ops::lines_along(x, axis, indices)), indices};
}

Tensor without_nan(const Tensor& x, int replacement) {
  return is_inexact(x.dtype()) ? where(isnan(x), replacement, x) : x;
}

/// `x` in a dtype to exponentiate in, and a constant to subtract from it first.
struct Shifted {
  Shifted(const Tensor& x, const Axes& axes, std::string_view operation)
      : dtype(float_dtype(x.dtype())) {
    const Geometry geometry(x, axes, operation);
    if (is_complex(dtype)) fail(ErrorKind::DType, "{}: not defined for {}", operation, dtype);
    values = x.astype(compute_dtype(dtype));
    shift = geometry.length == 0 ? zeros(geometry.kept, values.dtype(), x.device())
                                 : max(values.detach(), axes, true);
  }

  DType dtype;
  Tensor values;
  Tensor shift;
};

}  // namespace

Tensor var(const Tensor& x, const Axes& axes, bool keepdims, double correction) {
  const double degrees = degrees_of_freedom({x, axes, "var"}, correction);
  const Tensor errors = deviations(x, axes);
  const Tensor squares =
      is_complex(x.dtype()) ? square(real(errors)) + square(imag(errors)) : square(errors);
  return (sum(squares, axes, keepdims) / degrees).astype(real_dtype(float_dtype(x.dtype())));
}

Tensor stddev(const Tensor& x, const Axes& axes, bool keepdims, double correction) {
  const double degrees = degrees_of_freedom({x, axes, "std"}, correction);
  return (norm(deviations(x, axes), axes, keepdims) / std::sqrt(degrees))
      .astype(real_dtype(float_dtype(x.dtype())));
}

Tensor count_nonzero(const Tensor& x, const Axes& axes, bool keepdims) {
  return sum(x.astype(DType::Bool), Geometry(x, axes, "count_nonzero").listed(), keepdims);
}

Tensor nansum(const Tensor& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  return sum(without_nan(x, 0), Geometry(x, axes, "nansum").listed(), keepdims, dtype);
}

Tensor nanprod(const Tensor& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  return prod(without_nan(x, 1), Geometry(x, axes, "nanprod").listed(), keepdims, dtype);
}

Tensor nanmean(const Tensor& x, const Axes& axes, bool keepdims) {
  const Axes listed = Geometry(x, axes, "nanmean").listed();
  return (sum(widened(without_nan(x, 0)), listed, keepdims) / sum(~isnan(x), listed, keepdims))
      .astype(float_dtype(x.dtype()));
}

Tensor cumulative_sum(const Tensor& x, std::optional<std::int64_t> axis, std::optional<DType> dtype,
                      bool include_initial) {
  return scan(ReduceOp::Sum, x, axis, dtype, include_initial, "cumulative_sum");
}

Tensor cumulative_prod(const Tensor& x, std::optional<std::int64_t> axis,
                       std::optional<DType> dtype, bool include_initial) {
  return scan(ReduceOp::Prod, x, axis, dtype, include_initial, "cumulative_prod");
}

Tensor cumulative_max(const Tensor& x, std::optional<std::int64_t> axis) {
  return running_extremes(x, axis, true, "cumulative_max").values;
}
Tensor cumulative_min(const Tensor& x, std::optional<std::int64_t> axis) {
  return running_extremes(x, axis, false, "cumulative_min").values;
}
ValuesAndIndices cumulative_max_with_indices(const Tensor& x, std::optional<std::int64_t> axis) {
  return running_extremes(x, axis, true, "cumulative_max_with_indices");
}
ValuesAndIndices cumulative_min_with_indices(const Tensor& x, std::optional<std::int64_t> axis) {
  return running_extremes(x, axis, false, "cumulative_min_with_indices");
}

Tensor diff(const Tensor& x, std::int64_t axis, std::int64_t n,
            const std::optional<Tensor>& prepend, const std::optional<Tensor>& append) {
  const std::size_t chosen = normalize_axis(axis, x.shape().size(), "diff");
  if (n < 0) fail(ErrorKind::Value, "diff: the order {} is negative", n);
  Tensors parts{x};
  if (prepend) parts.insert(parts.begin(), *prepend);
  if (append) parts.push_back(*append);
  Tensor result = parts.size() == 1 && n > 0 && x.shape(axis) > 0 ? x : concat(parts, axis);
  for (; n > 0 && result.shape(axis) > 0; --n) {
    const Tensor later = along(result, chosen, Slice{.start = 1});
    const Tensor earlier = along(result, chosen, Slice{.stop = -1});
    result = result.dtype() == DType::Bool ? later != earlier : later - earlier;
  }
  return result;
}

Tensor logsumexp(const Tensor& x, const Axes& axes, bool keepdims) {
  const Shifted input(x, axes, "logsumexp");
  const Tensor shift = where(isfinite(input.shift), input.shift, 0);
  const Tensor result = log(sum(exp(input.values - shift), axes, true)) + shift;
  return (keepdims ? result : squeeze(result, axes)).astype(input.dtype);
}

Tensor softmax(const Tensor& x, const Axes& axes) {
  const Shifted input(x, axes, "softmax");
  const Tensor powers = exp(input.values - input.shift);
  return (powers / sum(powers, axes, true)).astype(input.dtype);
}

Tensor log_softmax(const Tensor& x, const Axes& axes) {
  const Shifted input(x, axes, "log_softmax");
  const Tensor total = log(sum(exp(input.values - input.shift), axes, true));
  return (input.values - input.shift - total).astype(input.dtype);
}

}  // namespace ndloom
