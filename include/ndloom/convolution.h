#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ndloom/tensor.h"

/// Convolution along one to three axes, as many as the weight has after its first two. `x` has the
/// axes (batch, channel, ...), or lacks the batch. Options hold one number, or one for each axis.
/// A result is row-major, or channels-last if it has two or three such axes and `x` or the weight
/// is so. Half types compute in float32 and round once.
namespace ndloom {

struct ConvOptions {
  Dims stride = {1};
  /// Added before each axis, and after it too unless `padding_after` is given.
  Dims padding = {0};
  Dims padding_after = {};
  /// In place of those two, pads so that a length becomes `ceil(length / stride)`. An odd element
  /// goes after.
  bool same = false;
  /// `zeros`, `reflect`, `replicate` or `circular`.
  std::string_view padding_mode = "zeros";
  Dims dilation = {1};
  std::int64_t groups = 1;
};
/// Correlates `x` with a `weight` of shape (out channels, in channels / groups, ...), and adds an
/// element of `bias` to each channel.
Tensor conv(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = {},
            const ConvOptions& options = {});

struct ConvTransposeOptions {
  Dims stride = {1};
  /// Cut from the start of each axis, and from its end too unless `padding_after` is given.
  Dims padding = {0};
  Dims padding_after = {};
  /// In place of those two, cuts so that a length becomes `length * stride`.
  bool same = false;
  /// Lengthens each axis at its end. It must be less than the stride or the dilation.
  Dims output_padding = {0};
  Dims dilation = {1};
  std::int64_t groups = 1;
};
/// The gradient of `conv` with respect to its input, plus `bias`. `weight` has the shape
/// (in channels, out channels / groups, ...).
Tensor conv_transpose(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = {},
                      const ConvTransposeOptions& options = {});

}  // namespace ndloom
