// Exchanges between the channels and the pixels of images.

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/manipulation.h"

namespace ndloom {
namespace {

/// A copy of images, split into five `parts` that are put in `order` and then given `shape`.
Tensor regrouped(const Tensor& x, const Shape& parts, const Dims& order, const Shape& shape) {
  const auto with_batch = [&](const Shape& image) {
    Shape whole(x.shape().begin(), x.shape().end() - 3);
    for (const std::int64_t length : image) whole.push_back(length);
    return whole;
  };
  Dims sources = order;
  for (std::int64_t& axis : sources) axis -= 5;
  const Tensor moved = moveaxis(reshape(x, with_batch(parts)), sources, {-5, -4, -3, -2, -1});
  return reshape(moved, with_batch(shape), true);
}

/// The number of pixels in a square.
std::int64_t checked_area(const Tensor& x, std::int64_t side, std::string_view operation) {
  if (x.ndim() < 3)
    fail(ErrorKind::Shape, "{}: shape {} lacks channels, rows and columns", operation, x.shape());
  if (side < 1) fail(ErrorKind::Value, "{}: a square cannot have side {}", operation, side);
  return checked_size({side, side}, operation);
}

Tensor to_pixels(const Tensor& x, std::int64_t side, bool by_place, std::string_view operation) {
  const std::int64_t area = checked_area(x, side, operation);
  if (x.shape(-3) % area != 0) {
    fail(ErrorKind::Shape, "{}: {} does not divide the channels of shape {}", operation, area,
         x.shape());
  }
  const std::int64_t channels = x.shape(-3) / area;
  const std::int64_t rows = x.shape(-2);
  const std::int64_t columns = x.shape(-1);
  const Shape shape{channels, checked_size({rows, side}, operation),
                    checked_size({columns, side}, operation)};
  return by_place ? regrouped(x, {side, side, channels, rows, columns}, {2, 3, 0, 4, 1}, shape)
                  : regrouped(x, {channels, side, side, rows, columns}, {0, 3, 1, 4, 2}, shape);
}

Tensor to_channels(const Tensor& x, std::int64_t side, bool by_place, std::string_view operation) {
  const std::int64_t area = checked_area(x, side, operation);
  if (x.shape(-2) % side != 0 || x.shape(-1) % side != 0) {
    fail(ErrorKind::Shape, "{}: {} does not divide the rows and columns of shape {}", operation,
         side, x.shape());
  }
  const std::int64_t rows = x.shape(-2) / side;
  const std::int64_t columns = x.shape(-1) / side;
  return regrouped(x, {x.shape(-3), rows, side, columns, side},
                   by_place ? Dims{2, 4, 0, 1, 3} : Dims{0, 2, 4, 1, 3},
                   {checked_size({x.shape(-3), area}, operation), rows, columns});
}

}  // namespace

Tensor pixel_shuffle(const Tensor& x, std::int64_t side) {
  return to_pixels(x, side, false, "pixel_shuffle");
}

Tensor pixel_unshuffle(const Tensor& x, std::int64_t side) {
  return to_channels(x, side, false, "pixel_unshuffle");
}

Tensor depth_to_space(const Tensor& x, std::int64_t side) {
  return to_pixels(x, side, true, "depth_to_space");
}

Tensor space_to_depth(const Tensor& x, std::int64_t side) {
  return to_channels(x, side, true, "space_to_depth");
}

Tensor channel_shuffle(const Tensor& x, std::int64_t groups, std::int64_t axis) {
  const auto chosen =
      static_cast<std::int64_t>(normalize_axis(axis, x.shape().size(), "channel_shuffle"));
  if (groups < 1 || x.shape(axis) % groups != 0) {
    fail(ErrorKind::Shape, "channel_shuffle: axis {} of shape {} does not make {} groups", axis,
         x.shape(), groups);
  }
  Shape parts = x.shape();
  parts[chosen] /= groups;
  parts.insert(parts.begin() + chosen, groups);
  return reshape(swapaxes(reshape(x, parts), chosen, chosen + 1), x.shape(), true);
}

}  // namespace ndloom
