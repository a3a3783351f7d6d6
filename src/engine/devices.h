#pragma once

#include <string_view>
#include <vector>

#include "kernel/backend.h"

namespace ndloom::engine {

/// Throws, naming `operation`, if this machine has no such device.
kernel::Backend& backend_for(Device device, std::string_view operation = "device");

/// The CPU's backend and those of the other devices that have been used.
std::vector<kernel::Backend*> active_backends();

}  // namespace ndloom::engine
