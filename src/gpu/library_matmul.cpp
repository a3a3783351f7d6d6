// Products on the vendor's library. An operand that it cannot read where it lies is packed first,
// a bounded number of matrices at a time.

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "gpu/generator.h"

namespace ndloom::gpu {
namespace {

using Side = LibraryProduct::Side;

constexpr std::int64_t kLargestInt = std::numeric_limits<int>::max();
constexpr std::int64_t kMostPackedBytes = std::int64_t{256} << 20;

struct Strided {
  void* buffer;
  DType dtype;
  std::int64_t offset;
  Shape shape;
  Strides strides;
};

/// Converts `size` elements, from the row-major place `start` on, to the start of `to`.
void copy_in_order(Queue& queue, const Strided& from, std::int64_t start, std::int64_t size,
                   void* to, DType dtype) {
  Launch launch{ceil_div(size, kThreads), {from.buffer, to}, {size, start}};
  const std::size_t lengths_word = launch.words.size();
  const std::size_t rank = from.shape.size();
  for (const Dims& words : {from.shape, Dims{from.offset}, from.strides}) {
    for (const std::int64_t word : words) launch.words.push_back(word);
  }
  const std::string_view index = start + size <= kLargestInt ? "u32" : "u64";
  const auto source = [&]() -> Queue::Source {
    Functions functions;
    const std::string convert = functions.cast(from.dtype, dtype);
    return {functions.text(),
            text("GLOBAL const {}* in, GLOBAL {}* out, ", type_name(from.dtype), type_name(dtype)),
            text("  typedef {} INDEX;\n  const i64 item = (i64)GROUP * THREADS + THREAD;\n"
                 "  if (item >= W[0]) return;\n  {}\n  out[item] = {}(in[{}]);\n",
                 index, Generator::coordinates("at", "item + W[1]", rank, lengths_word), convert,
                 Generator::strided_offset("at", rank, lengths_word + rank))};
  };
  queue.run(text("k{} {} {} {}", from.dtype, dtype, rank, index), source, launch);
}

/// One operand's stack of matrices.
class Stack {
 public:
  Stack(const kernel::Matrices& matrices, const Shape& batch, std::int64_t rows,
        std::int64_t columns, DType dtype)
      : matrices_(matrices),
        batch_(batch),
        steps_(matrices.batch_strides),
        rows_(rows),
        columns_(columns),
        dtype_(dtype) {
    kernel::merge_axes(batch_, {&steps_});
    is_shared_ = std::ranges::all_of(steps_, [](auto step) { return step == 0; });
    in_place_ = find_in_place();
  }

  std::int64_t packed_bytes(std::int64_t count) const {
    return in_place_ ? 1 : (is_shared_ ? 1 : count) * rows_ * columns_ * itemsize(dtype_);
  }
  /// How many matrices to take at a time.
  std::int64_t most_at_once() const {
    return in_place_ || is_shared_ ? kLargestInt
                                   : std::max<std::int64_t>(kMostPackedBytes / packed_bytes(1), 1);
  }

  /// `count` matrices from the `first`. `room` holds `packed_bytes(count)`.
  Side side(Queue& queue, std::int64_t first, std::int64_t count, void* room) const {
    if (in_place_) {
      Side side = *in_place_;
      side.data = static_cast<const std::byte*>(side.data) + first * side.step * itemsize(dtype_);
      return side;
    }
    // The packed lines follow the shorter stride, so that neighbouring threads read neighbours.
    const bool by_columns =
        rows_ > 1 && std::abs(matrices_.row_stride) < std::abs(matrices_.column_stride);
    pack(queue, first, is_shared_ ? 1 : count, by_columns, room);
    return {room, by_columns, static_cast<int>(by_columns ? rows_ : columns_),
            is_shared_ ? 0 : rows_ * columns_};
  }

