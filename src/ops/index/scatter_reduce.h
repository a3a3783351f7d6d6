#pragma once

#include <optional>
#include <string_view>

#include "ops/support/selection.h"

namespace ndloom::ops {

/// Writes `values` into the selected places of `x`, or reduces them there as `scatter_reduce` says.
void reduce_selected(const Tensor& x, const Selection& selection, const Operand& values,
                     std::optional<std::string_view> reduce, bool include_self,
                     std::string_view operation);

}  // namespace ndloom::ops
