#pragma once

#include <string>

#include "gpu/cuda_api.h"
#include "gpu/cuda_libraries.h"

namespace ndloom::gpu {

/// NVIDIA's run-time compiler. It needs no GPU.
class Nvrtc {
 public:
  static constexpr int kUnroll = 4;

  /// `newest` is the latest major release of CUDA that will do.
  explicit Nvrtc(int newest) : api_(open_from_cuda("nvrtc", newest)) {}

  std::string version() const;
  /// Machine code for an architecture such as 90, or PTX if the card is newer than the compiler.
  std::string compile(const std::string& source, int architecture) const;

 private:
  NDLOOM_FUNCTION_TABLE(Api, NDLOOM_NVRTC_FUNCTIONS);

  void check(int status) const;
  int nearest_architecture(int architecture) const;

  Api api_;
};

}  // namespace ndloom::gpu
