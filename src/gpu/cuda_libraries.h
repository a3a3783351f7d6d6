#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/shared_library.h"

namespace ndloom::gpu {

/// One of CUDA's libraries, such as `nvrtc`, from NVIDIA's Python packages, a toolkit or the
/// system. The newest that is no newer than the CUDA release `newest` wins.
SharedLibrary open_from_cuda(std::string_view name, int newest);

/// Folders that may hold NVIDIA's Python packages. Call before any device is used.
void set_package_roots(std::vector<std::string> roots);

}  // namespace ndloom::gpu
