#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ndloom/manipulation.h"
#include "ndloom/reduction.h"
#include "ndloom/tensor.h"

namespace ndloom {

/// The matrix product, as NumPy has it: leading axes broadcast, and a vector counts as a row on
/// the left or a column on the right.
Tensor matmul(const Tensor& a, const Tensor& b);
/// The same, written into `out`, which is returned.
Tensor matmul(const Tensor& a, const Tensor& b, const Tensor& out);
/// The sum along `axis` of `conj(a) * b`.
Tensor vecdot(const Tensor& a, const Tensor& b, std::int64_t axis = -1);
/// Sums products over the last `count` axes of `a` and the first of `b`, or over the listed pairs.
Tensor tensordot(const Tensor& a, const Tensor& b, std::int64_t count = 2);
Tensor tensordot(const Tensor& a, const Tensor& b, const Dims& a_axes, const Dims& b_axes);
/// The Kronecker product: a block for each element of `a`, which holds that element times `b`.
Tensor kron(const Tensor& a, const Tensor& b);
/// The Kronecker products of the matching columns of matrices.
Tensor khatri_rao(const std::vector<Tensor>& matrices);
/// `alpha * x + beta * y`, where `y` broadcasts to the shape of `x`. As in a BLAS, a `beta` of zero
/// hides even a NaN in `y`, so with a `matmul` for `x` this is the general matrix product.
Tensor axpby(const Operand& alpha, const Tensor& x, const Operand& beta, const Tensor& y);
/// The `ord`-norm of the difference of each row of `a` and each row of `b`; leading axes broadcast.
/// `by_product` takes Euclidean ones from a matrix product in float64, which is faster for many
/// rows, and gives zero below about 3e-8 of the rows' distance from the mean of `b`.
Tensor cdist(const Tensor& a, const Tensor& b, double ord = 2, bool by_product = false);
/// The same from each row of `x` to every later one, in the order of `triu_indices`.
Tensor pdist(const Tensor& x, double ord = 2);
/// Einstein's notation, as NumPy has it, such as `"...ij,...jk->...ik"`.
Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands);

