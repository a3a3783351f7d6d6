// The LU decomposition.

#include <algorithm>

#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/sorting.h"
#include "ops/linalg/matrices.h"
#include "tensor/node.h"

namespace ndloom::linalg {
namespace {

using ops::adjoint;
using ops::HostMatrices;

Tensor block(const Tensor& x, const Slice& rows, const Slice& columns) {
  return x(ellipsis, rows, columns);
}

/// The gradient with respect to the matrix with its rows already exchanged. What lies to the right
/// of the leading square, or below it, is a triangular solve with that square's factors.
Tensor unpivoted_gradient(const Tensor& packed, const Tensor& g) {
  const std::int64_t k = std::min(packed.shape(-2), packed.shape(-1));
  const Slice head{.stop = k};
  const Slice rest{.start = k};
  const Tensor square = block(packed, head, head);
  const auto under_lower = [&](const Tensor& b) {
    return solve_triangular(adjoint(square), b, true, true);
  };
  const Tensor factors = abs(square.detach());
  const Tensor terms = sum(tril(factors, -1) * matrix_transpose(factors), -1);
  const auto over_upper = [&](const Tensor& b) { return ops::over_factor(b, square, terms, "lu"); };
  const Tensor of_right = under_lower(block(g, head, rest));
  const Tensor of_below = over_upper(block(g, rest, head));
  const Tensor of_l =
      tril(block(g, head, head) - matmul(of_right, adjoint(block(packed, head, rest))), -1);
  const Tensor of_u =
      triu(block(g, head, head) - matmul(adjoint(block(packed, rest, head)), of_below));
  const Tensor inner = tril(of_l + matmul(adjoint(tril(square, -1)), of_l), -1) +
                       triu(matmul(of_u, adjoint(triu(square))));
  const Tensor of_square = over_upper(under_lower(inner));
  return packed.shape(-2) > k ? concat({of_square, of_below}, -2)
                              : concat({of_square, of_right}, -1);
}

struct Factors {
  Factors(const Tensor& x, std::string_view operation) {
    const Tensor a = ops::lapack_input(x, false, operation);
    const std::int64_t rows = a.shape(-2);
    const std::int64_t steps = std::min(rows, a.shape(-1));
    Shape column = ops::batch_shape(a);
    column.push_back(rows);
    column.push_back(1);
    HostMatrices work(a);
    HostMatrices exchanges(ops::batch_shape(a), steps, 1, DType::Int32);
    HostMatrices order(broadcast_to(arange(rows).reshape({rows, 1}), column));
    work.for_each([&](std::int64_t i) {
      auto* const chosen = static_cast<int*>(exchanges.at(i).a);
      auto* const from = static_cast<std::int64_t*>(order.at(i).a);
      cpu::lapack::lu(work.at(i), chosen);
      for (std::int64_t step = 0; step < steps; ++step) std::swap(from[step], from[--chosen[step]]);
    });
    packed = work.matrices(a.device());
    pivots = exchanges.vectors(a.device());
    sources = order.vectors(a.device());
    JointNode::record(std::string(operation), {a}, {packed}, {packed, sources},
                      [](const Tensors& saved, const Tensors& g) -> Tensors {
                        return {take_along_axis(unpivoted_gradient(saved[0], g[0]),
                                                expand_dims(argsort(saved[1]), -1), -2)};
                      });
  }

  Tensor packed;
  Tensor pivots;
  /// For each row of `l @ u`, the row of the matrix that it is.
  Tensor sources;
};

}  // namespace

PackedLu lu_factor(const Tensor& x) {
  const Factors factors(x, "lu_factor");
  return {factors.packed, factors.pivots};
}

Lu lu(const Tensor& x) {
  const Factors factors(x, "lu");
  const std::int64_t rows = x.shape(-2);
  const std::int64_t k = std::min(rows, x.shape(-1));
  const DType dtype = factors.packed.dtype();
  return {matrix_transpose(one_hot(factors.sources, rows, dtype)),
          tril(block(factors.packed, {}, {.stop = k}), -1) + eye(rows, k, 0, dtype, x.device()),
          triu(block(factors.packed, {.stop = k}, {}))};
}

}  // namespace ndloom::linalg
