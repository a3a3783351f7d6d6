#pragma once

#include <mutex>

#include "gpu/cuda_api.h"
#include "gpu/library.h"
#include "kernel/primitives/matmul.h"

namespace ndloom::gpu {

/// Matrix products on one device, whose context must be current in every call.
class Cublas {
 public:
  explicit Cublas(int newest) : api_(Library::open_from_cuda("cublas", newest)) {}

  /// False for a dtype or a layout that cuBLAS does not take.
  bool multiply(const kernel::MatmulCall& call);

 private:
  NDLOOM_FUNCTION_TABLE(Api, NDLOOM_CUBLAS_FUNCTIONS);

  Api api_;
  std::mutex mutex_;
  void* handle_ = nullptr;
};

}  // namespace ndloom::gpu
