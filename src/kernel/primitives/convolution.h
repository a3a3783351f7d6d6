#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernel/primitive.h"

namespace ndloom::kernel {

/// The three arrays of a convolution. Any one follows from the other two, as the gradient of
/// `sum(output * conv(input, weight))`.
enum class ConvolutionPart : std::uint8_t { Input, Weight, Output };

/// Along each axis, tap `t` of output `o` reads the input at `o * stride + t * dilation - before`,
/// if there is one.
struct ConvolutionWindow {
  Dims stride;
  Dims dilation;
  Dims before;
  std::int64_t groups = 1;
};

/// The operands by their part, when `made` is the result and the inputs are the others in order.
std::array<const Array*, 3> convolution_parts(ConvolutionPart made, const Operands& operands);
std::int64_t convolution_work(ConvolutionPart made, const Operands& operands);

/// Makes one part from the other two. All are float32 or float64, except that the weight of a
/// float32 result may be a half type. None is empty, and the axes after the first two of each are
/// evenly spaced as one. The result has no gaps.
template <ConvolutionPart kMade>
struct Convolution : ConvolutionWindow {
  static constexpr std::string_view kName = kMade == ConvolutionPart::Output  ? "conv"
                                            : kMade == ConvolutionPart::Input ? "conv_transpose"
                                                                              : "conv_weight";
  static constexpr bool kFinishesTiles = kMade != ConvolutionPart::Weight;

  static std::int64_t work(const Operands& operands) { return convolution_work(kMade, operands); }
  static Summary summary(const Operands& operands) {
    return summarise_whole(std::string(kName), operands, operands.output().shape);
  }
};

}  // namespace ndloom::kernel
