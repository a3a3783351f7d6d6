#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cpu/kernels.h"
#include "kernel/program.h"

namespace ndloom::cpu {

/// Moves elements between one strided access and contiguous blocks. A block is a range of the
/// shape's positions in row-major order, so it may span any number of short rows.
class Walker {
 public:
  Walker(const Shape& shape, const kernel::Access& access, const Kernels& table);

  /// False for an input that reads as its own offsets.
  bool in_memory() const { return base_ != nullptr; }
  /// Has the same element at every position.
  bool is_uniform() const { return run_stride() == 0 && lengths_.size() == 1; }
  bool is_contiguous() const { return run_stride() == 1 && lengths_.size() == 1; }
  /// Positions come in evenly spaced runs of this length.
  std::int64_t run_length() const { return lengths_.back(); }
  std::int64_t run_stride() const { return strides_.back(); }
  std::int64_t element_size() const { return element_size_; }

  std::byte* address(std::int64_t position) const {
    return base_ + offset_of(position) * element_size_;
  }
  bool in_one_run(std::int64_t start, std::int64_t count) const {
    return lengths_.size() == 1 || start % run_length() + count <= run_length();
  }

  /// How many bytes each of `rows` runs of `length` positions, `pitch` apart from `start`, lies
  /// beyond the one before. Empty unless that is constant and each is adjacent or one element.
  std::optional<std::int64_t> row_step(std::int64_t start, std::int64_t length, std::int64_t rows,
                                       std::int64_t pitch) const;

  void gather(void* block, std::int64_t start, std::int64_t count) const;
  void scatter(const void* block, std::int64_t start, std::int64_t count) const;
  /// Fills `block` with copies of the element at one position.
  void repeat(void* block, std::int64_t position, std::int64_t count) const;
  Copy copy() const { return copy_; }

 private:
  std::int64_t offset_of(std::int64_t position) const {
    std::int64_t offset = offset_;
    for (std::size_t axis = lengths_.size() - 1; axis > 0; --axis) {
      offset += position % lengths_[axis] * strides_[axis];
      position /= lengths_[axis];
    }
    return offset + position * strides_[0];
  }
  template <class Visitor>
  void for_each_rectangle(std::int64_t start, std::int64_t count, const Visitor& visitor) const;

  std::byte* base_;
  std::int64_t offset_;
  std::int64_t element_size_;
  Copy copy_;
  Dims lengths_;
  Strides strides_;
};

}  // namespace ndloom::cpu
