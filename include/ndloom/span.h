#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "ndloom/shape.h"

namespace ndloom {

namespace detail {
/// The row-major place of a position, whose entries may count from the end. Throws if it is
/// outside.
std::int64_t checked_place(const Shape& shape, std::span<const std::int64_t> position);
}  // namespace detail

/// A tensor's elements as plain memory, in row-major order, from `Tensor::span`. It and its copies
/// keep that memory alive and shared: operations that touch it finish before they return.
template <class T>
class Span {
 public:
  using value_type = std::remove_const_t<T>;

  Span(std::shared_ptr<void> memory, Shape shape, std::int64_t size)
      : memory_(std::move(memory)), shape_(std::move(shape)), size_(size) {}

  const Shape& shape() const { return shape_; }
  std::size_t size() const { return static_cast<std::size_t>(size_); }
  bool empty() const { return size_ == 0; }
  T* data() const { return static_cast<T*>(memory_.get()); }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }

  /// By its row-major place, unchecked as in `std::span`.
  T& operator[](std::size_t place) const { return data()[place]; }
  /// By one index for each axis, checked.
  template <std::integral... Indices>
  T& operator()(Indices... indices) const {
    const std::array<std::int64_t, sizeof...(Indices)> position{
        static_cast<std::int64_t>(indices)...};
    std::int64_t place = 0;
    bool is_plain = position.size() == shape_.size();
    for (std::size_t axis = 0; is_plain && axis < position.size(); ++axis) {
      is_plain = position[axis] >= 0 && position[axis] < shape_[axis];
      if (is_plain) place = place * shape_[axis] + position[axis];
    }
    return data()[is_plain ? place : detail::checked_place(shape_, position)];
  }

 private:
  std::shared_ptr<void> memory_;
  Shape shape_;
  std::int64_t size_;
};

}  // namespace ndloom
