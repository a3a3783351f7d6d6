// Most small elementwise operations need only their loop, and no program.

#include <algorithm>
#include <optional>

#include "cpu/passes.h"

namespace ndloom::cpu {
namespace {

/// Above this many elements an operation is worth a program, which can use the pool.
constexpr std::int64_t kMostElements = 16 * kBlock;
/// Broadcast operands are written out into buffers of this size.
constexpr std::int64_t kBufferBytes = 4096;

using Buffer = std::array<std::byte, kBufferBytes>;

/// How an operand is read, with the result seen as rows along its last axis.
struct Source {
  const std::byte* data;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

/// Empty unless the rows are evenly spaced.
std::optional<Source> as_rows(const Array& array, const Array& out) {
  const std::int64_t columns = out.shape.back();
  const std::int64_t rows = array.size / array.shape.back();
  const std::int64_t column_stride = array.shape.back() == 1 ? 0 : array.strides.back();
  if (rows == 1) return Source{array.data(), 0, column_stride};
  if (rows * columns != out.size) return std::nullopt;
  if (array.row_major) return Source{array.data(), array.shape.back(), column_stride};
  if (array.shape.size() == 2) return Source{array.data(), array.strides[0], column_stride};
  return std::nullopt;
}

/// The operands whose stream has no data yet are broadcast or strided, and pass through buffers.
[[gnu::noinline]] bool run_by_rows(const kernel::Operation& operation, const Kernels& table,
                                   std::array<Stream, kernel::kMaxArity>& streams) {
  const Array& out = *operation.out;
  const std::size_t arity = operation.arity();
  const std::int64_t columns = out.shape.back();
  const std::int64_t per_step = kBufferBytes / (columns * itemsize(operation.dtype));
  if (per_step == 0) return false;
  std::array<std::optional<Source>, kernel::kMaxArity> sources;
  for (std::size_t i = 0; i < arity; ++i) {
    if (streams[i].data != nullptr) continue;
    sources[i] = as_rows(*operation.arguments[i].array, out);
    if (!sources[i]) return false;
  }
  alignas(64) std::array<Buffer, kernel::kMaxArity> buffers;
  const std::int64_t total_rows = out.size / columns;
  // Steps of a few rows keep the cost of writing out a repeated row small.
  const std::int64_t step = std::min(per_step, ceil_div(kBlock / 2, columns));
  for (std::int64_t row = 0; row < total_rows; row += step) {
    const std::int64_t rows = std::min(step, total_rows - row);
    for (std::size_t i = 0; i < arity; ++i) {
      const kernel::Argument& argument = operation.arguments[i];
      const std::int64_t element = itemsize(argument.dtype());
      if (const std::optional<Source>& source = sources[i]) {
        streams[i].data = buffers[i].data();
        if (row > 0 && source->row_stride == 0) continue;
        table.copy[argument.dtype()](
            buffers[i].data(), source->data + row * source->row_stride * element,
            {rows, columns, columns, 1, source->row_stride, source->column_stride});
      } else if (streams[i].mask == Stream::kAdvancing) {
        streams[i].data = argument.array->data() + row * columns * element;
      }
    }
    table.loop(operation.op, operation.dtype)(out.data() + row * columns * itemsize(out.dtype),
                                              streams.data(), rows * columns);
  }
  return true;
}

}  // namespace

bool apply_directly(const kernel::Operation& operation) {
  const Array& out = *operation.out;
  const kernel::OpInfo& info = kernel::info(operation.op);
  if (operation.reduction != nullptr || !out.row_major || out.size > kMostElements ||
      is_half(operation.dtype) || out.dtype != info.result_dtype(operation.dtype)) {
    return false;
  }
  const Kernels& table = kernels();
  std::array<Stream, kernel::kMaxArity> streams;
  alignas(64) std::array<std::array<std::byte, kGroup * kWidestElement>, kernel::kMaxArity> groups;
  bool needs_rows = false;
  for (std::size_t i = 0; i < info.arity; ++i) {
    const kernel::Argument& argument = operation.arguments[i];
    const Array* array = argument.array;
    const DType dtype = kernel::argument_dtype(operation.op, i, operation.dtype);
    if (argument.dtype() != dtype || (array != nullptr && array->storage == nullptr)) return false;
    if (array != nullptr && array->size == out.size && array->row_major) {
      streams[i] = {array->data(), Stream::kAdvancing};
    } else if (array != nullptr && array->size != 1) {
      streams[i] = {nullptr, Stream::kAdvancing};
      needs_rows = true;
    } else {
      table.copy[dtype](groups[i].data(),
                        array == nullptr ? argument.constant.bytes.data() : array->data(),
                        {1, std::min<std::int64_t>(kGroup, out.size), 0, 1, 0, 0});
      streams[i] = {groups[i].data(), Stream::kRepeating};
    }
  }
  if (needs_rows) return run_by_rows(operation, table, streams);
  table.loop(operation.op, operation.dtype)(out.data(), streams.data(), out.size);
  return true;
}

}  // namespace ndloom::cpu
