#pragma once

#include <mutex>

#include "gpu/cuda_api.h"
#include "gpu/cuda_libraries.h"
#include "gpu/driver.h"

namespace ndloom::gpu {

/// Matrix products on one device, whose context must be current in every call.
class Cublas {
 public:
  explicit Cublas(int newest) : api_(open_from_cuda("cublas", newest)) {}

  void multiply(const LibraryProduct& product);

 private:
  NDLOOM_FUNCTION_TABLE(Api, NDLOOM_CUBLAS_FUNCTIONS);

  void check(int status, bool is_starting = false) const;

  Api api_;
  std::mutex mutex_;
  void* handle_ = nullptr;
};

}  // namespace ndloom::gpu
