#include "kernel/primitives/move.h"

#include <array>
#include "kernel/program.h"

namespace ndloom::kernel {

MoveCall::MoveCall(const Move& move, const Operands& operands)
    : Move(move),
      dtype(operands.output().dtype),
      packed(packed_array(operands).storage),
      packed_offset(packed_array(operands).offset),
      strided(strided_array(operands).storage),
      strided_offset(strided_array(operands).offset),
      offsets(operands.input(0).storage),
      count(operands.input(0).size) {
  const Array& whole = strided_array(operands);
  const auto head = [&](const Dims& dims) { return Dims(dims.begin(), dims.begin() + first_axis); };
  const auto tail = [&](const Dims& dims) { return Dims(dims.begin() + end_axis, dims.end()); };
  outer = head(whole.shape);
  outer_strides = head(whole.strides);
  inner = tail(whole.shape);
  inner_strides = tail(whole.strides);
  merge_axes(outer, {&outer_strides});
  merge_axes(inner, {&inner_strides});
}

Summary Move::summary(const Operands& operands) const {
  constexpr std::array kNames{"gather", "scatter", "scatter_add"};
  const Array& moved = packed_array(operands);
  const std::int64_t bytes = moved.size * itemsize(moved.dtype);
  return {kNames[static_cast<std::size_t>(direction)],
          moved.dtype,
          {moved.size},
          bytes + operands.input(0).size * itemsize(DType::Int64),
          bytes};
}

}  // namespace ndloom::kernel
