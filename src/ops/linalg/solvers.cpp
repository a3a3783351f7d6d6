// Linear systems and determinants, by triangular factors.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/linalg/matrices.h"
#include "ops/support/axes.h"
#include "ops/support/submit.h"
#include "tensor/node.h"

namespace ndloom::linalg {
namespace {

namespace lapack = cpu::lapack;
using ops::adjoint;
using ops::HostMatrices;

std::string which_matrix(const Shape& batch, std::int64_t index) {
  return batch.empty() ? "the matrix" : text("matrix {} of the batch", index);
}

void check_condition(const std::vector<double>& reciprocals, const Tensor& a,
                     std::string_view operation) {
  const auto worst = std::ranges::min_element(reciprocals);
  if (worst == reciprocals.end()) return;
  const std::string matrix = which_matrix(ops::batch_shape(a), worst - reciprocals.begin());
  if (*worst < 0) fail(ErrorKind::LinAlg, "{}: {} is singular", operation, matrix);
  if (*worst < ops::epsilon_of(a.dtype())) {
    warn(
        text("{}: {} is singular to working precision (reciprocal condition number {:.2g}), so the "
             "result may be inaccurate",
             operation, matrix, *worst));
  }
}

struct Solutions {
  Tensor values;
  /// Of each matrix's condition number; negative for one that is singular.
  std::vector<double> reciprocals;

  bool conditioned(double least) const {
    return std::ranges::none_of(reciprocals, [&](double each) { return each < least; });
  }
};

/// `a` and `b` have one dtype and one batch. An undefined `b` is the identity. Nothing is recorded.
Solutions solve_unchecked(const Tensor& a, const Tensor& b) {
  const HostMatrices factors(a);
  HostMatrices solutions =
      b.defined() ? HostMatrices(b)
                  : HostMatrices(ops::batch_shape(a), a.shape(-1), a.shape(-1), a.dtype());
  std::vector<double> reciprocals(a.size() == 0 ? 0 : product(ops::batch_shape(a)));
  factors.for_each([&](std::int64_t i) {
    const lapack::Matrix right = solutions.at(i);
    reciprocals[i] = b.defined() ? lapack::solve(factors.at(i), right.columns, right.a)
                                 : lapack::invert(factors.at(i), right.a);
  });
  return {solutions.matrices(a.device()), std::move(reciprocals)};
}

Tensor identities(const Tensor& like) {
  return broadcast_to(eye(like.shape(-1), like.shape(-1), 0, like.dtype(), like.device()),
                      like.shape());
}

Tensor solve_batch(const Tensor& a, const Tensor& b, std::string_view operation) {
  const Solutions solutions = solve_unchecked(a, b);
  check_condition(solutions.reciprocals, a, operation);
  Tensor result = solutions.values;
  JointNode::record(std::string(operation), {a, b.defined() ? b : a.detach()}, {result},
                    {a, result}, [](const Tensors& saved, const Tensors& g) -> Tensors {
                      const Tensor of_b = solve_batch(adjoint(saved[0]), g[0], "backward");
                      return {-matmul(of_b, adjoint(saved[1])), of_b};
                    });
  return result;
}

/// The same for a triangle.
Tensor substitute(const Tensor& a, const Tensor& b, bool upper, bool unit_diagonal) {
  const HostMatrices triangles(a);
  HostMatrices solutions(b);
  triangles.for_each([&](std::int64_t i) {
    const lapack::Matrix right = solutions.at(i);
    if (lapack::solve_triangular(triangles.at(i), upper, unit_diagonal, right.columns, right.a))
      return;
    fail(ErrorKind::LinAlg, "solve_triangular: {} is singular",
         which_matrix(ops::batch_shape(a), i));
  });
  Tensor result = solutions.matrices(a.device());
  JointNode::record("solve_triangular", {a, b}, {result}, {a, result},
                    [upper, unit_diagonal](const Tensors& saved, const Tensors& g) -> Tensors {
                      const Tensor of_b =
                          substitute(adjoint(saved[0]), g[0], !upper, unit_diagonal);
                      const Tensor of_a = -matmul(of_b, adjoint(saved[1]));
                      const std::int64_t skipped = unit_diagonal ? 1 : 0;
                      return {upper ? triu(of_a, skipped) : tril(of_a, -skipped), of_b};
                    });
  return result;
}

/// The two sides of `a @ x = b`, as matrices of one dtype.
class System {
 public:
  System(const Tensor& a, const Tensor& b, bool square, std::string_view operation)
      : one_vector_(b.ndim() == 1) {
    ops::check_same_device(a.device(), b.device(), operation);
    left = ops::lapack_input(a.astype(promote(a.dtype(), b.dtype(), operation)), square, operation);
    if (b.ndim() == 0 || b.shape(one_vector_ ? 0 : -2) != a.shape(-2)) {
      fail(ErrorKind::Shape, "{}: shapes {} and {} do not share an inner length", operation,
           a.shape(), b.shape());
    }
    right = ops::lapack_input((one_vector_ ? expand_dims(b, 1) : b).astype(left.dtype()), false,
                              operation);
    batch_ = broadcast(ops::batch_shape(left), ops::batch_shape(right), operation);
  }

