#include "kernel/series.h"

#include <algorithm>
#include <numeric>

#include "core/array.h"

namespace ndloom::kernel {
namespace {

std::int64_t rows_of(const Program& program) {
  if (program.shape.empty() || program.transposes) return 1;
  if (!program.reduced) return program.shape[0];
  const ReducedOutput& reduced = *program.reduced;
  if (reduced.shape.empty()) return 1;
  return std::gcd(program.shape[0], std::gcd(reduced.outer, reduced.shape[0]));
}

/// How many bytes apart the rows of an access are, if row `i` stays within the `i`-th stretch of
/// that length in the storage. Otherwise zero.
std::int64_t row_pitch(const Access& access, Shape shape, std::int64_t rows) {
  const std::int64_t stride = row_stride(access, shape, rows);
  shape[0] /= rows;
  const bool confined = access.offset + reach_of(shape, access.strides).highest < stride;
  return confined ? stride * itemsize(access.dtype) : 0;
}

}  // namespace

bool is_in_order(const Access& access, const Shape& shape) {
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    if (access.strides[axis] != stride) return false;
  }
  return access.offset == 0;
}

std::int64_t independent_rows(std::span<const Program* const> programs) {
  std::int64_t rows = 0;
  for (const Program* program : programs) rows = std::gcd(rows, rows_of(*program));
  if (rows <= 1) return 1;

  struct Use {
    const Storage* storage;
    std::int64_t pitch;
    bool written;
  };
  SmallVector<Use, 32> uses;
  for (const Program* program : programs) {
    for_each_access(*program, [&](const Access& access, const Shape& shape, bool written) {
      uses.push_back({access.storage, row_pitch(access, shape, rows), written});
    });
  }
  for (const Use& write : uses) {
    const auto strays = [&](const Use& use) {
      return use.storage == write.storage && (use.pitch == 0 || use.pitch != write.pitch);
    };
    if (write.written && std::ranges::any_of(uses, strays)) return 1;
  }
  return rows;
}

void keep_rows(Program& program, std::int64_t rows, std::int64_t count) {
  const auto narrow = [&](std::int64_t& length) { length = length / rows * count; };
  narrow(program.shape[0]);
  narrow(program.size);
  if (!program.reduced) return;
  narrow(program.reduced->outer);
  narrow(program.reduced->shape[0]);
}

}  // namespace ndloom::kernel
