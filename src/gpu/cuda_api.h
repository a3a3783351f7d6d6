#pragma once

#include <cstddef>

// The parts of NVIDIA's interfaces that are used, so that building needs none of its headers.
// Handles and device addresses are `void*`, and enumerations `int`. A test checks all of it
// against the real headers.
namespace ndloom::gpu::cuda {

inline constexpr const char* kDriverLibrary = "libcuda.so.1";

inline constexpr int kOutOfMemory = 2;
inline constexpr int kComputeCapabilityMajor = 75;
inline constexpr int kComputeCapabilityMinor = 76;
inline constexpr int kAsStored = 0;
inline constexpr int kTransposed = 1;
inline constexpr int kNotInitialised = 1;
inline constexpr int kAllocationFailed = 3;
inline constexpr int kFloat32 = 0;
inline constexpr int kFloat64 = 1;
inline constexpr int kFloat16 = 2;
inline constexpr int kComplex64 = 4;
inline constexpr int kComplex128 = 5;
inline constexpr int kBFloat16 = 14;
inline constexpr int kComputeInFloat32 = 68;
inline constexpr int kComputeInFloat64 = 70;
inline constexpr int kDefaultAlgorithm = -1;
/// Partial sums stay in the type that is computed in, even where the result is narrower.
inline constexpr int kNoNarrowSums = 16;

// clang-format off
#define NDLOOM_CUDA_FUNCTIONS(FUNCTION)                                                           \
  FUNCTION(int, cuInit, unsigned)                                                                 \
  FUNCTION(int, cuDriverGetVersion, int*)                                                         \
  FUNCTION(int, cuGetErrorString, int, const char**)                                              \
  FUNCTION(int, cuDeviceGetCount, int*)                                                           \
  FUNCTION(int, cuDeviceGet, int*, int)                                                           \
  FUNCTION(int, cuDeviceGetName, char*, int, int)                                                 \
  FUNCTION(int, cuDeviceGetAttribute, int*, int, int)                                             \
  FUNCTION(int, cuDeviceTotalMem_v2, std::size_t*, int)                                           \
  FUNCTION(int, cuDevicePrimaryCtxRetain, void**, int)                                            \
  FUNCTION(int, cuCtxPushCurrent_v2, void*)                                                       \
  FUNCTION(int, cuCtxPopCurrent_v2, void**)                                                       \
  FUNCTION(int, cuStreamSynchronize, void*)                                                       \
  FUNCTION(int, cuMemAlloc_v2, void**, std::size_t)                                               \
  FUNCTION(int, cuMemFree_v2, void*)                                                              \
  FUNCTION(int, cuMemcpyHtoD_v2, void*, const void*, std::size_t)                                 \
  FUNCTION(int, cuMemcpyDtoH_v2, void*, void*, std::size_t)                                       \
  FUNCTION(int, cuModuleLoadData, void**, const void*)                                            \
  FUNCTION(int, cuModuleUnload, void*)                                                            \
  FUNCTION(int, cuModuleGetFunction, void**, void*, const char*)                                  \
  FUNCTION(int, cuLaunchKernel, void*, unsigned, unsigned, unsigned, unsigned, unsigned,          \
           unsigned, unsigned, void*, void**, void**)

#define NDLOOM_NVRTC_FUNCTIONS(FUNCTION)                                                          \
  FUNCTION(int, nvrtcVersion, int*, int*)                                                         \
  FUNCTION(const char*, nvrtcGetErrorString, int)                                                 \
  FUNCTION(int, nvrtcGetNumSupportedArchs, int*)                                                  \
  FUNCTION(int, nvrtcGetSupportedArchs, int*)                                                     \
  FUNCTION(int, nvrtcCreateProgram, void**, const char*, const char*, int, const char* const*,    \
           const char* const*)                                                                    \
  FUNCTION(int, nvrtcDestroyProgram, void**)                                                      \
  FUNCTION(int, nvrtcCompileProgram, void*, int, const char* const*)                              \
  FUNCTION(int, nvrtcGetProgramLogSize, void*, std::size_t*)                                      \
  FUNCTION(int, nvrtcGetProgramLog, void*, char*)                                                 \
  FUNCTION(int, nvrtcGetCUBINSize, void*, std::size_t*)                                           \
  FUNCTION(int, nvrtcGetCUBIN, void*, char*)                                                      \
  FUNCTION(int, nvrtcGetPTXSize, void*, std::size_t*)                                             \
  FUNCTION(int, nvrtcGetPTX, void*, char*)

#define NDLOOM_CUBLAS_FUNCTIONS(FUNCTION)                                                         \
  FUNCTION(int, cublasCreate_v2, void**)                                                          \
  FUNCTION(const char*, cublasGetStatusString, int)                                               \
  FUNCTION(int, cublasSetMathMode, void*, int)                                                    \
  FUNCTION(int, cublasGemmStridedBatchedEx, void*, int, int, int, int, int, const void*,          \
           const void*, int, int, long long, const void*, int, int, long long, const void*,       \
           void*, int, int, long long, int, int, int)
// clang-format on

}  // namespace ndloom::gpu::cuda