  /// One side, broadcast to the batch of both.
  Tensor batched(const Tensor& side) const {
    Shape shape = batch_;
    shape.push_back(side.shape(-2));
    shape.push_back(side.shape(-1));
    return broadcast_to(side, shape);
  }
  /// A result without its axis of columns, if `b` had none.
  Tensor shaped(const Tensor& result) const { return one_vector_ ? squeeze(result, -1) : result; }

  Tensor left;
  Tensor right;

 private:
  bool one_vector_;
  Shape batch_;
};

Tensor as_matrices(const Tensor& numbers) { return numbers(ellipsis, newaxis, newaxis); }

/// The determinant as `mantissa * 2^exponent`, in 64 bits, so that no partial product overflows.
struct Determinant {
  Determinant(Tensor known_mantissa, Tensor known_exponent)
      : mantissa(std::move(known_mantissa)), exponent(std::move(known_exponent)) {}
  explicit Determinant(const Tensor& a) {
    const HostMatrices factors(a);
    HostMatrices mantissas(ops::batch_shape(a), 1, 1, DType::Complex128);
    HostMatrices exponents(zeros(ops::batch_shape(a), DType::Float64)(ellipsis, newaxis, newaxis));
    factors.for_each([&](std::int64_t i) {
      lapack::determinant(factors.at(i), mantissas.at(i).a,
                          *static_cast<double*>(exponents.at(i).a));
    });
    mantissa = squeeze(mantissas.vectors(a.device()), -1);
    if (!is_complex(a.dtype())) mantissa = real(mantissa);
    exponent = where(mantissa == 0, 0, squeeze(exponents.vectors(a.device()), -1));
  }

