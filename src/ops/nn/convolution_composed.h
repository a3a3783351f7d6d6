#pragma once

#include <array>

#include "kernel/primitives/convolution.h"
#include "ndloom/tensor.h"

namespace ndloom::ops {

/// By `kernel::ConvolutionPart`.
using ConvolutionTensors = std::array<Tensor, 3>;

/// Fills the part `made` from the other two, by products with a bounded number of windows at a
/// time. None is empty or tracked, and all but the weight have the dtype to compute in.
void compose_convolution(kernel::ConvolutionPart made, const ConvolutionTensors& parts,
                         const kernel::ConvolutionWindow& window);

}  // namespace ndloom::ops
