#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernel/backend.h"

// The machine's GPUs. They are looked for once, when first asked about.
namespace ndloom::gpu {

/// Does not start CUDA in this process.
int device_count();
/// Throws, naming `operation` and saying what to do, if there is no such GPU.
kernel::Backend& backend(int index, std::string_view operation);
/// Those that `backend` has handed out in this process.
std::vector<kernel::Backend*> active_backends();
/// One line for each GPU, and one for each driver that is unavailable.
std::vector<std::string> describe_devices();

}  // namespace ndloom::gpu