  Tensor mantissa;
  Tensor exponent;
};

/// `u @ inner @ vh`, with the phase that the conjugated cofactors have.
Tensor from_singular_basis(const Svd& parts, const Tensor& inner) {
  return as_matrices(conj(det(parts.u) * det(parts.vh))) * matmul(matmul(parts.u, inner), parts.vh);
}

/// The second derivative of the determinant.
Tensors cofactors_gradient(const Tensors& saved, const Tensors& g) {
  const Tensor& a = saved[0];
  if (solve_unchecked(a, a(ellipsis, Slice{.stop = 0}))
          .conditioned(std::sqrt(ops::epsilon_of(a.dtype())))) {
    const Tensor back = adjoint(inv(a));
    return {sum(conj(g[0]) * saved[1], {-2, -1}, true) * back -
            matmul(matmul(back, adjoint(g[0])), saved[1])};
  }
  // Those two terms cancel near a singular matrix. These products neither cancel nor divide.
  const Svd parts = svd(a);
  const Tensor own = ops::on_diagonal(parts.s);
  const Tensor without_pairs =
      where(own, 0, ops::product_of_others(where(own, 1, ops::as_row(parts.s))));
  const Tensor turned = matmul(matmul(parts.vh, adjoint(g[0])), parts.u);
  const Tensor stretch = sum(without_pairs * ops::as_row(diagonal(turned)), -1);
  return {from_singular_basis(parts, ops::diagonal_matrices(stretch) - without_pairs * turned)};
}

/// The conjugated cofactors, from the inverse if there is one and it stays in range.
Tensor cofactor_values(const Tensor& a, const Determinant& determinant) {
  if (const Solutions inverse = solve_unchecked(a, {});
      inverse.conditioned(0) && (all(isfinite(inverse.values)) | ~all(isfinite(a))).item<bool>()) {
    // They may fit where the determinant does not, so its exponent is applied last, in two steps.
    const Tensor half = as_matrices(floor(determinant.exponent / 2));
    const Tensor scaled = adjoint(inverse.values) * as_matrices(conj(determinant.mantissa));
    const Tensor whole = scaled * pow(2, half) * pow(2, as_matrices(determinant.exponent) - half);
    return where(scaled == 0, 0, whole).astype(a.dtype());
  }
  const Svd parts = svd(a);
  return from_singular_basis(parts, ops::diagonal_matrices(ops::product_of_others(parts.s)));
}

Tensors det_gradient(const Tensors& saved, const Tensors& g) {
  const Tensor& a = saved[0];
  const Tensor cofactors = cofactor_values(a.detach(), {saved[1], saved[2]});
  JointNode::record("det", {a}, {cofactors}, {a, cofactors}, cofactors_gradient);
  return {as_matrices(g[0]) * cofactors};
}

Tensor definite_gradient(const Tensor& lower, const Tensor& g) {
  const Tensor upper = adjoint(lower);
  const Tensor inner = matmul(upper, tril(g));
  const Tensor hermitian = (tril(inner) + adjoint(tril(inner, -1))) / 2;
  const Tensor result =
      substitute(upper, adjoint(substitute(upper, hermitian, true, false)), true, false);
  return (result + adjoint(result)) / 2;
}

/// The rows that the factorisation did not finish have no gradient.
Tensors cholesky_gradient(const Tensors& saved, const Tensors& g) {
  const Tensor& lower = saved[0];
  const Tensor& minor = saved[1];
  if (!any(minor).item<bool>()) return {definite_gradient(lower, g[0])};
  const Tensor row =
      ops::as_column(arange(1, lower.shape(-1) + 1, 1, DType::Int32, lower.device()));
  const Tensor unfinished = (minor > 0) & (row >= minor);
  const Tensor result = definite_gradient(where(unfinished, identities(lower), lower), g[0]);
  return {where(any(unfinished & (tril(g[0]) != 0), {-2, -1}, true), std::nan(""), result)};
}

CholeskyAndInfo factor_definite(const Tensor& x, bool throws, std::string_view operation) {
  const Tensor a = ops::lapack_input(x, true, operation);
  HostMatrices factors(a);
  HostMatrices failures(as_matrices(zeros(ops::batch_shape(a), DType::Int32)));
  factors.for_each([&](std::int64_t i) {
    const int minor = *static_cast<int*>(failures.at(i).a) = lapack::cholesky(factors.at(i));
    if (minor == 0 || !throws) return;
    fail(ErrorKind::LinAlg, "{}: {} is not positive definite", operation,
         which_matrix(ops::batch_shape(a), i));
  });
  const Tensor lower = tril(factors.matrices(a.device()));
  const Tensor minors = failures.matrices(a.device());
  JointNode::record("cholesky", {a}, {lower}, {lower, copy(minors)}, cholesky_gradient);
  return {lower, throws ? Tensor() : squeeze(minors, {-2, -1}).detach()};
}

}  // namespace

Tensor solve(const Tensor& a, const Tensor& b) {
  const System system(a, b, true, "solve");
  return system.shaped(
      solve_batch(system.batched(system.left), system.batched(system.right), "solve"));
}

Tensor solve_triangular(const Tensor& a, const Tensor& b, bool upper, bool unit_diagonal) {
  const System system(a, b, true, "solve_triangular");
  return system.shaped(
      substitute(system.batched(system.left), system.batched(system.right), upper, unit_diagonal));
}

Tensor cholesky_solve(const Tensor& factor, const Tensor& b, bool upper) {
  const System system(factor, b, true, "cholesky_solve");
  const Tensor lower = upper ? adjoint(system.left) : system.left;
  const Tensor halfway = solve_triangular(lower, system.right, false);
  return system.shaped(solve_triangular(adjoint(lower), halfway, true));
}

LeastSquares lstsq(const Tensor& a, const Tensor& b, const std::optional<Operand>& rtol) {
  const System system(a, b, false, "lstsq");
  ops::require_finite(system.left, "lstsq");
  const Tensor solution = matmul(pinv(system.left, rtol), system.right);
  const Tensor errors = matmul(system.left, solution) - system.right;
  return {system.shaped(solution), system.shaped(sum(real(errors * conj(errors)), -2)),
          matrix_rank(system.left, rtol), svdvals(system.left)};
}

Tensor inv(const Tensor& x) {
  const Tensor a = ops::lapack_input(x, true, "inv");
  return solve_batch(a, {}, "inv");
}

Tensor det(const Tensor& x) {
  const Tensor a = ops::lapack_input(x, true, "det");
  const Determinant parts(a);
  Tensor result = (parts.mantissa * pow(2, parts.exponent)).astype(a.dtype());
  JointNode::record("det", {a}, {result}, {a, parts.mantissa, parts.exponent}, det_gradient);
  return result;
}

SignAndLog slogdet(const Tensor& x) {
  const Tensor a = ops::lapack_input(x, true, "slogdet");
  const Determinant parts(a);
  const Tensor signs = sign(parts.mantissa).astype(a.dtype());
  const Tensor logs =
      (log(abs(parts.mantissa)) + parts.exponent * std::numbers::ln2).astype(real_dtype(a.dtype()));
  JointNode::record("slogdet", {a}, {signs, logs}, {a, signs},
                    [](const Tensors& saved, const Tensors& g) -> Tensors {
                      Tensor weight = g[1].defined() ? g[1] : zeros_like(g[0]);
                      if (g[0].defined() && is_complex(g[0].dtype()))
                        weight = weight + imag(conj(saved[1]) * g[0]) * std::complex(0.0, 1.0);
                      return {as_matrices(weight) * adjoint(inv(saved[0]))};
                    });
  return {signs, logs};
}

Tensor cholesky(const Tensor& x, bool upper) {
  const Tensor lower = factor_definite(x, true, "cholesky").lower;
  return upper ? adjoint(lower) : lower;
}

CholeskyAndInfo cholesky_with_info(const Tensor& x) {
  return factor_definite(x, false, "cholesky_with_info");
}

}  // namespace ndloom::linalg