/// These work on the last two axes, and treat the others as a batch. Decompositions run on the
/// host's LAPACK and finish before they return; for them, integers and half types become float32.
namespace linalg {

using ndloom::diagonal;
using ndloom::matmul;
using ndloom::matrix_transpose;
using ndloom::tensordot;
using ndloom::vecdot;
/// `norm`, under the name that the array API gives it.
inline Tensor vector_norm(const Tensor& x, const Axes& axes = {}, bool keepdims = false,
                          double ord = 2) {
  return norm(x, axes, keepdims, ord);
}

/// The product of every element of one vector with every element of another.
Tensor outer(const Tensor& a, const Tensor& b);
/// The cross product of three-element vectors along `axis`.
Tensor cross(const Tensor& a, const Tensor& b, std::int64_t axis = -1);
/// The product of a chain of matrices, bracketed to take the fewest multiplications. The first and
/// the last may be vectors.
Tensor multi_dot(const std::vector<Tensor>& factors);
/// The Hermitian matrix that has the lower triangle of `x`.
Tensor mirror_lower(const Tensor& x);
/// The sum of a diagonal, `offset` places above the main one.
Tensor trace(const Tensor& x, std::int64_t offset = 0, std::optional<DType> dtype = {});
/// `x` times itself `n` times; for a negative `n`, its inverse.
Tensor matrix_power(const Tensor& x, std::int64_t n);
/// The matrix exponential, computed in 64 bits on the matrix's own device.
Tensor matrix_exp(const Tensor& x);
/// `ord` is `"fro"`, `"nuc"`, or plus or minus 1, 2 or infinity.
Tensor matrix_norm(const Tensor& x, bool keepdims = false,
                   const std::variant<double, std::string>& ord = "fro");

/// Both throw for a singular matrix, and warn for one that is singular to working precision.
Tensor inv(const Tensor& x);
/// `b` is one vector, or matrices whose columns are each solved for.
Tensor solve(const Tensor& a, const Tensor& b);
/// The same, reading only one triangle of `a`, and not its diagonal if that is known to be ones.
Tensor solve_triangular(const Tensor& a, const Tensor& b, bool upper, bool unit_diagonal = false);
/// `inv` and `solve` under `tensordot`: over the first `count` axes of `x`, and over as many of `a`
/// as `b` has. `axes` of `a` first move to its end.
Tensor tensorinv(const Tensor& x, std::int64_t count = 2);
Tensor tensorsolve(const Tensor& a, const Tensor& b, const Dims& axes = {});
/// The condition number in a `matrix_norm`. It does not throw for a singular matrix.
Tensor cond(const Tensor& x, const std::variant<double, std::string>& ord = 2.0);
/// The determinant; and its sign with the logarithm of its size, which does not overflow.
Tensor det(const Tensor& x);
struct SignAndLog {
  Tensor sign;
  Tensor logabsdet;
};
SignAndLog slogdet(const Tensor& x);
/// The logarithm of the determinant; NaN where a real one is negative.
Tensor logdet(const Tensor& x);
/// Reads the lower triangle. Throws unless the matrix is positive definite.
Tensor cholesky(const Tensor& x, bool upper = false);
struct CholeskyAndInfo {
  Tensor lower;
  /// int32: zero, or the order of the first leading minor that is not positive definite.
  Tensor info;
};
/// Does not throw for such a matrix, whose factor is then unfinished.
CholeskyAndInfo cholesky_with_info(const Tensor& x);
/// `solve`, for the matrix of which `factor` is the `cholesky` factor.
Tensor cholesky_solve(const Tensor& factor, const Tensor& b, bool upper = false);
/// `inv`, for the same.
Tensor cholesky_inverse(const Tensor& factor, bool upper = false);

struct Lu {
  Tensor p;
  /// Has ones on its diagonal.
  Tensor l;
  Tensor u;
};
/// The factors of `p @ l @ u`, by partial pivoting. A singular matrix has them, but no gradient.
Lu lu(const Tensor& x);
struct PackedLu {
  /// `l` below the diagonal, and `u` on and above it.
  Tensor lu;
  /// int32: step `i` exchanged row `i` with row `pivots[i]`.
  Tensor pivots;
};
PackedLu lu_factor(const Tensor& x);
/// The factors that `lu` gives, from those of `lu_factor`.
Lu lu_unpack(const Tensor& packed, const Tensor& pivots);
/// `solve`, for the matrix that `lu_factor` took apart, or with `adjoint` its conjugate transpose.
Tensor lu_solve(const Tensor& packed, const Tensor& pivots, const Tensor& b, bool adjoint = false);

struct Qr {
  Tensor q;
  Tensor r;
};
/// `mode` is `reduced` or `complete`.
Qr qr(const Tensor& x, std::string_view mode = "reduced");

struct Svd {
  Tensor u;
  /// Largest first.
  Tensor s;
  Tensor vh;
};
Svd svd(const Tensor& x, bool full_matrices = true);
/// The singular values alone.
Tensor svdvals(const Tensor& x);
/// Both ignore singular values up to `rtol` times the largest; by default, the longer side times
/// the dtype's precision.
Tensor pinv(const Tensor& x, const std::optional<Operand>& rtol = {});
Tensor matrix_rank(const Tensor& x, const std::optional<Operand>& rtol = {});
/// These ignore singular values up to `atol` too. Where that is positive, `rtol` is by default
/// zero.
Tensor pinv_with_atol(const Tensor& x, const std::optional<Operand>& rtol, const Operand& atol);
Tensor matrix_rank_with_atol(const Tensor& x, const std::optional<Operand>& rtol,
                             const Operand& atol);

struct LeastSquares {
  Tensor solution;
  /// For each column, the sum of the squares of `a @ solution - b`.
  Tensor residuals;
  Tensor rank;
  Tensor singular_values;
};
/// The shortest `x` that brings `a @ x` closest to `b`, which is as for `solve`. `rtol` is
/// `pinv`'s.
LeastSquares lstsq(const Tensor& a, const Tensor& b, const std::optional<Operand>& rtol = {});

struct Eigensystem {
  Tensor eigenvalues;
  /// As columns of length one.
  Tensor eigenvectors;
};
/// The results are complex.
Eigensystem eig(const Tensor& x);
Tensor eigvals(const Tensor& x);
/// For a Hermitian matrix, of which they read the lower triangle. The values ascend.
Eigensystem eigh(const Tensor& x);
Tensor eigvalsh(const Tensor& x);

}  // namespace linalg

using linalg::trace;

}  // namespace ndloom
