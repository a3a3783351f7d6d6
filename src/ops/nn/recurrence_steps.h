#pragma once

#include "kernel/primitives/recurrence.h"
#include "ndloom/recurrence.h"

// The steps of one recurrent layer in one direction. The arguments have been checked, and all but
// the weights are in the dtype to compute in.
namespace ndloom::ops {

/// `terms` is the input times its weight, plus its bias.
RecurrentState recurrent_step(kernel::RecurrentCell cell, const Tensor& terms,
                              const RecurrentWeights& weights, const RecurrentState& state);

/// `terms` has the shape `(steps, batch, gate_width)`. `lengths` is int64, or undefined.
Recurred recurrent_steps(const kernel::RecurrentLayer& layer, const Tensor& terms,
                         const RecurrentWeights& weights, const RecurrentState& state,
                         const Tensor& lengths);

}  // namespace ndloom::ops
