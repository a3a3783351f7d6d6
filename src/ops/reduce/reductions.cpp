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
  if (!is_tracked(x) || !is_inexact(result.dtype())) return;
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

Tensor euclidean_norm(const Tensor& x, const Geometry& geometry, bool keepdims) {
  const DType dtype = is_inexact(x.dtype()) ? real_dtype(x.dtype()) : DType::Float32;
  const Tensor sizes = is_complex(x.dtype()) ? abs(x.detach()) : x;
  Tensor result =
      reduce(sizes, geometry, keepdims,
             {ReduceOp::Norm, is_float(sizes.dtype()) ? dtype : DType::Float64, dtype, 0});
  record_with_values(x, geometry, result,
                     [](const Tensor& g, const Tensor& values, const Tensor& norm) {
                       return values / where(norm == 0, 1, norm) * g;
                     });
  return result;
}

/// In float64, where powers of single-precision values neither overflow nor lose digits.
Tensor general_norm(const Tensor& sizes, const Axes& axes, bool keepdims, double ord) {
  const Tensor powers = sum(pow(astype(sizes, DType::Float64, false), ord), axes, keepdims);
  const Tensor zero = powers == 0;
  const Tensor root = pow(ord > 0 ? where(zero, 1, powers) : powers, 1 / ord);
  return astype(ord > 0 ? where(zero, 0, root) : root, sizes.dtype(), false);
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
  const Tensor sizes = abs(is_inexact(x.dtype()) ? x : astype(x, DType::Float32));
  if (ord == 1 || (ord > 0 && geometry.length == 0)) return sum(sizes, axes, keepdims);
  if (ord == 0) return sum(sizes != 0, axes, keepdims, sizes.dtype());
  if (std::isinf(ord)) return ord > 0 ? max(sizes, axes, keepdims) : min(sizes, axes, keepdims);
  return general_norm(sizes, axes, keepdims, ord);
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
