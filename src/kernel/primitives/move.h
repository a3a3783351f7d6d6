#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/primitive.h"

namespace ndloom::kernel {

enum class Direction : std::uint8_t { Gather, Scatter, ScatterAdd };

/// Moves elements between a strided array and a row-major packed one. In the packed one, the axes
/// from `first_axis` up to `end_axis` give way to those of a list of int64 offsets, each of which
/// stands for a position along them. The inputs are that list, which starts its storage, and the
/// array that is read. A scatter has its output as a third, and acts as if in the list's order. It
/// adds no half type.
struct Move {
  static constexpr std::string_view kName = "move";

  Direction direction;
  std::size_t first_axis;
  std::size_t end_axis;
  /// No offset that matters is repeated, so order is of no concern.
  bool distinct;

  const Array& packed_array(const Operands& operands) const {
    return direction == Direction::Gather ? operands.output() : operands.input(1);
  }
  const Array& strided_array(const Operands& operands) const {
    return direction == Direction::Gather ? operands.input(1) : operands.output();
  }

  /// A move that misses the cache costs about as much as four elementwise operations.
  std::int64_t work(const Operands& operands) const { return 4 * packed_array(operands).size; }
  Summary summary(const Operands& operands) const;
};

/// A move and its operands as kernels see them: `packed` is `outer x count x inner`.
struct MoveCall : Move {
  MoveCall(const Move& move, const Operands& operands);

  DType dtype;
  Storage* packed;
  std::int64_t packed_offset;
  Storage* strided;
  std::int64_t strided_offset;
  Shape outer;
  Strides outer_strides;
  Shape inner;
  Strides inner_strides;
  /// `count` int64 offsets.
  Storage* offsets;
  std::int64_t count;
};

}  // namespace ndloom::kernel
