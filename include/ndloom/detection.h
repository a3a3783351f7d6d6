#pragma once

#include <cstdint>
#include <optional>

#include "ndloom/tensor.h"

/// What object detectors need. A box is `(left, top, right, bottom)` along the last axis.
namespace ndloom {

/// The area that each of `a` shares with each of `b`, over the area that they cover together. The
/// result has the other axes of `a`, and then those of `b`. Boxes that do not meet give zero.
Tensor box_iou(const Tensor& a, const Tensor& b);

/// The positions, as int64, of the rows of `boxes` that survive non-maximum suppression. The rows
/// are in order of preference, and a survivor removes each later one of its own group whose
/// `box_iou` with it is above `threshold`.
Tensor suppress_overlaps(const Tensor& boxes, double threshold,
                         const std::optional<Tensor>& groups = {});

/// Pairs rows with columns, from the greatest score down, while that is above `threshold` and there
/// are fewer than `limit` pairs. Gives each row's column as int64, or -1.
Tensor match_greedily(const Tensor& scores, double threshold,
                      std::optional<std::int64_t> limit = {});

/// These pool `regions` of `(batch, channel, height, width)` images, into the shape
/// `(region, channel, size...)`. A region is the number of its image and then a box, which is
/// multiplied by `scale`. No gradient flows to the regions.

/// The greatest of each cell, after rounding the box to whole pixels; zero for an empty cell.
Tensor roi_max_pool(const Tensor& x, const Tensor& regions, const Dims& size, double scale = 1);

/// The mean of `samples` by `samples` bilinear readings in each cell; by default, about one for
/// each pixel. If `aligned`, a pixel's centre lies at a half rather than at a whole coordinate.
Tensor roi_align(const Tensor& x, const Tensor& regions, const Dims& size, double scale = 1,
                 std::optional<std::int64_t> samples = {}, bool aligned = true);

}  // namespace ndloom
