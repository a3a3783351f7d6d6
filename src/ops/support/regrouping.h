#pragma once

#include <string_view>

#include "core/function_ref.h"
#include "ops/support/selection.h"

namespace ndloom::ops {

/// Takes `old`, of shape `(outer, places, inner)`, `values`, of shape `(outer, count, inner)`, and
/// the vector of each value's place. Returns the places' new contents, and may write into `old`.
using Combine = FunctionRef<Tensor(const Tensor& old, const Tensor& values, const Tensor& places)>;

/// Writes into `x` what `combine` makes of the selected elements and of `values`, which have the
/// selection's shape. Half types are widened for it, and rounded once however often an index
/// repeats. Its cost follows the selection, whatever the size of `x`.
void combine_selected(const Tensor& x, const Selection& selection, const Tensor& values,
                      std::string_view operation, Combine combine);

}  // namespace ndloom::ops
