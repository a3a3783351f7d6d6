// QR, singular values and eigenvalues.

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/linalg/gaps.h"
#include "ops/linalg/matrices.h"
#include "tensor/node.h"

namespace ndloom::linalg {
namespace {

namespace lapack = cpu::lapack;
using ops::adjoint;
using ops::as_column;
using ops::as_row;
using ops::batch_shape;
using ops::diagonal_matrices;
using ops::HostMatrices;
using ops::scaled_divide;

void check_converged(bool converged, std::string_view operation) {
  if (!converged) fail(ErrorKind::LinAlg, "{}: the iteration did not converge", operation);
}

Tensor columns(const Tensor& x, const Slice& slice) { return x(ellipsis, slice); }
Tensor rows(const Tensor& x, const Slice& slice) { return x(ellipsis, slice, Slice{}); }
Tensor or_zeros(const Tensor& g, const Tensor& like) { return g.defined() ? g : zeros_like(like); }

/// The size of elements (i, j) and (j, i) together.
Tensor both_ways(const Tensor& x) {
  const Tensor sizes = abs(x.detach());
  return sizes + matrix_transpose(sizes);
}

/// Columns that only complete a basis are arbitrary, so nothing can depend on them smoothly.
Tensor leading_columns(const Tensor& g, std::int64_t count, std::string_view operation) {
  if (g.shape(-1) > count && any(columns(g, {.start = count})).item<bool>()) {
    fail(ErrorKind::Autograd,
         "backward: the vectors that {} adds to complete a basis have no gradient", operation);
  }
  return columns(g, {.stop = count});
}

Tensor square_qr_gradient(const Tensor& q, const Tensor& r, const Tensor& of_q,
                          const Tensor& of_r) {
  const Tensor inner = matmul(r, adjoint(triu(of_r))) - matmul(adjoint(of_q), q);
  const Tensor below = tril(inner, -1);
  const Tensor mirrored = below + adjoint(below) + diagonal_matrices(real(diagonal(inner)));
  return ops::over_factor(of_q + matmul(q, mirrored), r, norm(r.detach(), -2), "qr");
}

Tensors qr_gradient(const Tensors& saved, const Tensors& g) {
  const std::int64_t k = std::min(saved[0].shape(-2), saved[1].shape(-1));
  const Tensor q = columns(saved[0], {.stop = k});
  const Tensor r = rows(saved[1], {.stop = k});
  const Tensor of_q = leading_columns(or_zeros(g[0], saved[0]), k, "qr");
  const Tensor of_r = rows(or_zeros(g[1], saved[1]), {.stop = k});
  // The columns of a wide matrix beyond its first square are Q times the rest of R.
  const Tensor of_rest = columns(of_r, {.start = k});
  const Tensor through_rest = matmul(q, matmul(columns(r, {.start = k}), adjoint(of_rest)));
  const Tensor of_square = square_qr_gradient(q, columns(r, {.stop = k}), of_q + through_rest,
                                              columns(of_r, {.stop = k}));
  return {concat({of_square, matmul(q, of_rest)}, -1)};
}

Tensors svd_gradient(const NodePtr& source, const Tensors& saved, const Tensors& g) {
  const Tensor& s = saved[1];
  const std::int64_t k = s.shape(-1);
  const Tensor u = columns(saved[0], {.stop = k});
  const Tensor v = columns(adjoint(saved[2]), {.stop = k});
  if (!g[0].defined() && !g[2].defined()) return {matmul(u * as_row(g[1]), adjoint(v))};
  const Tensor of_u = leading_columns(or_zeros(g[0], saved[0]), k, "svd");
  const Tensor of_v = leading_columns(adjoint(or_zeros(g[2], saved[2])), k, "svd");
  const Tensor within_u = matmul(adjoint(u), of_u);
  const Tensor within_v = matmul(adjoint(v), of_v);
  const Tensor turn_u = within_u - adjoint(within_u);
  const Tensor turn_v = within_v - adjoint(within_v);
  ops::Gaps gaps("svd", s, g[1], {g[0].defined() ? of_u : g[0], g[2].defined() ? of_v : g[2]});
  gaps.set_source(source, u, v);
  const Tensor mixing = (both_ways(within_u) + both_ways(within_v)) / 2;
  Tensor stretch = or_zeros(g[1], s);
  if (is_complex(u.dtype()) && g[0].defined())
    stretch = stretch + scaled_divide(diagonal(turn_u) / 2, s);
  // Turning both sets the same way divides by gaps, but turning them apart divides by sums.
  Tensor left =
      matmul(u, gaps.over_differences((turn_u + turn_v) / 2, mixing) +
                    gaps.over_sums((turn_u - turn_v) / 2, mixing) + diagonal_matrices(stretch));
  if (u.shape(-2) > k && g[0].defined())
    left = left + scaled_divide(of_u - matmul(u, within_u), as_row(s));
  const Tensor result = matmul(left, adjoint(v));
  if (v.shape(-2) == k || !g[2].defined()) return {result};
  return {result + matmul(u, adjoint(scaled_divide(of_v - matmul(v, within_v), as_row(s))))};
}

Tensors eigh_gradient(const NodePtr& source, const Tensors& saved, const Tensors& g) {
  const Tensor& vectors = saved[1];
  Tensor inner = diagonal_matrices(or_zeros(g[0], saved[0]));
  if (g[1].defined()) {
    const Tensor within = matmul(adjoint(vectors), g[1]);
    ops::Gaps gaps("eigh", saved[0], g[0], {g[1]});
    gaps.set_source(source, vectors, vectors);
    inner = inner + gaps.over_differences((within - adjoint(within)) / 2, both_ways(within) / 2);
  }
  return {matmul(matmul(vectors, inner), adjoint(vectors))};
}

/// A repeated eigenvalue that lacks some of its vectors has no derivative.
void check_diagonalizable(const Tensor& values, const Tensor& vectors, const Tensors& g) {
  if (values.size() == 0) return;
  const double epsilon = ops::epsilon_of(values.dtype());
  const double root = std::sqrt(epsilon);
  const Tensor largest = norm(values, -1, true, HUGE_VAL);
  const Tensor gaps = abs(as_row(values) - as_column(values));
  const Tensor nearest = min(where(ops::on_diagonal(values), HUGE_VAL, gaps), -1);
  // Rounding splits such a value by a root of itself. The gradient of the values survives that.
  const bool turns = g[1].defined();
  const double slack = ops::kRoundings * epsilon;
  const Tensor suspects = nearest <= largest * (turns ? std::sqrt(root) : slack);
  if (!any(suspects).item<bool>()) return;
  // The rows of the vectors' inverse are as long as their values are sensitive.
  const Svd parts = svd(vectors);
  const Tensor sensitivity = norm(parts.vh / as_column(maximum(parts.s, epsilon)), -2);
  const Tensor defective =
      suspects & (sensitivity * std::sqrt(root) > 1) & (nearest <= largest * slack * sensitivity);
  Tensor used = or_zeros(g[0], values) != 0;
  if (turns) {
    // Every vector turns toward the missing ones, which only values that were split can stand for.
    const Tensor columns_used = any(g[1], -2);
    used = used | columns_used | (any(columns_used, -1, true) & (nearest <= largest * slack));
  }
  if (any(defective & (used | ~any(used))).item<bool>()) {
    fail(ErrorKind::Autograd,
         "backward: eig found repeated values with too few vectors, which have no gradient");
  }
}

Tensors eig_gradient(const Tensors& saved, const Tensors& g) {
  // The trace is smooth everywhere. The zeros keep its gradient in the graph.
  if (!g[1].defined() && ops::is_of_sum(g[0]))
    return {diagonal_matrices(is_tracked(g[0]) ? g[0] : g[0] + 0 * mean(saved[0], -1, true))};
  check_diagonalizable(saved[0].detach(), saved[1].detach(), g);
  const Tensor back = adjoint(saved[1]);
  Tensor inner = diagonal_matrices(or_zeros(g[0], saved[0]));
  if (g[1].defined()) {
    const Tensor within = matmul(back, g[1]);
    // The vectors are normalised, so stretching one changes nothing.
    const Tensor turns = within - matmul(back, saved[1]) * as_row(real(diagonal(within)));
    ops::Gaps gaps("eig", conj(saved[0]), g[0], {g[1]});
    gaps.expect_cancellation();
    inner = inner + gaps.over_differences(turns, both_ways(within));
  }
  return {solve(back, matmul(inner, back))};
}

/// Records a decomposition whose gradient also looks at the node that `a` came from.
void record_with_source(const char* name, const Tensor& a, const Tensors& parts,
                        Tensors (*gradient)(const NodePtr&, const Tensors&, const Tensors&)) {
  if (!is_tracked(a)) return;
  JointNode::record(
      name, {a}, parts, parts,
      [gradient, source = std::weak_ptr(node_of(a))](const Tensors& saved, const Tensors& g) {
        return gradient(source.lock(), saved, g);
      });
}

/// Without `vectors`, which must be set if `x` is tracked, the results' other parts are empty.
Svd singular_values(const Tensor& x, bool vectors, bool full, std::string_view operation) {
  const Tensor a = ops::lapack_input(x, false, operation);
  ops::require_finite(a, operation);
  const std::int64_t k = std::min(a.shape(-2), a.shape(-1));
  const auto count = [&](std::int64_t side) { return !vectors ? 0 : full ? side : k; };
  const HostMatrices work(a);
  HostMatrices u(batch_shape(a), a.shape(-2), count(a.shape(-2)), a.dtype());
  HostMatrices s(batch_shape(a), k, 1, real_dtype(a.dtype()));
  HostMatrices vh(batch_shape(a), count(a.shape(-1)), a.shape(-1), a.dtype());
  work.for_each_interruptibly([=](std::int64_t i) {
    check_converged(
        lapack::svd(work.at(i), full, vectors ? u.at(i).a : nullptr, s.at(i).a, vh.at(i).a),
        operation);
  });
  const Tensors parts{u.matrices(a.device()), s.vectors(a.device()), vh.matrices(a.device())};
  record_with_source("svd", a, parts, svd_gradient);
  return {parts[0], parts[1], parts[2]};
}

Eigensystem hermitian_eigensystem(const Tensor& x, bool vectors, std::string_view operation) {
  const Tensor a = ops::lapack_input(x, true, operation);
  ops::require_finite(tril(a.detach()), operation);
  HostMatrices work(a);
  HostMatrices values(batch_shape(a), a.shape(-1), 1, real_dtype(a.dtype()));
  work.for_each_interruptibly([=](std::int64_t i) {
    check_converged(lapack::eigh(work.at(i), vectors, values.at(i).a), operation);
  });
  const Tensors parts{values.vectors(a.device()), work.matrices(a.device())};
  record_with_source("eigh", a, parts, eigh_gradient);
  return {parts[0], parts[1]};
}

Eigensystem general_eigensystem(const Tensor& x, bool vectors, std::string_view operation) {
  const Tensor a = ops::lapack_input(x, true, operation);
  ops::require_finite(a, operation);
  const DType dtype = promote_types(a.dtype(), DType::Complex64);
  const HostMatrices work(a);
  HostMatrices values(batch_shape(a), a.shape(-1), 1, dtype);
  HostMatrices basis(batch_shape(a), a.shape(-1), vectors ? a.shape(-1) : 0, dtype);
  work.for_each_interruptibly([=](std::int64_t i) {
    check_converged(lapack::eig(work.at(i), values.at(i).a, vectors ? basis.at(i).a : nullptr),
                    operation);
  });
  const Tensors parts{values.vectors(a.device()), basis.matrices(a.device())};
  JointNode::record("eig", {a}, parts, parts, eig_gradient);
  return {parts[0], parts[1]};
}

/// Which of the singular values `s` of `x` count.
Tensor significant(const Tensor& s, const Tensor& x, const std::optional<Operand>& rtol) {
  const double precision = ops::epsilon_of(s.dtype());
  const Tensor largest = columns(s, {.stop = 1});
  if (rtol && rtol->is_tensor()) return s > largest * as_column(rtol->tensor());
  return s > largest * (rtol ? rtol->scalar()
                             : static_cast<double>(std::max(x.shape(-1), x.shape(-2))) * precision);
}

/// The gradient of the pseudo-inverse of a matrix that is not wide, while its rank stays the same.
/// Unlike the gradient through `svd`, this holds for equal singular values too.
Tensor tall_pinv_gradient(const Tensor& a, const Tensor& inverse, const Tensor& g) {
  const Tensor back = adjoint(inverse);
  const Tensor left = matmul(adjoint(g), matmul(inverse, back));
  const Tensor right = matmul(back, matmul(inverse, adjoint(g)));
  return left - matmul(a, matmul(inverse, left)) + right - matmul(right, matmul(inverse, a)) -
         matmul(back, matmul(g, back));
}

Tensors pinv_gradient(const Tensors& saved, const Tensors& g) {
  // The inverse is multiplied by itself, so it is brought to size one first.
  const Tensor size = norm(saved[1].detach(), {-2, -1}, true, HUGE_VAL);
  const Tensor unit = where(size == 0, 1, size);
  const bool wide = saved[0].shape(-2) < saved[0].shape(-1);
  const auto tall = [&](const Tensor& x) { return wide ? adjoint(x) : x; };
  return {
      tall(tall_pinv_gradient(tall(saved[0] * unit), tall(saved[1] / unit), tall(g[0] * unit))) *
      unit};
}

/// `a` without the singular values that are not `kept`.
Tensor truncated(const Tensor& a, const Tensor& kept) {
  if (a.shape(-2) < a.shape(-1)) return adjoint(truncated(adjoint(a), kept));
  const Tensor vh = where(as_column(kept), singular_values(a, true, false, "pinv").vh, 0);
  return matmul(a, matmul(adjoint(vh), vh));
}

}  // namespace

Qr qr(const Tensor& x, std::string_view mode) {
  if (mode != "reduced" && mode != "complete")
    fail(ErrorKind::Value, "qr: mode '{}' is neither 'reduced' nor 'complete'", mode);
  const Tensor a = ops::lapack_input(x, false, "qr");
  const std::int64_t k = mode == "complete" ? a.shape(-2) : std::min(a.shape(-2), a.shape(-1));
  HostMatrices work(a);
  HostMatrices q(batch_shape(a), a.shape(-2), k, a.dtype());
  work.for_each_interruptibly(
      [=](std::int64_t i) { lapack::qr(work.at(i), static_cast<int>(k), q.at(i).a); });
  const Tensors parts{q.matrices(a.device()), triu(rows(work.matrices(a.device()), {.stop = k}))};
  JointNode::record("qr", {a}, parts, parts, qr_gradient);
  return {parts[0], parts[1]};
}

Svd svd(const Tensor& x, bool full_matrices) {
  return singular_values(x, true, full_matrices, "svd");
}
Tensor svdvals(const Tensor& x) { return singular_values(x, is_tracked(x), false, "svdvals").s; }
Eigensystem eigh(const Tensor& x) { return hermitian_eigensystem(x, true, "eigh"); }
Tensor eigvalsh(const Tensor& x) {
  return hermitian_eigensystem(x, is_tracked(x), "eigvalsh").eigenvalues;
}
Eigensystem eig(const Tensor& x) { return general_eigensystem(x, true, "eig"); }
Tensor eigvals(const Tensor& x) {
  return general_eigensystem(x, is_tracked(x), "eigvals").eigenvalues;
}

Tensor pinv(const Tensor& x, const std::optional<Operand>& rtol) {
  const Tensor a = ops::lapack_input(x, false, "pinv");
  const auto [u, s, vh] = singular_values(a.detach(), true, false, "pinv");
  const Tensor kept = significant(s, a, rtol);
  Tensor result = matmul(adjoint(vh) * as_row(where(kept, 1 / s, 0)), adjoint(u));
  // Values that are dropped without being zero still steer the vectors that stay.
  const bool cuts = rtol && is_tracked(a) && any(~kept & significant(s, a, {})).item<bool>();
  const Tensor inverted = cuts ? truncated(a, kept) : a;
  JointNode::record("pinv", {inverted}, {result}, {inverted, result}, pinv_gradient);
  return result;
}

Tensor matrix_rank(const Tensor& x, const std::optional<Operand>& rtol) {
  return sum(significant(singular_values(x.detach(), false, false, "matrix_rank").s, x, rtol), -1);
}

}  // namespace ndloom::linalg
