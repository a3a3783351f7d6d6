#include "kernel/primitives/nonzero.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <vector>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/primitives/registration.h"

namespace ndloom::cpu {
namespace {

constexpr std::int64_t kChunk = 64 << 10;
constexpr std::int64_t kBlock = 1024;

/// Lists the true places of a block without a branch on each. `found` needs one spare entry.
std::int64_t list_true(const std::uint8_t* mask, std::int64_t size, std::uint16_t* found) {
  std::int64_t count = 0;
  for (std::int64_t start = 0; start < size; start += 8) {
    const std::int64_t end = std::min(size, start + 8);
    std::uint64_t word = 1;
    if (end - start == 8) std::memcpy(&word, mask + start, 8);
    if (word == 0) continue;
    for (std::int64_t place = start; place < end; ++place) {
      found[count] = static_cast<std::uint16_t>(place);
      count += mask[place] != 0 ? 1 : 0;
    }
  }
  return count;
}

/// The positions along one axis, in either form of the outputs.
class Column {
 public:
  Column(const kernel::Operands& operands, std::size_t axis) {
    const bool in_matrix = operands.output().shape.size() == 2;
    first_ = reinterpret_cast<std::int64_t*>(operands.output(in_matrix ? 0 : axis).data()) +
             (in_matrix ? axis : 0);
    step_ = in_matrix ? operands.output().shape[1] : 1;
  }
  std::int64_t& operator[](std::int64_t i) const { return first_[i * step_]; }

 private:
  std::int64_t* first_;
  std::int64_t step_;
};

/// Turns the row-major positions in the first column into a position along each axis.
void unravel(const kernel::Operands& operands, std::int64_t begin, std::int64_t end) {
  const Column rest(operands, 0);
  for (std::size_t axis = operands.input().shape.size(); --axis > 0;) {
    const Column along(operands, axis);
    const std::int64_t length = operands.input().shape[axis];
    // Positions rise, so only one that starts a new line needs a division.
    std::int64_t line = 0;
    for (std::int64_t i = begin; i < end; ++i) {
      if (rest[i] - line * length >= length) line = rest[i] / length;
      along[i] = rest[i] - line * length;
      rest[i] = line;
    }
  }
}

/// One pass counts each chunk's true elements, so that a second knows where each one's go.
void run_nonzero(const kernel::Nonzero& /*nonzero*/, const kernel::Operands& operands) {
  const std::int64_t size = operands.input().size;
  const auto* mask = reinterpret_cast<const std::uint8_t*>(operands.input().data());
  std::vector<std::int64_t> starts(ceil_div(size, kChunk) + 1);
  parallel_for(size, kChunk, [&](std::int64_t begin, std::int64_t end) {
    std::uint32_t count = 0;
    for (std::int64_t i = begin; i < end; ++i) count += mask[i] != 0 ? 1 : 0;
    starts[begin / kChunk + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  // Another thread may have written the mask since it was counted. Even then every position is set,
  // and none beyond the end.
  const std::int64_t room = operands.output().shape[0];
  starts.back() = room;
  for (std::int64_t& start : starts) start = std::min(start, room);

  const Column positions(operands, 0);
  parallel_for(size, kChunk, [&](std::int64_t begin, std::int64_t end) {
    std::array<std::uint16_t, kBlock + 1> found;
    const std::int64_t first = starts[begin / kChunk];
    const std::int64_t last = starts[begin / kChunk + 1];
    std::int64_t next = first;
    for (std::int64_t block = begin; block < end && next < last; block += kBlock) {
      const std::int64_t count =
          list_true(mask + block, std::min(kBlock, end - block), found.data());
      for (std::int64_t i = 0; i < std::min(count, last - next); ++i)
        positions[next + i] = block + found[i];
      next = std::min(next + count, last);
    }
    for (; next < last; ++next) positions[next] = end - 1;
    unravel(operands, first, last);
  });
}

}  // namespace

void add_nonzero(kernel::Backend& backend) { backend.add_kernel<kernel::Nonzero>(run_nonzero); }

}  // namespace ndloom::cpu
