#pragma once

#include <string_view>
#include "ops/support/selection.h"

namespace ndloom::ops {

/// A copy of `x` with `values` reduced into the selected places, as `scatter_reduce` says.
Tensor reduce_selected(const Tensor& x, const Selection& selection, const Operand& values,
                       std::string_view reduce, bool include_self);

}  // namespace ndloom::ops
