#pragma once

#include <string_view>
#include <vector>

#include "ndloom/tensor.h"

/// Reading images between their pixels. An image's axes are the batch, the channels, and one or
/// more of space. With `align_corners` its extent ends at the centres of its outer pixels, and
/// otherwise at their edges.
namespace ndloom {

/// A list has an entry for each axis of space, or one for them all.
struct Resizing {
  /// The result's lengths. By default they are those of the image times `scale`, rounded down.
  Dims size = {};
  /// How much the image is magnified. By default it is the ratio of the lengths.
  std::vector<double> scale = {};
  /// `nearest`, `nearest-exact` (which goes by the pixels' centres), `linear`, `cubic`, or `area`,
  /// which is `adaptive_avg_pool`. `bilinear`, `bicubic` and `trilinear` insist on a rank.
  std::string_view mode = "nearest";
  /// These two are for `linear` and `cubic`. `antialias` widens the filter as the image shrinks.
  bool align_corners = false;
  bool antialias = false;
};

/// Images of another size, whose channels are their fastest axis in memory if those of `x` are. The
/// nearest modes take any dtype, and the others floats and uint8. That is rounded after each axis,
/// from the last to the first, as image libraries do.
Tensor interpolate(const Tensor& x, const Resizing& resizing);

struct GridSampling {
  /// `bilinear`, `nearest` or `bicubic`, whatever the rank.
  std::string_view mode = "bilinear";
  /// What lies outside the image: `zeros`, its `border`, or its `reflection`.
  std::string_view padding_mode = "zeros";
  bool align_corners = false;
};

/// Images of two or three axes of space, read at the points of `grid`. Its shape is `(batch,
/// result's lengths..., coordinates)`; those run from -1 to 1, and the first is along the image's
/// last axis. A point with a NaN gives NaN. The result is row-major.
Tensor grid_sample(const Tensor& x, const Tensor& grid, const GridSampling& sampling = {});
/// The grid that applies a batch of 2x3 or 3x4 matrices to the pixels of images of `shape`.
Tensor affine_grid(const Tensor& theta, const Shape& shape, bool align_corners = false);

}  // namespace ndloom
