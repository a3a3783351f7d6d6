#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/primitives/move.h"

namespace ndloom::kernel {

enum class Fold : std::uint8_t { Product, Maximum, Minimum };

/// A scatter that adds, with another operation in the place of the sum. It takes signed integers
/// and real floats of 32 and 64 bits.
struct ScatterFold : Move {
  static constexpr std::string_view kName = "scatter_fold";

  Fold fold;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it is called by its own type.
  Summary summary(const Operands& operands) const {
    Summary result = Move::summary(operands);
    result.operation = "scatter_reduce";
    return result;
  }
};

}  // namespace ndloom::kernel
