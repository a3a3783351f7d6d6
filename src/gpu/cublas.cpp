#include "gpu/cublas.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "core/element.h"
#include "core/fail.h"
#include "core/geometry.h"
#include "kernel/program.h"

namespace ndloom::gpu {
namespace {

constexpr std::int64_t kLargest = std::numeric_limits<int>::max();

/// cuBLAS counts by columns, so it sees a row-major matrix as that matrix's transpose.
struct Operand {
  const void* data;
  int form;
  int pitch;
};

std::optional<Operand> operand_for(const kernel::Matrices& matrices, std::int64_t rows,
                                   std::int64_t columns, DType dtype) {
  const void* data =
      static_cast<const std::byte*>(matrices.storage->data()) + matrices.offset * itemsize(dtype);
  const auto as = [&](int form, std::int64_t lines, std::int64_t pitch, std::int64_t length,
                      std::int64_t step) -> std::optional<Operand> {
    if (lines == 1) pitch = length;
    if ((length > 1 && step != 1) || pitch < length || pitch > kLargest) return std::nullopt;
    return Operand{data, form, static_cast<int>(pitch)};
  };
  const auto stored =
      as(cuda::kAsStored, rows, matrices.row_stride, columns, matrices.column_stride);
  return stored ? stored
                : as(cuda::kTransposed, columns, matrices.column_stride, rows, matrices.row_stride);
}

}  // namespace

bool Cublas::multiply(const kernel::MatmulCall& call) {
  Shape batch = call.batch;
  Strides a_steps = call.a.batch_strides;
  Strides b_steps = call.b.batch_strides;
  kernel::merge_axes(batch, {&a_steps, &b_steps});
  const std::int64_t count = product(batch);
  const std::int64_t a_step = batch.empty() ? 0 : a_steps[0];
  const std::int64_t b_step = batch.empty() ? 0 : b_steps[0];
  const auto a = operand_for(call.a, call.m, call.k, call.dtype);
  const auto b = operand_for(call.b, call.k, call.n, call.dtype);
  if (!is_inexact(call.dtype) || !a || !b || batch.size() > 1 || std::min(a_step, b_step) < 0 ||
      std::max({call.m, call.n, call.k, count}) > kLargest) {
    return false;
  }

  const std::scoped_lock lock(mutex_);
  // Creating a handle takes device memory. If there is none, the generated kernel still works.
  if (handle_ == nullptr && api_.cublasCreate_v2(&handle_) != 0) {
    handle_ = nullptr;
    return false;
  }
  const std::array routines{api_.cublasSgemmStridedBatched, api_.cublasDgemmStridedBatched,
                            api_.cublasCgemmStridedBatched, api_.cublasZgemmStridedBatched};
  alignas(16) const Element one = encode(1, call.dtype, "matmul");
  alignas(16) const Element zero{};
  const auto n = static_cast<int>(call.n);
  const int status = routines[static_cast<int>(call.dtype) - static_cast<int>(DType::Float32)](
      handle_, b->form, a->form, n, static_cast<int>(call.m), static_cast<int>(call.k),
      one.bytes.data(), b->data, b->pitch, b_step, a->data, a->pitch, a_step, zero.bytes.data(),
      call.out->data(), n, call.m * call.n, static_cast<int>(count));
  if (status != 0)
    fail(ErrorKind::Device, "matmul: cuBLAS: {}", api_.cublasGetStatusString(status));
  return true;
}

}  // namespace ndloom::gpu
