#pragma once

#include <cstddef>
#include <cstdint>

// The parts of OpenCL 1.2 that are used, so that building needs no headers. Handles are `void*`.
// A test checks all of it against the real headers.
namespace ndloom::gpu::opencl {

using Flags = std::uint64_t;
using Size = std::size_t;

inline constexpr int kAllocationFailure = -4;
inline constexpr int kOutOfHostMemory = -6;
inline constexpr int kInvalidBufferSize = -61;
inline constexpr Flags kCpuType = 1U << 1;
inline constexpr Flags kGpuType = 1U << 2;
inline constexpr Flags kReadWrite = 1U << 0;
inline constexpr Flags kExactDivision = 1U << 7;
inline constexpr unsigned kDeviceMostThreads = 0x1004;
inline constexpr unsigned kDeviceLargestBuffer = 0x1010;
inline constexpr unsigned kDeviceArgumentBytes = 0x1017;
inline constexpr unsigned kDeviceSingleConfig = 0x101B;
inline constexpr unsigned kDeviceMemory = 0x101F;
inline constexpr unsigned kDeviceName = 0x102B;
inline constexpr unsigned kDriverVersion = 0x102D;
inline constexpr unsigned kDeviceDoubleConfig = 0x1032;
inline constexpr unsigned kProgramBinarySizes = 0x1165;
inline constexpr unsigned kProgramBinaries = 0x1166;
inline constexpr unsigned kProgramBuildLog = 0x1183;

// clang-format off
#define NDLOOM_OPENCL_FUNCTIONS(FUNCTION)                                                         \
  FUNCTION(int, clGetPlatformIDs, unsigned, void**, unsigned*)                                    \
  FUNCTION(int, clGetDeviceIDs, void*, Flags, unsigned, void**, unsigned*)                        \
  FUNCTION(int, clGetDeviceInfo, void*, unsigned, Size, void*, Size*)                             \
  FUNCTION(void*, clCreateContext, const void*, unsigned, void* const*, void*, void*, int*)       \
  FUNCTION(void*, clCreateCommandQueue, void*, void*, Flags, int*)                                \
  FUNCTION(void*, clCreateBuffer, void*, Flags, Size, void*, int*)                                \
  FUNCTION(int, clReleaseMemObject, void*)                                                        \
  FUNCTION(int, clEnqueueWriteBuffer, void*, void*, unsigned, Size, Size, const void*, unsigned,  \
           const void*, void*)                                                                    \
  FUNCTION(int, clEnqueueReadBuffer, void*, void*, unsigned, Size, Size, void*, unsigned,         \
           const void*, void*)                                                                    \
  FUNCTION(void*, clCreateProgramWithSource, void*, unsigned, const char**, const Size*, int*)    \
  FUNCTION(void*, clCreateProgramWithBinary, void*, unsigned, void* const*, const Size*,          \
           const char**, int*, int*)                                                              \
  FUNCTION(int, clBuildProgram, void*, unsigned, void* const*, const char*, void*, void*)         \
  FUNCTION(int, clGetProgramBuildInfo, void*, void*, unsigned, Size, void*, Size*)                \
  FUNCTION(int, clGetProgramInfo, void*, unsigned, Size, void*, Size*)                            \
  FUNCTION(int, clReleaseProgram, void*)                                                          \
  FUNCTION(void*, clCreateKernel, void*, const char*, int*)                                       \
  FUNCTION(int, clSetKernelArg, void*, unsigned, Size, const void*)                               \
  FUNCTION(int, clEnqueueNDRangeKernel, void*, void*, unsigned, const Size*, const Size*,         \
           const Size*, unsigned, const void*, void*)                                             \
  FUNCTION(int, clFlush, void*)                                                                   \
  FUNCTION(int, clFinish, void*)
// clang-format on

}  // namespace ndloom::gpu::opencl
