#pragma once

#include <cstdint>

#include "ndloom/tensor.h"

/// Random numbers from one process-wide Philox stream. For one seed and one sequence of calls they
/// do not depend on the engine or the thread count.
namespace ndloom::random {

/// Restarts the stream. A process that never calls this gets a seed from the operating system.
void seed(std::uint64_t value);

/// Evenly spread over `[low, high)`.
Tensor uniform(const Shape& shape, double low = 0, double high = 1, DType dtype = DType::Float32,
               Device device = {});
Tensor normal(const Shape& shape, double mean = 0, double std = 1, DType dtype = DType::Float32,
              Device device = {});

}  // namespace ndloom::random
