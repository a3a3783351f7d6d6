// Triangular and least-squares systems, LU factors, and functions of whole matrices.

#include "adapter.h"
#include "module.h"
#include "ndloom/autograd.h"
#include "ndloom/linalg.h"

namespace ndloom::python {

void bind_solvers(nb::module_& module, nb::module_& parts) {
  using namespace nb::literals;
  define(module, "kron", kron, "a"_a, "b"_a,
         "The Kronecker product: for each element of `a`, a block that is `b` times it.");
  define(parts, "matrix_exp", linalg::matrix_exp, "x"_a);
  define(
      parts, "cholesky_with_info",
      +[](const Tensor& x) {
        const auto [lower, info] = linalg::cholesky_with_info(x);
        return Tensors{lower, info};
      },
      "x"_a);
  define(parts, "cholesky_solve", linalg::cholesky_solve, "factor"_a, "b"_a, "upper"_a);
  define(parts, "solve_triangular", linalg::solve_triangular, "a"_a, "b"_a, "upper"_a,
         "unit_diagonal"_a);
  define(
      parts, "lstsq",
      +[](const Tensor& a, const Tensor& b, const std::optional<Operand>& rtol) {
        const auto [solution, residuals, rank, singular_values] = linalg::lstsq(a, b, rtol);
        return Tensors{solution, residuals, rank, singular_values};
      },
      "a"_a, "b"_a, "rtol"_a.none());
  define(
      parts, "lu",
      +[](const Tensor& x) {
        const auto [p, l, u] = linalg::lu(x);
        return Tensors{p, l, u};
      },
      "x"_a);
  define(
      parts, "lu_factor",
      +[](const Tensor& x) {
        const auto [packed, pivots] = linalg::lu_factor(x);
        return Tensors{packed, pivots};
      },
      "x"_a);
  define(
      parts, "lu_unpack",
      +[](const Tensor& packed, const Tensor& pivots) {
        const auto [p, l, u] = linalg::lu_unpack(packed, pivots);
        return Tensors{p, l, u};
      },
      "packed"_a, "pivots"_a);
  define(parts, "lu_solve", linalg::lu_solve, "packed"_a, "pivots"_a, "b"_a, "adjoint"_a);
  define(parts, "cholesky_inverse", linalg::cholesky_inverse, "factor"_a, "upper"_a);
  define(parts, "tensorinv", linalg::tensorinv, "x"_a, "count"_a);
  define(parts, "tensorsolve", linalg::tensorsolve, "a"_a, "b"_a, "axes"_a);
  define(parts, "cond", linalg::cond, "x"_a, "ord"_a);
  define(parts, "logdet", linalg::logdet, "x"_a);
}

}  // namespace ndloom::python
