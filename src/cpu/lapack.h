#pragma once

#include <cstdint>
#include <string>

#include "ndloom/dtype.h"

// LAPACK, loaded on first use with no threads but the pool's. Every matrix is column-major with no
// gaps, and has no length of zero. The dtype is float32, float64 or complex; `a` is overwritten.
namespace ndloom::cpu::lapack {

/// A file to try before the system's libraries. Call before first use.
void set_bundled_library(std::string path);
/// The library in use, after loading it if need be. Throws if there is none.
std::string library_name();

struct Matrix {
  DType dtype;
  int rows;
  int columns;
  void* a;
};

/// Solves for the `count` columns of `b` in place. Returns the reciprocal of the estimated
/// condition number, or a negative number if the matrix is singular.
double solve(const Matrix& square, int count, void* b);
/// The same where `b` is the identity.
double invert(const Matrix& square, void* b);
/// The same for one triangle, whose diagonal may be taken as ones. False if it is singular.
bool solve_triangular(const Matrix& square, bool upper, bool unit_diagonal, int count, void* b);
/// Leaves both factors in `a`, and in `pivots` the row, counted from one, that each step chose.
void lu(const Matrix& matrix, int* pivots);
/// The determinant as `mantissa * 2^exponent`; the mantissa is a complex128.
void determinant(const Matrix& square, void* mantissa, double& exponent);
/// Leaves the factor in the lower triangle. Returns zero, or the order of the first leading minor
/// that is not positive definite.
int cholesky(const Matrix& square);
/// Leaves R in the upper triangle of `a`, and fills `q`, which has `q_columns` columns.
void qr(const Matrix& matrix, int q_columns, void* q);

/// The next three return false if they do not converge. Null vectors are not computed.
/// `u` and `vh` must start as identities.
bool svd(const Matrix& matrix, bool full, void* u, void* values, void* vh);
/// Reads the lower triangle, and leaves the vectors in `a` if they are wanted.
bool eigh(const Matrix& square, bool vectors, void* values);
/// The results are complex.
bool eig(const Matrix& square, void* values, void* vectors);

}  // namespace ndloom::cpu::lapack
