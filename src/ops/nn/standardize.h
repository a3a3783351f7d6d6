#pragma once

#include <optional>
#include <string_view>

#include "kernel/primitives/norm.h"
#include "ndloom/tensor.h"

namespace ndloom::ops {

struct Standardized {
  Tensor values;
  /// If asked for: in float64 and unrecorded, each sample's groups' means, then their sums of
  /// squared deviations. Its shape is `(2, samples, groups)`.
  Tensor moments;
};

/// Runs the norms' kernel and records its gradient. All three tensors have no gaps, and one dtype.
/// The parameters are row-major, and `norm` learns here which of them there are. If it
/// `copies_input`, the tape keeps that copy, so `x` may be overwritten.
Standardized standardize(kernel::Norm norm, const Tensor& x, const std::optional<Tensor>& weight,
                         const std::optional<Tensor>& bias, bool with_moments,
                         std::string_view operation);

}  // namespace ndloom::ops
