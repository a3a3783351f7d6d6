#include "ndloom/device.h"

namespace ndloom {

std::string to_string(Device device) {
  return device.is_cpu() ? "cpu" : "gpu:" + std::to_string(device.index);
}

}  // namespace ndloom
