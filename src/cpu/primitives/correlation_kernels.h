#pragma once

#include "cpu/epilogue.h"
#include "cpu/primitives/correlation.h"

namespace ndloom::cpu {

/// Multiply-adds that are worth handing to another thread.
inline constexpr std::int64_t kCorrelationGrain = std::int64_t{1} << 18;

/// Makes the result from the source and the weight, and finishes it if there is an `epilogue`. No
/// element depends on how the work is cut.
void correlate(const Correlation& correlation, const Epilogue* epilogue);
/// Makes the weight's taps from the source and the result.
void correlate_for_weight(Correlation correlation);
/// Makes any part of a depthwise convolution of row-major planes. False, with nothing done, for
/// other convolutions.
bool convolve_planes(kernel::ConvolutionPart made, const kernel::ConvolutionWindow& window,
                     const kernel::Operands& operands);

}  // namespace ndloom::cpu