 private:
  std::optional<Side> find_in_place() const {
    const std::byte* data = static_cast<const std::byte*>(matrices_.storage->data()) +
                            matrices_.offset * itemsize(dtype_);
    const std::int64_t step = is_shared_ ? 0 : steps_[0];
    // Lent complex numbers may be aligned only as their parts are.
    if (matrices_.dtype != dtype_ || (batch_.size() > 1 && !is_shared_) || step < 0 ||
        reinterpret_cast<std::uintptr_t>(data) % itemsize(dtype_) != 0) {
      return std::nullopt;
    }
    for (const bool is_transposed : {false, true}) {
      const auto [lines, length, line_stride, stride] = oriented(is_transposed);
      const std::int64_t pitch = lines == 1 ? length : line_stride;
      if ((length == 1 || stride == 1) && pitch >= length && pitch <= kLargestInt) {
        return Side{data, is_transposed, static_cast<int>(pitch), step};
      }
    }
    return std::nullopt;
  }

  /// The number of lines, their length, and the strides of those two axes.
  std::array<std::int64_t, 4> oriented(bool by_columns) const {
    if (by_columns) return {columns_, rows_, matrices_.column_stride, matrices_.row_stride};
    return {rows_, columns_, matrices_.row_stride, matrices_.column_stride};
  }

  void pack(Queue& queue, std::int64_t first, std::int64_t count, bool by_columns,
            void* room) const {
    const auto [lines, length, line_stride, stride] = oriented(by_columns);
    Strided source{matrices_.storage->data(), matrices_.dtype, matrices_.offset, batch_, steps_};
    for (const std::int64_t each : {lines, length}) source.shape.push_back(each);
    for (const std::int64_t each : {line_stride, stride}) source.strides.push_back(each);
    copy_in_order(queue, source, first * lines * length, count * lines * length, room, dtype_);
  }

  const kernel::Matrices& matrices_;
  Shape batch_;
  Strides steps_;
  std::int64_t rows_;
  std::int64_t columns_;
  DType dtype_;
  /// One matrix serves the whole batch.
  bool is_shared_;
  std::optional<Side> in_place_;
};

}  // namespace

bool run_library_matmul(Queue& queue, Driver& driver, const kernel::MatmulCall& call) {
  const bool stays_narrow = call.a.dtype == call.b.dtype && driver.library_multiplies(call.a.dtype);
  const DType dtype = stays_narrow ? call.a.dtype : compute_dtype(call.dtype);
  if (!driver.library_multiplies(dtype) || std::max({call.m, call.n, call.k}) > kLargestInt)
    return false;
  const Stack a(call.a, call.batch, call.m, call.k, dtype);
  const Stack b(call.b, call.batch, call.k, call.n, dtype);
  const std::int64_t matrices = product(call.batch);
  const std::int64_t at_once = std::min({matrices, a.most_at_once(), b.most_at_once()});
  const Queue::Scratch a_room(queue, a.packed_bytes(at_once));
  const Queue::Scratch b_room(queue, b.packed_bytes(at_once));
  // Operands that had to be widened give a wide result.
  const DType out_dtype = stays_narrow ? call.dtype : dtype;
  const std::int64_t size = matrices * call.m * call.n;
  const Queue::Scratch wide(queue, out_dtype == call.dtype ? 1 : size * itemsize(out_dtype));
  auto* const out =
      static_cast<std::byte*>(out_dtype == call.dtype ? call.out->data() : wide.buffer());
  for (std::int64_t first = 0; first < matrices; first += at_once) {
    const std::int64_t count = std::min(at_once, matrices - first);
    const LibraryProduct part{dtype,
                              out_dtype,
                              static_cast<int>(call.m),
                              static_cast<int>(call.n),
                              static_cast<int>(call.k),
                              static_cast<int>(count),
                              {a.side(queue, first, count, a_room.buffer()),
                               b.side(queue, first, count, b_room.buffer())},
                              out + first * call.m * call.n * itemsize(out_dtype)};
    queue.with_room([&] { driver.library_multiply(part); });
  }
  if (out_dtype != call.dtype)
    copy_in_order(queue, {out, out_dtype, 0, {size}, {1}}, 0, size, call.out->data(), call.dtype);
  return true;
}

}  // namespace ndloom::gpu
