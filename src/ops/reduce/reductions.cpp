#include "ndloom/reduction.h"

#include <cmath>
#include <limits>

#include "core/fail.h"
#include "core/geometry.h"
#include "engine/engine.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/reduce/wide_mean.h"
#include "ops/support/axes.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using kernel::ReduceOp;
using ops::Geometry;

struct Method {
  ReduceOp op;
  /// What the elements are converted to first.
  DType operands;
  DType result;
  /// The result for no elements, if there is one.
  std::optional<double> identity;
};

Tensor reduce(const Tensor& x, const Geometry& geometry, bool keepdims, const Method& method) {
  const Array& source = array_of(x);
  Tensor result =
      new_tensor(geometry.result_shape(keepdims), method.result, x.device(), geometry.operation);
  if (geometry.length == 0) {
    if (!method.identity) geometry.require_elements(x);
    ops::submit_fill(encode(method.identity.value_or(0), method.result, geometry.operation),
                     array_of(result));
  } else if (source.size > 0) {
    const Array out{array_of(result).storage,
                    0,
                    geometry.kept,
                    row_major_strides(geometry.kept),
                    method.result,
                    true,
                    result.size()};
    const kernel::Reduction reduction{method.op, geometry.axes,
                                      memory_order(source.shape, source.strides)};
    kernel::Operation operation{.dtype = method.operands, .out = &out, .reduction = &reduction};
    operation.arguments[0].array = &source;
    engine::submit(operation);
  }
  return result;
}

/// Records a reduction whose gradient gives each element `g / divisor`.
void record_spread(const Tensor& x, const Geometry& geometry, std::int64_t divisor,
                   const Tensor& result) {
  if (!is_tracked(x) || !passes_gradient(result.dtype(), x.dtype())) return;
  record(geometry.operation, result, {&x},
         [kept = geometry.kept, divisor](Node& node, std::size_t, const Tensor& g) {
           Tensor share = g;
           if (divisor != 1) {
             // A count may be too large for a half type.
             share = astype(g, is_half(g.dtype()) ? DType::Float32 : g.dtype(), false) / divisor;
           }
           return broadcast_to(reshape(share, kept), node.inputs()[0]->shape());
         });
}

/// Records a reduction whose gradient is `rule(g, x, result)`, all three of one rank.
template <class Rule>
void record_with_values(const Tensor& x, const Geometry& geometry, const Tensor& result,
                        const Rule& rule) {
  if (!is_tracked(x)) return;
  Node& node = record(geometry.operation, result, {&x},
                      [kept = geometry.kept, rule](Node& self, std::size_t, const Tensor& g) {
                        return rule(reshape(g, kept), self.saved(0), reshape(self.saved(1), kept));
                      });
  node.save(x);
  node.save_result(result);
}

Tensor ordered(const Tensor& x, const Axes& axes, bool keepdims, ReduceOp op) {
  const Geometry geometry(x, axes, to_string(op));
  if (is_complex(x.dtype())) {
    fail(ErrorKind::DType, "{}: {} values have no order", geometry.operation, x.dtype());
  }
  const DType dtype = finds_position(op) ? DType::Int64 : x.dtype();
  Tensor result = reduce(x, geometry, keepdims, {op, x.dtype(), dtype, {}});
  if (finds_position(op) || !is_tracked(x)) return result;
  record_with_values(
      x, geometry, result,
      [listed = geometry.listed()](const Tensor& g, const Tensor& values, const Tensor& extreme) {
        const Tensor ties = (values == extreme) | isnan(values);
        return where(ties, g / sum(ties, listed, true), 0);
      });
  return result;
}

/// What brings the largest of `sizes`, or for a negative order the smallest, to one.
Tensor unit_of(const Tensor& sizes, const Axes& axes, double ord) {
  const Tensor extreme = ord > 0 ? max(sizes, axes, true) : min(sizes, axes, true);
  return where(isfinite(extreme) & (extreme > 0), extreme, 1);
}

Tensor euclidean_norm(const Tensor& x, const Geometry& geometry, bool keepdims) {
  const Tensor sizes = is_complex(x.dtype()) ? abs(x.detach()) : x;
  const bool floats = is_float(sizes.dtype());
  Tensor result = reduce(sizes, geometry, keepdims,
                         {ReduceOp::Norm, floats ? sizes.dtype() : DType::Float64,
                          floats ? sizes.dtype() : DType::Float32, 0});
  if (!is_tracked(x)) return result;
  record_with_values(
      x, geometry, result,
      [axes = geometry.listed()](const Tensor& g, const Tensor& values, const Tensor& length) {
        // A half type's own norm soon leaves the range. Dividing by one that has would give zeros.
        const Tensor divisor =
            is_half(values.dtype()) ? norm(astype(values, DType::Float32), axes, true) : length;
        return values / where(divisor == 0, 1, where(isinf(divisor), std::nan(""), divisor)) * g;
      });
  return result;
}

/// The norm is `unit * total^(1 / ord)`, where `total` adds up `ratios^ord`. All are float64.
struct Powers {
  Powers(const Tensor& x, const Axes& axes, double ord) : ratios(abs(ops::widest(x))) {
    const bool is_double = real_dtype(x.dtype()) == DType::Float64;
    const bool stays_in_range = is_double ? ord >= -0.5 && ord < 1 : std::abs(ord) <= 4;
    if (!stays_in_range && x.size() > 0) {
      unit = unit_of(ratios.detach(), axes, ord);
      ratios = ratios / unit;
    }
    total = sum(pow(ratios, ord), axes, true);
  }

