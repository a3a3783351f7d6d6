#include "core/array.h"

#include <algorithm>
#include <cstdlib>

#include "core/geometry.h"

namespace ndloom {
namespace {

/// Two storages can be one memory only when both are shared, and then they have addresses.
bool comparable(const Array& a, const Array& b) {
  return a.storage == b.storage ||
         (a.storage->is_shared() && b.storage->is_shared() && a.device() == b.device());
}

std::int64_t position(const Array& array, const Array& other) {
  const std::int64_t bytes = array.offset * itemsize(array.dtype);
  if (array.storage == other.storage) return bytes;
  return bytes + reinterpret_cast<std::intptr_t>(array.storage->data());
}

}  // namespace

void Array::update_summary() {
  size = product(shape);
  row_major = is_row_major(shape, strides);
}

Reach reach_of(const Shape& shape, const Strides& strides) {
  Reach reach;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t span = (shape[axis] - 1) * strides[axis];
    (span < 0 ? reach.lowest : reach.highest) += span;
  }
  return reach;
}

bool same_elements(const Array& a, const Array& b) {
  if (!comparable(a, b) || a.dtype != b.dtype || a.size != b.size) return false;
  if (position(a, b) != position(b, a)) return false;
  for (std::size_t back = 1; back <= std::min(a.shape.size(), b.shape.size()); ++back) {
    const std::size_t in_a = a.shape.size() - back;
    const std::size_t in_b = b.shape.size() - back;
    if (a.shape[in_a] != b.shape[in_b]) return false;
    if (a.shape[in_a] > 1 && a.strides[in_a] != b.strides[in_b]) return false;
  }
  return true;
}

bool may_overlap(const Array& a, const Array& b) {
  if (!comparable(a, b) || a.size == 0 || b.size == 0) return false;
  const auto ends_before = [](const Array& first, const Array& second) {
    const std::int64_t highest = reach_of(first.shape, first.strides).highest;
    const std::int64_t lowest = reach_of(second.shape, second.strides).lowest;
    return position(first, second) + (highest + 1) * itemsize(first.dtype) <=
           position(second, first) + lowest * itemsize(second.dtype);
  };
  return !ends_before(a, b) && !ends_before(b, a);
}

bool may_overlap_itself(const Array& array) {
  if (array.row_major) return false;
  // No overlap if each axis steps over everything that the faster ones reach.
  const Dims order = memory_order(array.shape, array.strides);
  std::int64_t reached = 0;
  for (std::size_t i = order.size(); i-- > 0;) {
    const std::int64_t length = array.shape[order[i]];
    const std::int64_t stride = std::abs(array.strides[order[i]]);
    if (length > 1 && stride <= reached) return true;
    reached += (length - 1) * stride;
  }
  return false;
}

}  // namespace ndloom
