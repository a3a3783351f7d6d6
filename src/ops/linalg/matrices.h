#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "core/function_ref.h"
#include "cpu/lapack.h"
#include "ndloom/tensor.h"

// What the operations on LAPACK share.
namespace ndloom::ops {

/// `x` in a dtype that LAPACK has. Throws unless it holds matrices, square ones if so asked.
Tensor lapack_input(const Tensor& x, bool square, std::string_view operation);
/// Iterative methods may not end on a NaN or an infinity.
void require_finite(const Tensor& x, std::string_view operation);

Shape batch_shape(const Tensor& x);
/// The conjugate transpose.
Tensor adjoint(const Tensor& x);
/// Vectors as matrices of one row, or of one column.
Tensor as_row(const Tensor& vectors);
Tensor as_column(const Tensor& vectors);
/// The mask of a diagonal as long as the vectors, and the matrices that hold them there.
Tensor on_diagonal(const Tensor& vectors);
Tensor diagonal_matrices(const Tensor& vectors);

/// The spacing, at one, of a dtype that LAPACK has.
double epsilon_of(DType dtype);
/// How many such steps a decomposition's rounding errors may come to.
inline constexpr double kRoundings = 16;

/// `a / b`, but its derivative does not square `b`, which could leave the range.
Tensor scaled_divide(const Tensor& a, const Tensor& b);
/// `b` times the inverse of the adjoint of the upper triangle `u`, for the gradient of `operation`.
/// `terms` is the size of what each diagonal element was computed from. Throws if the result would
/// depend on one that is nothing but rounding error.
Tensor over_factor(const Tensor& b, const Tensor& u, const Tensor& terms,
                   std::string_view operation);

/// A batch of column-major matrices on the host, for LAPACK to work in.
class HostMatrices {
 public:
  /// A copy.
  explicit HostMatrices(const Tensor& x);
  /// Starts as an identity, which is what a decomposition of an empty matrix leaves.
  HostMatrices(const Shape& batch, std::int64_t rows, std::int64_t columns, DType dtype);

  cpu::lapack::Matrix at(std::int64_t index) const;
  /// Calls `body` for each matrix, on the pool, unless they are empty.
  void for_each(FunctionRef<void(std::int64_t)> body) const;
  /// The same for a method that may take long. An interrupt leaves `body` running, so it must
  /// capture by value.
  void for_each_interruptibly(std::function<void(std::int64_t)> body) const;

  /// Both end the work. `vectors` is for matrices of one column.
  Tensor matrices(Device device);
  Tensor vectors(Device device);

 private:
  Tensor transposed_;
  std::shared_ptr<void> memory_;
};

}  // namespace ndloom::ops
