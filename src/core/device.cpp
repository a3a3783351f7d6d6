#include "ndloom/device.h"

namespace ndloom {

std::string to_string(Device device) {
  if (device.is_meta()) return "meta";
  return device.is_cpu() ? "cpu" : "gpu:" + std::to_string(device.index);
}

}  // namespace ndloom
