// QR, singular values and eigenvalues.

#include <algorithm>

#include "core/fail.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/linalg/matrices.h"
#include "tensor/node.h"

namespace ndloom::linalg {
namespace {

namespace lapack = cpu::lapack;
using ops::adjoint;
using ops::batch_shape;
using ops::HostMatrices;

void check_converged(bool converged, std::string_view operation) {
  if (!converged) fail(ErrorKind::LinAlg, "{}: the iteration did not converge", operation);
}

Tensor as_row(const Tensor& vectors) { return expand_dims(vectors, -2); }
Tensor as_column(const Tensor& vectors) { return expand_dims(vectors, -1); }
Tensor columns(const Tensor& x, const Slice& slice) { return x(ellipsis, slice); }
Tensor rows(const Tensor& x, const Slice& slice) { return x(ellipsis, slice, Slice{}); }
Tensor or_zeros(const Tensor& g, const Tensor& like) { return g.defined() ? g : zeros_like(like); }

Tensor on_diagonal(const Tensor& vectors) {
  return eye(vectors.shape(-1), vectors.shape(-1), 0, DType::Bool, vectors.device());
}
Tensor diagonal_matrices(const Tensor& vectors) {
  return where(on_diagonal(vectors), as_row(vectors), 0);
}

/// Element (i, j) over `values[j] - values[i]`, with zeros on the diagonal.
Tensor over_gaps(const Tensor& x, const Tensor& values) {
  const Tensor gaps = as_row(values) - as_column(values);
  const Tensor idle = on_diagonal(values) | ((gaps == 0) & (x == 0));
  return where(idle, 0, x / where(idle, 1, gaps));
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
  return adjoint(solve(r, adjoint(of_q + matmul(q, mirrored))));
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

Tensors svd_gradient(const Tensors& saved, const Tensors& g) {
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
  Tensor stretch = or_zeros(g[1], s);
  if (is_complex(u.dtype())) stretch = stretch + diagonal(turn_u) / (2 * s);
  Tensor left = matmul(u, over_gaps(turn_u * as_row(s) + as_column(s) * turn_v, square(s)) +
                              diagonal_matrices(stretch));
  if (u.shape(-2) > k) left = left + (of_u - matmul(u, within_u)) / as_row(s);
  const Tensor result = matmul(left, adjoint(v));
  if (v.shape(-2) == k) return {result};
  return {result + matmul(u / as_row(s), adjoint(of_v - matmul(v, within_v)))};
}

Tensors eigh_gradient(const Tensors& saved, const Tensors& g) {
  const Tensor& vectors = saved[1];
  Tensor inner = diagonal_matrices(or_zeros(g[0], saved[0]));
  if (g[1].defined()) {
    const Tensor within = matmul(adjoint(vectors), g[1]);
    inner = inner + over_gaps((within - adjoint(within)) / 2, saved[0]);
  }
  return {matmul(matmul(vectors, inner), adjoint(vectors))};
}

Tensors eig_gradient(const Tensors& saved, const Tensors& g) {
  const Tensor back = adjoint(saved[1]);
  Tensor inner = diagonal_matrices(or_zeros(g[0], saved[0]));
  if (g[1].defined()) {
    const Tensor within = matmul(back, g[1]);
    // The vectors are normalised, so stretching one changes nothing.
    inner = inner + over_gaps(within - matmul(back, saved[1]) * as_row(real(diagonal(within))),
                              conj(saved[0]));
  }
  return {solve(back, matmul(inner, back))};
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
  work.for_each([&](std::int64_t i) {
    check_converged(
        lapack::svd(work.at(i), full, vectors ? u.at(i).a : nullptr, s.at(i).a, vh.at(i).a),
        operation);
  });
  const Tensors parts{u.matrices(a.device()), s.vectors(a.device()), vh.matrices(a.device())};
  JointNode::record("svd", {a}, parts, parts, svd_gradient);
  return {parts[0], parts[1], parts[2]};
}

Eigensystem hermitian_eigensystem(const Tensor& x, bool vectors, std::string_view operation) {
  const Tensor a = ops::lapack_input(x, true, operation);
  ops::require_finite(tril(a.detach()), operation);
  HostMatrices work(a);
  HostMatrices values(batch_shape(a), a.shape(-1), 1, real_dtype(a.dtype()));
  work.for_each([&](std::int64_t i) {
    check_converged(lapack::eigh(work.at(i), vectors, values.at(i).a), operation);
  });
  const Tensors parts{values.vectors(a.device()), work.matrices(a.device())};
  JointNode::record("eigh", {a}, parts, parts, eigh_gradient);
  return {parts[0], parts[1]};
}

Eigensystem general_eigensystem(const Tensor& x, bool vectors, std::string_view operation) {
  const Tensor a = ops::lapack_input(x, true, operation);
  ops::require_finite(a, operation);
  const DType dtype = promote_types(a.dtype(), DType::Complex64);
  const HostMatrices work(a);
  HostMatrices values(batch_shape(a), a.shape(-1), 1, dtype);
  HostMatrices basis(batch_shape(a), a.shape(-1), vectors ? a.shape(-1) : 0, dtype);
  work.for_each([&](std::int64_t i) {
    check_converged(lapack::eig(work.at(i), values.at(i).a, vectors ? basis.at(i).a : nullptr),
                    operation);
  });
  const Tensors parts{values.vectors(a.device()), basis.matrices(a.device())};
  JointNode::record("eig", {a}, parts, parts, eig_gradient);
  return {parts[0], parts[1]};
}

/// Which of the singular values `s` of `x` count.
Tensor significant(const Tensor& s, const Tensor& x, const std::optional<Operand>& rtol) {
  const double precision = s.dtype() == DType::Float32 ? 0x1p-23 : 0x1p-52;
  const Tensor largest = columns(s, {.stop = 1});
  if (rtol && rtol->is_tensor()) return s > largest * as_column(rtol->tensor());
  return s > largest * (rtol ? rtol->scalar()
                             : static_cast<double>(std::max(x.shape(-1), x.shape(-2))) * precision);
}

/// Unlike the gradient through `svd`, this holds for equal singular values too.
Tensors pinv_gradient(const Tensors& saved, const Tensors& g) {
  const Tensor& a = saved[0];
  const Tensor& inverse = saved[1];
  const Tensor back = adjoint(inverse);
  const Tensor left = matmul(adjoint(g[0]), matmul(inverse, back));
  const Tensor right = matmul(matmul(back, inverse), adjoint(g[0]));
  return {left - matmul(a, matmul(inverse, left)) + right - matmul(matmul(right, inverse), a) -
          matmul(matmul(back, g[0]), back)};
}

}  // namespace

Qr qr(const Tensor& x, std::string_view mode) {
  if (mode != "reduced" && mode != "complete")
    fail(ErrorKind::Value, "qr: mode '{}' is neither 'reduced' nor 'complete'", mode);
  const Tensor a = ops::lapack_input(x, false, "qr");
  const std::int64_t k = mode == "complete" ? a.shape(-2) : std::min(a.shape(-2), a.shape(-1));
  HostMatrices work(a);
  HostMatrices q(batch_shape(a), a.shape(-2), k, a.dtype());
  work.for_each([&](std::int64_t i) { lapack::qr(work.at(i), static_cast<int>(k), q.at(i).a); });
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
  Tensor result =
      matmul(adjoint(vh) * as_row(where(significant(s, a, rtol), 1 / s, 0)), adjoint(u));
  JointNode::record("pinv", {a}, {result}, {a, result}, pinv_gradient);
  return result;
}

Tensor matrix_rank(const Tensor& x, const std::optional<Operand>& rtol) {
  return sum(significant(singular_values(x.detach(), false, false, "matrix_rank").s, x, rtol), -1);
}

}  // namespace ndloom::linalg
