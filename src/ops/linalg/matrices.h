#pragma once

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

  /// Both end the work. `vectors` is for matrices of one column.
  Tensor matrices(Device device);
  Tensor vectors(Device device);

 private:
  Tensor transposed_;
  std::shared_ptr<void> memory_;
};

}  // namespace ndloom::ops
