#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernel/program.h"

namespace ndloom::kernel {

/// Programs whose positions split into the same number of rows, where no row touches what another
/// writes. All of them can therefore run on one band of rows, while it is in cache, and then on the
/// next: that is how a reduction and the broadcast of its result share one trip through memory.
struct Series {
  std::vector<Program> programs;
  std::int64_t rows = 0;
  /// Storages that nothing outside the series can see. They have no buffer, and need only a band.
  SmallVector<Storage*, 4> temporaries;
};

/// Calls `visit(access, shape, written)` for each of a program's accesses.
template <class AnyProgram, class Visitor>
void for_each_access(AnyProgram& program, const Visitor& visit) {
  for (auto& input : program.inputs) visit(input, program.shape, false);
  for (auto& output : program.outputs) visit(output.access, program.shape, true);
  if (program.reduced) visit(program.reduced->access, program.reduced->shape, true);
}

/// The elements from one of `rows` rows of an access to the next.
inline std::int64_t row_stride(const Access& access, const Shape& shape, std::int64_t rows) {
  return shape[0] / rows * access.strides[0];
}

/// Whether each position of `shape` is the element at that offset in the storage.
bool is_in_order(const Access& access, const Shape& shape);

/// The most rows that the programs would have as a series, or one if they cannot be split.
std::int64_t independent_rows(std::span<const Program* const> programs);

/// Narrows a program of `rows` rows to the first `count`.
void keep_rows(Program& program, std::int64_t rows, std::int64_t count);

}  // namespace ndloom::kernel
