#include "gpu/nvrtc.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "core/fail.h"

namespace ndloom::gpu {

void Nvrtc::check(int status) const {
  if (status != 0) fail(ErrorKind::Device, "NVRTC: {}", api_.nvrtcGetErrorString(status));
}

std::string Nvrtc::version() const {
  int major = 0;
  int minor = 0;
  check(api_.nvrtcVersion(&major, &minor));
  return text("{}.{}", major, minor);
}

int Nvrtc::nearest_architecture(int architecture) const {
  int count = 0;
  check(api_.nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check(api_.nvrtcGetSupportedArchs(known.data()));
  std::erase_if(known, [&](int candidate) { return candidate > architecture; });
  if (known.empty()) {
    fail(ErrorKind::Device, "NVRTC {} no longer compiles for sm_{}", version(), architecture);
  }
  return std::ranges::max(known);
}

std::string Nvrtc::compile(const std::string& source, int architecture) const {
  const int nearest = nearest_architecture(architecture);
  const bool exact = nearest == architecture;
  void* program = nullptr;
  check(api_.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<void*, int (*)(void**)> cleanup(&program, api_.nvrtcDestroyProgram);
  const auto fetch = [&](int (*get_size)(void*, std::size_t*), int (*get)(void*, char*)) {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  };

  const std::string target = text("--gpu-architecture={}_{}", exact ? "sm" : "compute", nearest);
  const std::string unroll = text("-DUNROLL={}", kUnroll);
  const std::array options{target.c_str(), unroll.c_str(), "--fmad=false", "-w"};
  if (api_.nvrtcCompileProgram(program, options.size(), options.data()) != 0) {
    fail(ErrorKind::Device, "NVRTC could not compile a kernel: {}",
         fetch(api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog).c_str());
  }
  return exact ? fetch(api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN)
               : fetch(api_.nvrtcGetPTXSize, api_.nvrtcGetPTX);
}

}  // namespace ndloom::gpu
