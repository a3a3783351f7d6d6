// What follows from the factors of a matrix, given those.

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/linalg.h"
#include "ndloom/operators.h"
#include "ndloom/sorting.h"
#include "ops/linalg/matrices.h"

namespace ndloom::linalg {
namespace {

/// For each row of `l @ u`, the row of the matrix that it is. Each exchange depends on those before
/// it, so the host makes them.
Tensor row_sources(const Tensor& packed, const Tensor& pivots, std::string_view operation) {
  const std::int64_t rows = packed.shape(-2);
  if (!is_integer(pivots.dtype()))
    fail(ErrorKind::DType, "{}: pivots must be integers, not {}", operation, pivots.dtype());
  Shape shape = ops::batch_shape(packed);
  shape.push_back(pivots.ndim() == 0 ? 0 : pivots.shape(-1));
  const std::int64_t steps = shape.back();
  if (pivots.ndim() == 0 || steps > rows || !broadcasts_to(pivots.shape(), shape)) {
    fail(ErrorKind::Shape, "{}: pivots of shape {} do not belong to shape {}", operation,
         pivots.shape(), packed.shape());
  }
  const auto exchanges = broadcast_to(pivots, shape).to_vector<std::int64_t>();
  shape.back() = rows;
  std::vector<std::int64_t> sources(product(shape));
  const std::int64_t* other = exchanges.data();
  for (auto from = sources.begin(); from != sources.end(); from += rows) {
    std::iota(from, from + rows, 0);
    for (std::int64_t step = 0; step < steps; ++step, ++other) {
      if (*other < 0 || *other >= rows) {
        fail(ErrorKind::Index, "{}: the pivot {}, counted from zero, is out of range for {} rows",
             operation, *other, rows);
      }
      std::swap(from[step], from[*other]);
    }
  }
  return from_data(sources.data(), shape, DType::Int64, packed.device());
}

/// The rows of each matrix in the order of a vector of `sources`. Their batches broadcast.
Tensor reordered(const Tensor& x, const Tensor& sources) {
  const auto lifted = [rank = std::max(x.ndim(), sources.ndim() + 1)](Tensor part) {
    while (part.ndim() < rank) part = expand_dims(part, 0);
    return part;
  };
  return take_along_axis(lifted(x), lifted(expand_dims(sources, -1)), -2);
}

}  // namespace

Lu lu_unpack(const Tensor& packed, const Tensor& pivots) {
  const Tensor factors = ops::lapack_input(packed, false, "lu_unpack");
  const std::int64_t rows = factors.shape(-2);
  const std::int64_t k = std::min(rows, factors.shape(-1));
  const Tensor sources = row_sources(factors, pivots, "lu_unpack");
  return {copy(matrix_transpose(one_hot_mask(sources, rows))).astype(factors.dtype()),
          tril(factors(ellipsis, Slice{.stop = k}), -1) +
              eye(rows, k, 0, factors.dtype(), factors.device()),
          triu(factors(ellipsis, Slice{.stop = k}, Slice{}))};
}

Tensor lu_solve(const Tensor& packed, const Tensor& pivots, const Tensor& b, bool adjoint) {
  const Tensor factors = ops::lapack_input(packed, true, "lu_solve");
  if (b.ndim() == 1) return squeeze(lu_solve(factors, pivots, expand_dims(b, 1), adjoint), -1);
  if (b.ndim() == 0 || b.shape(-2) != factors.shape(-2)) {
    fail(ErrorKind::Shape, "lu_solve: shapes {} and {} do not share an inner length",
         packed.shape(), b.shape());
  }
  broadcast(ops::batch_shape(factors), ops::batch_shape(b), "lu_solve");
  const Tensor sources = row_sources(factors, pivots, "lu_solve");
  if (!adjoint) {
    const Tensor halfway = solve_triangular(factors, reordered(b, sources), false, true);
    return solve_triangular(factors, halfway, true);
  }
  const Tensor mirrored = ops::adjoint(factors);
  const Tensor halfway = solve_triangular(mirrored, b, false);
  return reordered(solve_triangular(mirrored, halfway, true, true), argsort(sources));
}

Tensor cholesky_inverse(const Tensor& factor, bool upper) {
  const Tensor given = ops::lapack_input(factor, true, "cholesky_inverse");
  const Tensor identity = eye(given.shape(-1), given.shape(-1), 0, given.dtype(), given.device());
  const Tensor inverse = solve_triangular(upper ? ops::adjoint(given) : given, identity, false);
  // One product, which makes the result exactly symmetric; and column-major, as `inv`'s is.
  return matrix_transpose(matmul(matrix_transpose(inverse), conj(inverse)));
}

}  // namespace ndloom::linalg
