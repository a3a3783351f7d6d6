#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/op.h"
#include "kernel/primitive.h"

namespace ndloom::kernel {

/// Running sums, products or maxima along an axis, accumulated as `accumulator_dtype` says. The
/// input and the output, which may be one, are row-major and of one dtype: not bool and not a half
/// type, and for maxima no integer but int64.
struct Scan {
  static constexpr std::string_view kName = "scan";

  ReduceOp op;
  std::size_t axis;

  static std::int64_t work(const Operands& operands) { return 4 * operands.output().size; }
  Summary summary(const Operands& operands) const {
    return summarise_whole(std::string("cumulative_").append(to_string(op)), operands,
                           {operands.output().size});
  }
};

}  // namespace ndloom::kernel
