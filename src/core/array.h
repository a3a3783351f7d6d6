#pragma once

#include <cstddef>
#include <cstdint>

#include "core/storage.h"
#include "ndloom/dtype.h"
#include "ndloom/shape.h"

namespace ndloom {

/// Elements laid out in a storage: all that the engine and the kernels see of a tensor. It does
/// not own the storage.
struct Array {
  Storage* storage = nullptr;
  std::int64_t offset = 0;
  Shape shape;
  Strides strides;
  DType dtype = DType::Float32;
  /// These two follow from the shape and strides; `update_summary` sets them.
  bool row_major = true;
  std::int64_t size = 1;

  void update_summary();
  Device device() const { return storage->device(); }
  /// The first element. Meaningful only where buffers are addresses.
  std::byte* data() const {
    return static_cast<std::byte*>(storage->data()) + offset * itemsize(dtype);
  }
};

/// The lowest and highest element offsets that a layout reaches from its first element.
struct Reach {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};
Reach reach_of(const Shape& shape, const Strides& strides);

/// Whether both have the same element at every position, once broadcast against each other.
bool same_elements(const Array& a, const Array& b);
/// Whether the address ranges meet. Interleaved arrays count as overlapping.
bool may_overlap(const Array& a, const Array& b);
/// Whether two positions might be one element.
bool may_overlap_itself(const Array& array);

}  // namespace ndloom
