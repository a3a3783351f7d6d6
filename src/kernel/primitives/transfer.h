#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "kernel/primitive.h"

namespace ndloom::kernel {

/// Copies a row-major array into a new one on another device.
struct Transfer {
  static constexpr std::string_view kName = "transfer";

  static std::int64_t work(const Operands& operands) {
    // A copy from a GPU waits for all its earlier work, which the caller should not have to.
    const Array& from = operands.input();
    return from.device().is_cpu() ? from.size : std::max(from.size, std::int64_t{1} << 20);
  }
  static Summary summary(const Operands& operands) {
    const Array& from = operands.input();
    const std::int64_t bytes = from.size * itemsize(from.dtype);
    return {from.device().is_cpu() ? "upload" : "download", DType::UInt8, {bytes}, bytes, bytes};
  }
};

}  // namespace ndloom::kernel
