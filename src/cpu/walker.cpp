#include "cpu/walker.h"

#include <algorithm>

namespace ndloom::cpu {

Walker::Walker(const Shape& shape, const kernel::Access& access, const Kernels& table)
    : base_(access.storage == nullptr ? nullptr : static_cast<std::byte*>(access.storage->data())),
      offset_(access.offset),
      element_size_(itemsize(access.dtype)),
      copy_(table.copy[access.dtype]),
      lengths_(shape),
      strides_(access.strides) {
  if (lengths_.size() > 1) kernel::merge_axes(lengths_, {&strides_});
  if (lengths_.empty()) {
    lengths_.push_back(1);
    strides_.push_back(1);
  }
}

/// Calls `visitor(done, offset, rows, columns, row_stride)` for the fewest rectangles that cover
/// the positions; `done` counts those before it.
template <class Visitor>
void Walker::for_each_rectangle(std::int64_t start, std::int64_t count,
                                const Visitor& visitor) const {
  const std::size_t rank = lengths_.size();
  if (rank == 1) {
    visitor(0, offset_of(start), 1, count, 0);
    return;
  }
  const std::int64_t length = run_length();
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t position = start + done;
    const std::int64_t columns = std::min(length - position % length, count - done);
    std::int64_t rows = 1;
    if (columns == length) {
      const std::int64_t plane = lengths_[rank - 2];
      rows = std::min((count - done) / length, plane - position / length % plane);
    }
    visitor(done, offset_of(position), rows, columns, strides_[rank - 2]);
    done += rows * columns;
  }
}

std::optional<std::int64_t> Walker::row_step(std::int64_t start, std::int64_t length,
                                             std::int64_t rows, std::int64_t pitch) const {
  if (!in_memory() || (run_stride() != 0 && run_stride() != 1)) return std::nullopt;
  if (in_one_run(start, (rows - 1) * pitch + length)) return pitch * run_stride() * element_size_;
  const std::size_t across = lengths_.size() - 2;
  if (pitch != run_length() || !in_one_run(start, length) ||
      start / pitch % lengths_[across] + rows > lengths_[across]) {
    return std::nullopt;
  }
  return strides_[across] * element_size_;
}

void Walker::gather(void* block, std::int64_t start, std::int64_t count) const {
  const std::int64_t stride = run_stride();
  for_each_rectangle(start, count,
                     [&](std::int64_t done, std::int64_t offset, std::int64_t rows,
                         std::int64_t columns, std::int64_t row_stride) {
                       if (in_memory()) {
                         copy_(static_cast<std::byte*>(block) + done * element_size_,
                               base_ + offset * element_size_,
                               {rows, columns, columns, 1, row_stride, stride});
                         return;
                       }
                       std::int64_t* out = static_cast<std::int64_t*>(block) + done;
                       for (std::int64_t row = 0; row < rows; ++row) {
                         for (std::int64_t i = 0; i < columns; ++i)
                           *out++ = offset + row * row_stride + i * stride;
                       }
                     });
}

void Walker::scatter(const void* block, std::int64_t start, std::int64_t count) const {
  for_each_rectangle(start, count,
                     [&](std::int64_t done, std::int64_t offset, std::int64_t rows,
                         std::int64_t columns, std::int64_t row_stride) {
                       copy_(base_ + offset * element_size_,
                             static_cast<const std::byte*>(block) + done * element_size_,
                             {rows, columns, row_stride, run_stride(), columns, 1});
                     });
}

void Walker::repeat(void* block, std::int64_t position, std::int64_t count) const {
  copy_(block, address(position), {1, count, 0, 1, 0, 0});
}

}  // namespace ndloom::cpu
