#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ndloom/shape.h"

// Arithmetic on shapes, strides and axes. Functions that take `operation` name it in their errors.
namespace ndloom {

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

inline std::int64_t product(const Dims& dims) {
  std::int64_t total = 1;
  for (const std::int64_t length : dims) total *= length;
  return total;
}

/// The element count of a shape that a user gave: refuses negative lengths and overflow.
std::int64_t checked_size(const Shape& shape, std::string_view operation);

Strides row_major_strides(const Shape& shape);
/// Gap-free strides under which `order` runs from the slowest axis to the fastest.
Strides dense_strides(const Shape& shape, const Dims& order);
bool is_row_major(const Shape& shape, const Strides& strides);
/// The axes from slowest to fastest in memory. Broadcast axes come first; ties keep their order.
Dims memory_order(const Shape& shape, const Strides& strides);
Dims permuted(const Dims& dims, const Dims& order);

Shape broadcast(const Shape& a, const Shape& b, std::string_view operation);
bool broadcasts_to(const Shape& shape, const Shape& target);
/// Strides that read an array as if it had the shape `target`; zero along every axis it repeats on
/// or has length one.
Strides broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target);
/// The strides that view the same row-major sequence under the shape `target`, if there are any.
std::optional<Strides> reshaped_strides(const Shape& shape, const Strides& strides,
                                        const Shape& target);

/// Bit `i` stands for axis `i`.
using AxisSet = std::uint64_t;
constexpr bool contains(AxisSet axes, std::size_t axis) { return ((axes >> axis) & 1U) != 0; }

std::size_t normalize_axis(std::int64_t axis, std::size_t rank, std::string_view operation);
AxisSet normalize_axes(const Axes& axes, std::size_t rank, std::string_view operation);

}  // namespace ndloom
