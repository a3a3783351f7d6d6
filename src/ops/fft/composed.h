#pragma once

#include "ndloom/tensor.h"

namespace ndloom::ops {

/// The unscaled transform of each row of a complex matrix that is not empty, as elementwise
/// operations on its own device.
Tensor composed_fft(const Tensor& rows, bool inverse);

}  // namespace ndloom::ops
