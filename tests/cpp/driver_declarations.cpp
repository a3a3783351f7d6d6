// Compiles only if the declarations that the GPU drivers use agree with the vendors' headers.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <nvrtc.h>

#include <type_traits>

#include "gpu/cuda_api.h"
#include "gpu/opencl_api.h"

namespace {

using namespace ndloom::gpu::cuda;
using namespace ndloom::gpu::opencl;

/// Passed in the same register and the same width. `void*` stands for any pointer; any other
/// pointer must point to something alike.
template <class Ours, class Theirs>
consteval bool alike() {
  using OurTarget = std::remove_cv_t<std::remove_pointer_t<Ours>>;
  if constexpr (sizeof(Ours) != sizeof(Theirs) || !std::is_scalar_v<Theirs> ||
                std::is_floating_point_v<Theirs>) {
    return false;
  } else if constexpr (!std::is_pointer_v<Ours>) {
    return !std::is_pointer_v<Theirs>;
  } else if constexpr (std::is_void_v<OurTarget>) {
    return std::is_pointer_v<Theirs> || std::is_same_v<Theirs, CUdeviceptr>;
  } else {
    return std::is_pointer_v<Theirs> &&
           alike<OurTarget, std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
  }
}

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
consteval bool agree(OurResult (* /*ours*/)(Ours...), TheirResult (* /*theirs*/)(Theirs...)) {
  return alike<OurResult, TheirResult>() && (alike<Ours, Theirs>() && ...);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CHECK(Result, name, ...) \
  static_assert(agree(std::add_pointer_t<Result(__VA_ARGS__)>(), name));
NDLOOM_CUDA_FUNCTIONS(CHECK)
NDLOOM_NVRTC_FUNCTIONS(CHECK)
namespace exported {
// For C++, the header adds an inline form with an older list of parameters.
constexpr cublasStatus_t (*cublasGemmStridedBatchedEx)(
    cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*, const void*,
    cudaDataType, int, long long, const void*, cudaDataType, int, long long, const void*, void*,
    cudaDataType, int, long long, int, cublasComputeType_t,
    cublasGemmAlgo_t) = ::cublasGemmStridedBatchedEx;
NDLOOM_CUBLAS_FUNCTIONS(CHECK)
}  // namespace exported
NDLOOM_OPENCL_FUNCTIONS(CHECK)
static_assert(!agree(std::add_pointer_t<int(int*, int)>(), cuDeviceTotalMem_v2));

static_assert(kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(kComputeCapabilityMajor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(kComputeCapabilityMinor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(kAsStored == CUBLAS_OP_N);
static_assert(kTransposed == CUBLAS_OP_T);
static_assert(kNotInitialised == CUBLAS_STATUS_NOT_INITIALIZED);
static_assert(kAllocationFailed == CUBLAS_STATUS_ALLOC_FAILED);
static_assert(kFloat32 == CUDA_R_32F);
static_assert(kFloat64 == CUDA_R_64F);
static_assert(kFloat16 == CUDA_R_16F);
static_assert(kComplex64 == CUDA_C_32F);
static_assert(kComplex128 == CUDA_C_64F);
static_assert(kBFloat16 == CUDA_R_16BF);
static_assert(kComputeInFloat32 == CUBLAS_COMPUTE_32F);
static_assert(kComputeInFloat64 == CUBLAS_COMPUTE_64F);
static_assert(kDefaultAlgorithm == CUBLAS_GEMM_DEFAULT);
static_assert(kNoNarrowSums == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);

static_assert(kAllocationFailure == CL_MEM_OBJECT_ALLOCATION_FAILURE);
static_assert(kOutOfHostMemory == CL_OUT_OF_HOST_MEMORY);
static_assert(kInvalidBufferSize == CL_INVALID_BUFFER_SIZE);
static_assert(kCpuType == CL_DEVICE_TYPE_CPU);
static_assert(kGpuType == CL_DEVICE_TYPE_GPU);
static_assert(kReadWrite == CL_MEM_READ_WRITE);
static_assert(kExactDivision == CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
static_assert(kDeviceMostThreads == CL_DEVICE_MAX_WORK_GROUP_SIZE);
static_assert(kDeviceLargestBuffer == CL_DEVICE_MAX_MEM_ALLOC_SIZE);
static_assert(kDeviceArgumentBytes == CL_DEVICE_MAX_PARAMETER_SIZE);
static_assert(kDeviceSingleConfig == CL_DEVICE_SINGLE_FP_CONFIG);
static_assert(kDeviceMemory == CL_DEVICE_GLOBAL_MEM_SIZE);
static_assert(kDeviceName == CL_DEVICE_NAME);
static_assert(kDriverVersion == CL_DRIVER_VERSION);
static_assert(kDeviceDoubleConfig == CL_DEVICE_DOUBLE_FP_CONFIG);
static_assert(kProgramBinarySizes == CL_PROGRAM_BINARY_SIZES);
static_assert(kProgramBinaries == CL_PROGRAM_BINARIES);
static_assert(kProgramBuildLog == CL_PROGRAM_BUILD_LOG);

}  // namespace
