#pragma once

#include <limits>
#include <string_view>

#include "core/fail.h"

namespace ndloom::optim {

/// The values that a setting may have. None holds NaN or an infinity.
struct Range {
  double low;
  double high;
  std::string_view rule;

  void require(double value, std::string_view name, std::string_view operation) const {
    if (value >= low && value <= high) return;
    fail(ErrorKind::Value, "{}: {} is {}, but must {}", operation, name, value, rule);
  }
};

inline constexpr double kLargest = std::numeric_limits<double>::max();
inline constexpr Range kFinite{-kLargest, kLargest, "be finite"};
inline constexpr Range kNotNegative{0, kLargest, "be finite, and 0 or more"};
inline constexpr Range kAtLeastOne{1, kLargest, "be 1 or more"};
inline constexpr Range kFraction{0, 1, "lie from 0 to 1"};
inline constexpr Range kBelowOne{0, 1 - 0x1p-53, "be 0 or more, and below 1"};

}  // namespace ndloom::optim
