#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ndloom/pooling.h"

// What pooling and resampling share.
namespace ndloom::ops {

/// The shape and layout of images. It holds no tensor, so gradients can keep it.
struct ImageLayout {
  /// Throws unless `x` has an axis of space.
  ImageLayout(const Tensor& x, std::string_view name);

  Dims lengths() const { return {shape.begin() + 2, shape.end()}; }
  /// The layout of a result. Throws if even one of its channels is too large for the device.
  ImageLayout resized(const Dims& lengths) const;
  Tensor allocate(DType dtype) const;
  /// `x`, which has this shape, in this layout and with no gaps; a copy only if need be.
  Tensor arrange(const Tensor& x) const;
  /// `x` with its axes of space as one.
  static Tensor flatten(const Tensor& x);

  std::string_view operation;
  Shape shape;
  Device device;
  bool channels_last;
};

/// `given` with an entry for each of `rank` axes. Throws unless each is at least `least`.
Dims for_each_image_axis(const Dims& given, std::size_t rank, std::int64_t least,
                         std::string_view role, std::string_view operation);

/// How a window moves along one axis.
struct SlidingAxis {
  std::int64_t length;
  std::int64_t size;
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t before;
  std::int64_t after;
  std::int64_t stops;
};
/// Throws unless the window fits.
std::vector<SlidingAxis> sliding_axes(const Dims& lengths, const PoolWindow& window,
                                      const Dims& dilation, std::string_view operation);
Dims stops_of(const std::vector<SlidingAxis>& axes);

}  // namespace ndloom::ops
