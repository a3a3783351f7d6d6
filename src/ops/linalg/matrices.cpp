#include "ops/linalg/matrices.h"

#include <cmath>
#include <limits>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "core/thread_pool.h"
#include "engine/blocking.h"
#include "engine/profiler.h"
#include "ndloom/creation.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "tensor/node.h"

namespace ndloom::ops {
namespace {

/// Matrix elements that are worth handing to another thread.
constexpr std::int64_t kGrain = 4096;
/// Elements times the shorter side, from which a decomposition takes a noticeable time.
constexpr std::int64_t kInterruptibleWork = std::int64_t{1} << 28;

[[noreturn]] void fail_as_singular(std::string_view operation) {
  fail(ErrorKind::LinAlg,
       "backward: the matrix is singular to working precision, where this gradient of {} is not "
       "determined",
       operation);
}

}  // namespace

Tensor lapack_input(const Tensor& x, bool square, std::string_view operation) {
  if (x.ndim() < 2 || (square && x.shape(-1) != x.shape(-2))) {
    fail(ErrorKind::LinAlg, "{}: shape {} is no {}matrix", operation, x.shape(),
         square ? "square " : "");
  }
  if (std::max(x.shape(-1), x.shape(-2)) > std::numeric_limits<int>::max()) {
    fail(ErrorKind::LinAlg, "{}: shape {} is too large for LAPACK", operation, x.shape());
  }
  return x.astype(is_inexact(x.dtype()) ? compute_dtype(x.dtype()) : DType::Float32);
}

void require_finite(const Tensor& x, std::string_view operation) {
  if (!all(isfinite(x)).item<bool>())
    fail(ErrorKind::LinAlg, "{}: the matrix holds a NaN or an infinity", operation);
}

Shape batch_shape(const Tensor& x) { return {x.shape().begin(), x.shape().end() - 2}; }

Tensor adjoint(const Tensor& x) { return matrix_transpose(is_complex(x.dtype()) ? conj(x) : x); }

Tensor as_row(const Tensor& vectors) { return expand_dims(vectors, -2); }
Tensor as_column(const Tensor& vectors) { return expand_dims(vectors, -1); }

Tensor on_diagonal(const Tensor& vectors) {
  return eye(vectors.shape(-1), vectors.shape(-1), 0, DType::Bool, vectors.device());
}
Tensor diagonal_matrices(const Tensor& vectors) {
  return where(on_diagonal(vectors), as_row(vectors), 0);
}

double epsilon_of(DType dtype) { return real_dtype(dtype) == DType::Float32 ? 0x1p-23 : 0x1p-52; }

Tensor scaled_divide(const Tensor& a, const Tensor& b) {
  if (!is_tracked(b)) return a / b;
  const Tensor size = abs(b.detach());
  return a / (b / size) / size;
}

Tensor over_factor(const Tensor& b, const Tensor& u, const Tensor& terms,
                   std::string_view operation) {
  const double epsilon = epsilon_of(u.dtype());
  const Tensor pivots = abs(diagonal(u.detach()));
  const Tensor lost = (pivots <= terms * (kRoundings * epsilon)) & isfinite(pivots);
  const auto solved = [&] { return adjoint(linalg::solve_triangular(u, adjoint(b), true)); };
  if (!any(lost).item<bool>()) return solved();
  // A column of `b` that is as small as its pivot has lost no digits, though its derivative has.
  const Tensor lengths = norm(b.detach(), -2);
  const Tensor needed = lengths > norm(lengths, -1, true) * std::sqrt(epsilon);
  if (any((lost & needed) | (pivots == 0)).item<bool>()) fail_as_singular(operation);
  const Tensor result = solved();
  const Tensor unsafe = any(lost & (lengths > 0));
  return with_gradient(std::string(operation), {result}, {result.detach()}, {unsafe},
                       [operation](const Tensors& saved, const Tensors& g) {
                         if (saved[0].item<bool>()) fail_as_singular(operation);
                         return g;
                       })[0];
}

HostMatrices::HostMatrices(const Tensor& x)
    : transposed_(copy(matrix_transpose(x.detach())).to(Device::cpu())),
      memory_(transposed_.share()) {}

HostMatrices::HostMatrices(const Shape& batch, std::int64_t rows, std::int64_t columns,
                           DType dtype) {
  Shape shape = batch;
  shape.push_back(columns);
  shape.push_back(rows);
  transposed_ = zeros(shape, dtype);
  diagonal(transposed_).assign(1);
  memory_ = transposed_.share();
}

cpu::lapack::Matrix HostMatrices::at(std::int64_t index) const {
  const Array& all = array_of(transposed_);
  const std::int64_t rows = all.shape.back();
  const std::int64_t columns = all.shape[all.shape.size() - 2];
  return {all.dtype, static_cast<int>(rows), static_cast<int>(columns),
          static_cast<std::byte*>(memory_.get()) + index * rows * columns * itemsize(all.dtype)};
}

void HostMatrices::for_each(FunctionRef<void(std::int64_t)> body) const {
  if (transposed_.size() == 0) return;
  cpu::lapack::library_name();  // Loading changes the environment, so no worker should do it.
  const std::int64_t elements = transposed_.shape(-1) * transposed_.shape(-2);
  const engine::Blocking blocking;
  const auto run = [&] {
    parallel_for(transposed_.size() / elements, ceil_div(kGrain, elements),
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t index = begin; index < end; ++index) body(index);
                 });
  };
  if (!engine::is_profiling()) return run();
  const std::int64_t bytes = transposed_.size() * itemsize(transposed_.dtype());
  engine::record_kernel(
      {.kind = "lapack",
       .operations = {"decomposition"},
       .size = text("{} {}x{}", transposed_.dtype(), transposed_.shape(-1), transposed_.shape(-2)),
       .bytes_read = bytes,
       .bytes_written = bytes},
      run);
}

void HostMatrices::for_each_interruptibly(std::function<void(std::int64_t)> body) const {
  const std::int64_t side = std::min(transposed_.shape(-1), transposed_.shape(-2));
  if (transposed_.size() * side < kInterruptibleWork) return for_each(body);
  cpu::lapack::library_name();
  engine::run_abandonably([own = *this, body = std::move(body)] { own.for_each(body); });
}

Tensor HostMatrices::matrices(Device device) {
  memory_.reset();
  return matrix_transpose(transposed_.to(device)).detach();
}

Tensor HostMatrices::vectors(Device device) { return squeeze(matrices(device), -1).detach(); }

}  // namespace ndloom::ops
