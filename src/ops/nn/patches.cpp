// Windows of images as columns, and back.

#include <algorithm>
#include <utility>
#include <vector>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/elementwise.h"
#include "ndloom/manipulation.h"
#include "ndloom/pooling.h"
#include "ops/nn/images.h"
#include "ops/support/axes.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using PatchAxes = std::vector<ops::SlidingAxis>;

PatchAxes patch_axes(const Dims& lengths, const PatchWindow& window, std::string_view operation) {
  const Dims stride = window.stride.empty() ? Dims{1} : window.stride;
  return ops::sliding_axes(lengths, {window.size, stride, window.padding}, window.dilation,
                           operation);
}

/// (batch, channel, places in a window..., stops...).
Shape patches_shape(std::int64_t batch, std::int64_t channels, const PatchAxes& axes) {
  Shape shape{batch, channels};
  for (const ops::SlidingAxis& axis : axes) shape.push_back(axis.size);
  for (const ops::SlidingAxis& axis : axes) shape.push_back(axis.stops);
  return shape;
}

Tensor view_of_patches(const Tensor& padded, const PatchAxes& axes) {
  Strides strides = padded.strides();
  for (std::size_t i = 0; i < axes.size(); ++i) {
    strides.push_back(axes[i].stops > 1 ? strides[i + 2] * axes[i].stride : 0);
    strides[i + 2] *= axes[i].size > 1 ? axes[i].dilation : 0;
  }
  return as_strided(padded, patches_shape(padded.shape(0), padded.shape(1), axes), strides,
                    array_of(padded).offset);
}

/// Adds `patches` to `view`, in as few parts as keep each from overlapping itself.
void add_patches(const Tensor& view, const Tensor& patches, const PatchAxes& axes, std::size_t i) {
  if (i == axes.size()) {
    add(view, patches, view);
    return;
  }
  const ops::SlidingAxis& axis = axes[i];
  const std::int64_t places = ceil_div(axis.stride, axis.dilation);
  const bool by_stops = axis.stops < ceil_div(axis.size, places);
  const std::size_t cut = 2 + i + (by_stops ? axes.size() : 0);
  const std::int64_t step = by_stops ? 1 : places;
  for (std::int64_t start = 0; start < view.shape()[cut]; start += step) {
    const Slice part{start, start + step};
    add_patches(ops::along(view, cut, part), ops::along(patches, cut, part), axes, i + 1);
  }
}

}  // namespace

Tensor unfold(const Tensor& x, const PatchWindow& window) {
  const Dims lengths = ops::ImageLayout(x, "unfold").lengths();
  const PatchAxes axes = patch_axes(lengths, window, "unfold");
  checked_size(patches_shape(1, std::max<std::int64_t>(x.shape(1), 1), axes), "unfold");
  std::vector<std::pair<std::int64_t, std::int64_t>> widths(2);
  Shape shape{x.shape(0), x.shape(1), 1};
  bool is_padded = false;
  for (const ops::SlidingAxis& axis : axes) {
    widths.emplace_back(axis.before, axis.after);
    is_padded |= axis.before > 0;
    shape[1] *= axis.size;
    shape[2] *= axis.stops;
  }
  Tensor columns = new_tensor(shape, x.dtype(), x.device(), "unfold");
  if (columns.size() > 0) {
    const Tensor patches = view_of_patches(is_padded ? pad(x.detach(), widths) : x.detach(), axes);
    reshape(columns, patches.shape()).assign(patches);
  }
  if (is_tracked(x)) {
    record("unfold", columns, {&x},
           [=](Node&, std::size_t, const Tensor& g) { return fold(g, lengths, window); });
  }
  return columns;
}

Tensor fold(const Tensor& columns, const Dims& size, const PatchWindow& window) {
  if (size.empty()) fail(ErrorKind::Shape, "fold: size needs a length for each axis of space");
  const PatchAxes axes =
      patch_axes(ops::for_each_image_axis(size, size.size(), 0, "size", "fold"), window, "fold");
  const std::int64_t stops = checked_size(ops::stops_of(axes), "fold");
  const std::int64_t places = checked_size(patches_shape(1, 1, axes), "fold") / stops;
  if (columns.ndim() != 3 || columns.shape(1) % places != 0 || columns.shape(2) != stops) {
    fail(ErrorKind::Shape,
         "fold: windows of {} over the lengths {} need shape (batch, channels * {}, {}), not {}",
         window.size, size, places, stops, columns.shape());
  }
  Shape shape{columns.shape(0), columns.shape(1) / places};
  std::vector<Index> middle{ellipsis};
  for (const ops::SlidingAxis& axis : axes) {
    shape.push_back(axis.before + axis.length + axis.after);
    middle.emplace_back(Slice{axis.before, axis.before + axis.length});
  }
  const Tensor padded = zeros(shape, compute_dtype(columns.dtype()), columns.device());
  if (columns.size() > 0) {
    const Tensor view = view_of_patches(padded, axes);
    add_patches(view, reshape(columns.detach(), view.shape()), axes, 0);
  }
  Tensor images = contiguous(padded.index(middle).astype(columns.dtype())).detach();
  if (is_tracked(columns)) {
    record("fold", images, {&columns},
           [window](Node&, std::size_t, const Tensor& g) { return unfold(g, window); });
  }
  return images;
}

}  // namespace ndloom
