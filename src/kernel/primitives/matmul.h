#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/primitive.h"

namespace ndloom::kernel {

/// The product of two stacks of matrices, whose stacks broadcast, into a row-major output. All have
/// one dtype, which is not bool, except that a float32 output may have half inputs. Only a GPU
/// takes a half output, for which it adds up in float32. No length is zero.
struct Matmul {
  static constexpr std::string_view kName = "matmul";
  static constexpr bool kFinishesTiles = true;

  static std::int64_t work(const Operands& operands);
  static Summary summary(const Operands& operands);
};

/// A stack of matrices.
struct Matrices {
  Storage* storage;
  DType dtype;
  std::int64_t offset;
  Strides batch_strides;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

/// The operands as kernels see them: `a` (m x k) times `b` (k x n) at each position of `batch`.
struct MatmulCall {
  explicit MatmulCall(const Operands& operands);

  DType dtype;
  Shape batch;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  Matrices a;
  Matrices b;
  Storage* out;
};

}  // namespace ndloom::kernel
