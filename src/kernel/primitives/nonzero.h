#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/primitive.h"

namespace ndloom::kernel {

/// The positions of the true elements of a row-major mask, in order. There is an int64 output for
/// each of its axes, with room for exactly those; or one row-major matrix, with a column for each.
struct Nonzero {
  static constexpr std::string_view kName = "nonzero";

  static std::int64_t work(const Operands& operands) {
    return operands.input().size + 4 * operands.output().size;
  }
  static Summary summary(const Operands& operands) {
    return summarise_whole("nonzero", operands, operands.input().shape);
  }
};

}  // namespace ndloom::kernel
