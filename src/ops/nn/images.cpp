#include "ops/nn/images.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/manipulation.h"
#include "tensor/impl.h"

namespace ndloom::ops {
namespace {

bool has_fastest_channels(const Array& x) {
  if (x.row_major || x.shape[1] < 2 || x.strides[1] == 0) return false;
  for (std::size_t axis = 2; axis < x.shape.size(); ++axis) {
    if (x.shape[axis] > 1 && std::abs(x.strides[axis]) <= std::abs(x.strides[1])) return false;
  }
  return true;
}

}  // namespace

ImageLayout::ImageLayout(const Tensor& x, std::string_view name)
    : operation(name), shape(x.shape()), device(x.device()) {
  if (x.ndim() < 3) {
    fail(ErrorKind::Shape, "{}: expected a batch, channels and an axis of space, not shape {}",
         name, shape);
  }
  channels_last = has_fastest_channels(array_of(x));
}

ImageLayout ImageLayout::resized(const Dims& lengths) const {
  ImageLayout result = *this;
  std::ranges::copy(lengths, result.shape.begin() + 2);
  checked_size(result.shape, operation);
  // Tables are made for each axis before the result is, and even if that is empty.
  Shape tabled = result.shape;
  for (std::int64_t& length : tabled) length = std::max<std::int64_t>(length, 1);
  if (product(result.shape) == 0) tabled[0] = tabled[1] = 1;
  new_tensor(tabled, DType::UInt8, device, operation);
  return result;
}

Tensor ImageLayout::allocate(DType dtype) const {
  if (!channels_last) return new_tensor(shape, dtype, device, operation);
  Dims order{0};
  for (std::int64_t axis = 2; axis < std::ssize(shape); ++axis) order.push_back(axis);
  order.push_back(1);
  return new_tensor(shape, dense_strides(shape, order), dtype, device, operation);
}

Tensor ImageLayout::arrange(const Tensor& x) const {
  if (!channels_last) return contiguous(x);
  const Tensor pixels = moveaxis(x, {1}, {-1});
  if (pixels.is_contiguous()) return x;
  Tensor arranged = allocate(x.dtype());
  arranged.assign(x);
  return arranged;
}

Tensor ImageLayout::flatten(const Tensor& x) {
  const Shape& all = x.shape();
  return reshape(x, {all[0], all[1], product({all.begin() + 2, all.end()})});
}

Dims for_each_image_axis(const Dims& given, std::size_t rank, std::int64_t least,
                         std::string_view role, std::string_view operation) {
  if (given.size() != 1 && given.size() != rank) {
    fail(ErrorKind::Shape, "{}: {} {} must have one entry, or one for each of {} axes of space",
         operation, role, given, rank);
  }
  // The bound keeps products of two of them from overflowing.
  constexpr std::int64_t kMost = std::numeric_limits<std::int32_t>::max();
  if (std::ranges::min(given) < least || std::ranges::max(given) > kMost) {
    fail(ErrorKind::Value, "{}: {} {} must be from {} to {}", operation, role, given, least, kMost);
  }
  return given.size() == rank ? given : Dims(rank, given[0]);
}

std::vector<SlidingAxis> sliding_axes(const Dims& lengths, const PoolWindow& window,
                                      const Dims& dilation, std::string_view operation) {
  const auto listed = [&](const Dims& given, std::int64_t least, std::string_view role) {
    return for_each_image_axis(given, lengths.size(), least, role, operation);
  };
  const Dims sizes = listed(window.size, 1, "the window");
  const Dims strides = window.stride.empty() ? sizes : listed(window.stride, 1, "stride");
  const Dims dilations = listed(dilation, 1, "dilation");
  const Dims befores = listed(window.padding, 0, "padding");
  const Dims afters =
      window.padding_after.empty() ? befores : listed(window.padding_after, 0, "padding_after");
  if (window.keep_empty && !window.ceil_mode) {
    fail(ErrorKind::Value, "{}: keep_empty needs ceil_mode", operation);
  }
  std::vector<SlidingAxis> axes;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    const std::int64_t reach = dilations[i] * (sizes[i] - 1) + 1;
    const std::int64_t padded = befores[i] + lengths[i] + afters[i];
    const std::int64_t room = padded - reach + (window.ceil_mode ? strides[i] - 1 : 0);
    std::int64_t stops = room < 0 ? 0 : room / strides[i] + 1;
    const bool starts_outside = (stops - 1) * strides[i] >= befores[i] + lengths[i];
    if (window.ceil_mode && !window.keep_empty && starts_outside) --stops;
    if (stops < 1) {
      fail(ErrorKind::Shape,
           "{}: a window of {} with dilation {} does not fit the lengths {} with padding {}",
           operation, sizes, dilations, lengths, befores);
    }
    axes.push_back({lengths[i], sizes[i], strides[i], dilations[i], befores[i], afters[i], stops});
  }
  return axes;
}

Dims stops_of(const std::vector<SlidingAxis>& axes) {
  Dims stops;
  for (const SlidingAxis& axis : axes) stops.push_back(axis.stops);
  return stops;
}

}  // namespace ndloom::ops
