#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

#include "ndloom/small_vector.h"

namespace ndloom {

/// The most axes that a tensor can have.
inline constexpr std::size_t kMaxRank = 64;

/// One integer per axis.
using Dims = SmallVector<std::int64_t, 4>;
using Shape = Dims;
/// Counted in elements. A stride may be zero or negative.
using Strides = Dims;

/// Written as Python writes a tuple: `(3, 4)`, `(3,)`, `()`.
std::string to_string(const Dims& dims);

/// The shape that both arguments broadcast to.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// A choice of axes: all of them (the default), one, or a list. Negative axes count from the end.
class Axes {
 public:
  Axes() = default;
  Axes(std::int64_t axis) : listed_{axis}, all_(false) {}
  Axes(std::initializer_list<std::int64_t> axes) : listed_(axes), all_(false) {}
  Axes(Dims axes) : listed_(std::move(axes)), all_(false) {}
  template <detail::IntegerList Integers>
  Axes(const Integers& axes) : Axes(Dims(axes)) {}
  /// These two are taken for an axis, which is seldom what was meant.
  template <std::floating_point T>
  [[deprecated(
      "this number is taken for an axis; to compare elements with it, call maximum(x, value) or "
      "minimum(x, value)")]]
  Axes(T axis)
      : Axes(static_cast<std::int64_t>(axis)) {}
  template <std::same_as<bool> T>
  [[deprecated(
      "this bool is taken for an axis; for keepdims, name the axes first, as in sum(x, {}, true)")]]
  Axes(T axis)
      : Axes(std::int64_t{axis}) {}

  bool all() const { return all_; }
  const Dims& listed() const { return listed_; }

 private:
  Dims listed_;
  bool all_ = true;
};

}  // namespace ndloom