  Tensor ratios;
  /// Undefined where it is one.
  Tensor unit;
  Tensor total;
};

/// The slope of the norm with respect to the size of each element.
Tensor norm_slopes(const Tensor& x, const Axes& axes, double ord) {
  const Powers powers(x, axes, ord);
  const Tensor total = where(powers.total == 0, 1, powers.total);
  // As for `abs`, the slope at a corner counts as zero.
  const Tensor corner = ord < 1 ? powers.ratios == 0 : powers.total == 0;
  const Tensor ratios = where(corner, 1, powers.ratios);
  return where(corner, 0,
               std::abs(ord) > 1 ? pow(ratios, ord - 1) * pow(total, 1 / ord - 1)
                                 : pow(ratios / pow(total, 1 / ord), ord - 1));
}

Tensor general_norm(const Tensor& x, const Geometry& geometry, bool keepdims, double ord) {
  const Axes axes = geometry.listed();
  const Powers powers(x.detach(), axes, ord);
  Tensor root = pow(powers.total, 1 / ord);
  if (powers.unit.defined()) root = root * powers.unit;
  Tensor result = astype(reshape(root, geometry.result_shape(keepdims)),
                         real_dtype(ops::float_dtype(x.dtype())), true);
  record_with_values(x, geometry, result,
                     [axes, ord](const Tensor& g, const Tensor& values, const Tensor& /*norm*/) {
                       return norm_slopes(values, axes, ord) * g * sign(values);
                     });
  return result;
}

}  // namespace

Tensor sum(const Tensor& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  const Geometry geometry(x, axes, "sum");
  const DType chosen = ops::total_dtype(x.dtype(), dtype, "sum");
  Tensor result = reduce(x, geometry, keepdims, {ReduceOp::Sum, chosen, chosen, 0});
  record_spread(x, geometry, 1, result);
  return result;
}

Tensor prod(const Tensor& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  const Geometry geometry(x, axes, "prod");
  const DType chosen = ops::total_dtype(x.dtype(), dtype, "prod");
  Tensor result = reduce(x, geometry, keepdims, {ReduceOp::Prod, chosen, chosen, 1});
  if (!is_inexact(chosen)) return result;
  record_with_values(x, geometry, result,
                     [geometry](const Tensor& g, const Tensor& values, const Tensor& /*product*/) {
                       const Tensor others = ops::product_of_others(geometry.to_rows(values));
                       return g * conj(geometry.from_rows(others, values.shape()));
                     });
  return result;
}

Tensor mean(const Tensor& x, const Axes& axes, bool keepdims) {
  const Geometry geometry(x, axes, "mean");
  const bool exact = !is_inexact(x.dtype());
  Tensor result = reduce(x, geometry, keepdims,
                         {ReduceOp::Mean, exact ? DType::Float64 : x.dtype(),
                          exact ? DType::Float32 : x.dtype(), std::nan("")});
  record_spread(x, geometry, geometry.length, result);
  return result;
}

Tensor ops::wide_mean(const Tensor& x, const Axes& axes) {
  const Geometry geometry(x, axes, "mean");
  const DType wide = is_complex(x.dtype()) ? DType::Complex128 : DType::Float64;
  Tensor result =
      reduce(x, geometry, true,
             {ReduceOp::Mean, is_inexact(x.dtype()) ? x.dtype() : wide, wide, std::nan("")});
  record_spread(x, geometry, geometry.length, result);
  return result;
}

Tensor norm(const Tensor& x, const Axes& axes, bool keepdims, double ord) {
  const Geometry geometry(x, axes, "norm");
  if (std::isnan(ord)) fail(ErrorKind::Value, "norm: the order cannot be nan");
  if (ord == 2) return euclidean_norm(x, geometry, keepdims);
  if (ord != 0 && ord != 1 && !std::isinf(ord)) return general_norm(x, geometry, keepdims, ord);
  const Tensor sizes = abs(is_inexact(x.dtype()) ? x : astype(x, DType::Float32));
  if (ord == 1 || (ord > 0 && geometry.length == 0)) return sum(sizes, axes, keepdims);
  if (ord == 0) return sum(sizes != 0, axes, keepdims, sizes.dtype());
  return ord > 0 ? max(sizes, axes, keepdims) : min(sizes, axes, keepdims);
}

Tensor max(const Tensor& x, const Axes& axes, bool keepdims) {
  return ordered(x, axes, keepdims, ReduceOp::Max);
}
Tensor min(const Tensor& x, const Axes& axes, bool keepdims) {
  return ordered(x, axes, keepdims, ReduceOp::Min);
}
Tensor argmax(const Tensor& x, const Axes& axes, bool keepdims) {
  return ordered(x, axes, keepdims, ReduceOp::ArgMax);
}
Tensor argmin(const Tensor& x, const Axes& axes, bool keepdims) {
  return ordered(x, axes, keepdims, ReduceOp::ArgMin);
}

Tensor all(const Tensor& x, const Axes& axes, bool keepdims) {
  return reduce(x, {x, axes, "all"}, keepdims, {ReduceOp::Min, DType::Bool, DType::Bool, 1});
}
Tensor any(const Tensor& x, const Axes& axes, bool keepdims) {
  return reduce(x, {x, axes, "any"}, keepdims, {ReduceOp::Max, DType::Bool, DType::Bool, 0});
}

}  // namespace ndloom
