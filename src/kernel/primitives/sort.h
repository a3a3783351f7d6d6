#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/primitive.h"
#include "kernel/primitives/slabs.h"

namespace ndloom::kernel {

/// Orders each row of a row-major input stably, and keeps as many places from `first` on as the
/// output's rows hold. The dtype is real and not a half type. NaN is the largest value, and the two
/// zeros are equal.
struct Sort {
  static constexpr std::string_view kName = "sort";

  bool descending;
  std::int64_t first;
  /// Whether the output gets the elements' int64 positions rather than the elements.
  bool positions;

  static std::int64_t work(const Operands& operands) { return 32 * operands.input().size; }
  Summary summary(const Operands& operands) const {
    const Array& in = operands.input();
    return summarise_whole(positions ? "argsort" : "sort", operands,
                           {in.size / in.shape.back(), in.shape.back()});
  }
};

/// A sort and its operands as kernels see them: `count` places of each row of `in`.
struct SortCall : Sort {
  DType dtype;
  Slabs in;
  std::int64_t count;
  Storage* out;
};

inline SortCall call_of(const Sort& sort, const Operands& operands) {
  const Array& in = operands.input();
  const Array& out = operands.output();
  return {sort, in.dtype, slabs_of(in, in.shape.size() - 1), out.shape.back(), out.storage};
}

}  // namespace ndloom::kernel
