#pragma once

#include <concepts>
#include <cstdint>
#include <optional>

namespace ndloom {

/// Python's `start:stop:step`. `Slice{}` is a whole axis; `Slice{.step = -1}` reverses one.
struct Slice {
  std::optional<std::int64_t> start = std::nullopt;
  std::optional<std::int64_t> stop = std::nullopt;
  std::int64_t step = 1;
};

/// Inserts an axis of length one, like Python's `None`.
inline constexpr struct NewAxis {
} newaxis;

/// Stands for every axis not otherwise indexed, like Python's `...`.
inline constexpr struct Ellipsis {
} ellipsis;

/// One entry of a subscript.
struct Index {
  enum class Kind : std::uint8_t { Position, Slice, NewAxis, Ellipsis };

  template <std::integral T>
  Index(T position) : kind(Kind::Position), position(static_cast<std::int64_t>(position)) {}
  Index(const Slice& slice) : kind(Kind::Slice), slice(slice) {}
  Index(NewAxis /*tag*/) : kind(Kind::NewAxis) {}
  Index(Ellipsis /*tag*/) : kind(Kind::Ellipsis) {}

  Kind kind;
  std::int64_t position = 0;
  Slice slice;
};

}  // namespace ndloom
