#include "core/geometry.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/fail.h"

namespace ndloom {

std::string to_string(const Dims& dims) {
  std::string written = "(";
  for (std::size_t i = 0; i < dims.size(); ++i) {
    if (i > 0) written += ", ";
    written += std::to_string(dims[i]);
  }
  return written + (dims.size() == 1 ? ",)" : ")");
}

std::int64_t checked_size(const Shape& shape, std::string_view operation) {
  // Leaves room to count in bytes of the widest dtype.
  constexpr std::int64_t kMostElements = std::numeric_limits<std::int64_t>::max() / 32;
  if (shape.size() > kMaxRank) {
    fail(ErrorKind::Shape, "{}: {} axes are more than the limit of {}", operation, shape.size(),
         kMaxRank);
  }
  std::int64_t extent = 1;  // Of the lengths that are not zero: strides must not overflow either.
  bool empty = false;
  for (const std::int64_t length : shape) {
    if (length < 0) fail(ErrorKind::Shape, "{}: shape {} has a negative length", operation, shape);
    empty |= length == 0;
    if (length > 0 && (__builtin_mul_overflow(extent, length, &extent) || extent > kMostElements)) {
      fail(ErrorKind::OutOfMemory, "{}: shape {} has more elements than can be addressed",
           operation, shape);
    }
  }
  return empty ? 0 : extent;
}

Strides row_major_strides(const Shape& shape) {
  Strides strides = shape;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

Strides dense_strides(const Shape& shape, const Dims& order) {
  Strides strides = shape;
  std::int64_t stride = 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = stride;
    stride *= std::max<std::int64_t>(shape[order[i]], 1);
  }
  return strides;
}

bool is_row_major(const Shape& shape, const Strides& strides) {
  std::int64_t expected = 1;
  bool matches = true;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    matches &= shape[axis] == 1 || strides[axis] == expected;
    expected *= shape[axis];
  }
  return matches || expected == 0;
}

Dims memory_order(const Shape& shape, const Strides& strides) {
  const auto slowness = [&](std::int64_t axis) {
    return shape[axis] == 1 || strides[axis] == 0 ? std::numeric_limits<std::int64_t>::max()
                                                  : std::abs(strides[axis]);
  };
  // Insertion sort: stable, and unlike std::stable_sort it does not allocate.
  Dims order = shape;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    std::int64_t place = axis;
    for (; place > 0 && slowness(order[place - 1]) < slowness(axis); --place) {
      order[place] = order[place - 1];
    }
    order[place] = axis;
  }
  return order;
}

Dims permuted(const Dims& dims, const Dims& order) {
  Dims result = order;
  for (std::int64_t& entry : result) entry = dims[entry];
  return result;
}

Shape broadcast(const Shape& a, const Shape& b, std::string_view operation) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const std::size_t added = result.size() - shorter.size();
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& length = result[added + axis];
    if (length == 1) {
      length = shorter[axis];
    } else if (shorter[axis] != 1 && shorter[axis] != length) {
      fail(ErrorKind::Shape, "{}: shapes {} and {} cannot be broadcast together", operation, a, b);
    }
  }
  return result;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  return broadcast(a, b, "broadcast_shapes");
}

bool broadcasts_to(const Shape& shape, const Shape& target) {
  if (shape.size() > target.size()) return false;
  const std::size_t added = target.size() - shape.size();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && shape[axis] != target[added + axis]) return false;
  }
  return true;
}

Strides broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target) {
  Strides result = target;
  const std::size_t added = target.size() - shape.size();
  for (std::size_t axis = 0; axis < target.size(); ++axis) {
    result[axis] = axis < added || shape[axis - added] == 1 ? 0 : strides[axis - added];
  }
  return result;
}

std::optional<Strides> reshaped_strides(const Shape& shape, const Strides& strides,
                                        const Shape& target) {
  if (is_row_major(shape, strides)) return row_major_strides(target);
  // From the fastest axis on, each new axis takes its length out of an evenly spaced run.
  Strides result = target;
  std::size_t unused = shape.size();
  std::int64_t run = 1;
  std::int64_t stride = 1;
  for (std::size_t axis = target.size(); axis-- > 0;) {
    while (run % target[axis] != 0) {
      --unused;
      if (shape[unused] == 1) continue;
      if (run == 1) stride = strides[unused];
      if (strides[unused] != stride * run) return std::nullopt;
      run *= shape[unused];
    }
    result[axis] = stride;
    stride *= target[axis];
    run /= target[axis];
  }
  return result;
}

std::size_t normalize_axis(std::int64_t axis, std::size_t rank, std::string_view operation) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) {
    fail(ErrorKind::Axis, "{}: axis {} is out of range for a tensor of rank {}", operation, axis,
         rank);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

AxisSet normalize_axes(const Axes& axes, std::size_t rank, std::string_view operation) {
  if (axes.all()) return rank == 0 ? 0 : ~AxisSet{0} >> (kMaxRank - rank);
  AxisSet set = 0;
  for (const std::int64_t listed : axes.listed()) {
    const std::size_t axis = normalize_axis(listed, rank, operation);
    if (contains(set, axis)) {
      fail(ErrorKind::Axis, "{}: axis {} is repeated in {}", operation, axis, axes.listed());
    }
    set |= AxisSet{1} << axis;
  }
  return set;
}

}  // namespace ndloom
