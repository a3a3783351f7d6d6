#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "ndloom/dtype.h"

namespace ndloom::io {

/// A format's name for each dtype, in the order of `DType`; empty for one that it lacks.
struct DTypeTable {
  std::array<std::string_view, kDTypeCount> names;

  std::string_view name(DType dtype) const { return names[static_cast<std::size_t>(dtype)]; }
  std::optional<DType> find(std::string_view name) const {
    const auto* found = std::find(names.begin(), names.end(), name);
    if (name.empty() || found == names.end()) return std::nullopt;
    return static_cast<DType>(found - names.begin());
  }
};

/// The reverse of `to_string`.
inline std::optional<DType> dtype_named(std::string_view name) {
  for (std::size_t index = 0; index < kDTypeCount; ++index) {
    if (to_string(static_cast<DType>(index)) == name) return static_cast<DType>(index);
  }
  return std::nullopt;
}

}  // namespace ndloom::io
