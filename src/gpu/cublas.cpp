#include "gpu/cublas.h"

#include "core/element.h"
#include "core/fail.h"
#include "core/promotion.h"

namespace ndloom::gpu {
namespace {

int cuda_type(DType dtype) {
  switch (dtype) {
    case DType::Float16: return cuda::kFloat16;
    case DType::BFloat16: return cuda::kBFloat16;
    case DType::Float32: return cuda::kFloat32;
    case DType::Float64: return cuda::kFloat64;
    case DType::Complex64: return cuda::kComplex64;
    default: return cuda::kComplex128;
  }
}

}  // namespace

void Cublas::check(int status, bool is_starting) const {
  if (status == 0) return;
  // A start that finds no memory may report only that it did not happen.
  const bool is_exhausted =
      status == cuda::kAllocationFailed || (is_starting && status == cuda::kNotInitialised);
  fail(is_exhausted ? ErrorKind::OutOfMemory : ErrorKind::Device, "matmul: cuBLAS: {}",
       api_.cublasGetStatusString(status));
}

void Cublas::multiply(const LibraryProduct& product) {
  const std::scoped_lock lock(mutex_);
  if (handle_ == nullptr) {
    void* created = nullptr;
    check(api_.cublasCreate_v2(&created), true);
    handle_ = created;
    check(api_.cublasSetMathMode(handle_, cuda::kNoNarrowSums));
  }
  const DType computed = compute_dtype(product.dtype);
  alignas(16) const Element one = encode(1, computed, "matmul");
  alignas(16) const Element zero{};
  const auto form = [](const LibraryProduct::Side& side) {
    return side.is_transposed ? cuda::kTransposed : cuda::kAsStored;
  };
  // cuBLAS counts by columns, so it sees each matrix as its transpose, and the two change places.
  const auto& [a, b] = product.sides;
  const int type = cuda_type(product.dtype);
  check(api_.cublasGemmStridedBatchedEx(
      handle_, form(b), form(a), product.n, product.m, product.k, one.bytes.data(), b.data, type,
      b.pitch, b.step, a.data, type, a.pitch, a.step, zero.bytes.data(), product.out,
      cuda_type(product.out_dtype), product.n, std::int64_t{product.m} * product.n, product.count,
      real_dtype(computed) == DType::Float32 ? cuda::kComputeInFloat32 : cuda::kComputeInFloat64,
      cuda::kDefaultAlgorithm));
}

}  // namespace ndloom::gpu
