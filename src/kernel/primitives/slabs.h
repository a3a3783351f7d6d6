#pragma once

#include <cstddef>
#include <cstdint>

#include "core/array.h"
#include "core/geometry.h"

namespace ndloom::kernel {

/// Row-major elements, seen as `outer x length x inner`. No length is zero.
struct Slabs {
  Storage* storage;
  std::int64_t offset;
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

/// A row-major array around one of its axes.
inline Slabs slabs_of(const Array& array, std::size_t axis) {
  const std::int64_t inner = product({array.shape.begin() + axis + 1, array.shape.end()});
  return {array.storage, array.offset, array.size / array.shape[axis] / inner, array.shape[axis],
          inner};
}

}  // namespace ndloom::kernel
