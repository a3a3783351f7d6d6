#include "cpu/machine.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/geometry.h"
#include "cpu/scratch.h"

namespace ndloom::cpu {
namespace {

/// The most rows whose repeating values are written out at a time.
constexpr std::int64_t kEvenRows = 32;

/// A stream that moves on by `step` bytes with each row.
struct RowCursor {
  Stream stream;
  std::int64_t step;
};

struct RowCall {
  Loop loop;
  std::byte* out;
  std::int64_t out_step;
  std::array<Stream, kMostLinks + 1> streams;
  std::array<std::int64_t, kMostLinks + 1> steps;

  void run_row(std::int64_t length) {
    loop(out, streams.data(), length);
    out += out_step;
    for (std::size_t i = 0; i < streams.size(); ++i) {
      streams[i].data = static_cast<const std::byte*>(streams[i].data) + steps[i];
    }
  }
};

}  // namespace

// A register is a block followed by room for one repeating group. The two are apart so that a
// loop can overwrite a register while it reads that register's repeating value. After the
// registers, each input has room for the repeating groups of even rows.
Machine::Machine(const Routine& routine)
    : routine_(routine),
      block_size_(round_up(std::min(kBlock, routine.program_.size), 64) * routine.widest_element_),
      register_size_(block_size_ + round_up(std::int64_t{kGroup} * routine.widest_element_, 64)),
      registers_(scratch(ScratchUse::Registers, register_size_ * routine.register_count_ +
                                                    routine.inputs_.size() * kEvenRows * kGroup *
                                                        routine.widest_element_)),
      values_(routine.values_),
      provided_(routine.inputs_.size(), nullptr) {}

Machine::~Machine() {
  if (has_streamed_) routine_.table_.fence();
}

void Machine::run(std::int64_t start, std::int64_t count) {
  // Spread over the computations, the fetches never have to wait for each other.
  const std::int64_t share = routine_.prefetched_.empty() ? 0 : count / routine_.computations_;
  std::int64_t ahead = start + (routine_.program_.is_band ? routine_.program_.size : count);
  for (const Instruction& instruction : routine_.instructions_) {
    switch (instruction.kind) {
      case Instruction::Kind::Load:
        values_[instruction.value] = load(instruction, start, count);
        break;
      case Instruction::Kind::Compute:
        if (share > 0) prefetch(std::exchange(ahead, ahead + share), share);
        compute(instruction, start, count);
        break;
      case Instruction::Kind::Store: store(instruction, start, count); break;
    }
  }
}

void Machine::run_rows(std::int64_t start, std::int64_t length, std::int64_t rows,
                       std::int64_t pitch) {
  if (pitch == length) length *= std::exchange(rows, 1);
  if (rows > 1 && length <= kBlock) {
    for (std::int64_t row = 0; row < rows; row += kEvenRows) {
      const std::int64_t count = std::min(kEvenRows, rows - row);
      if (run_even_rows(start + row * pitch, length, count, pitch)) continue;
      for (std::int64_t i = row; i < row + count; ++i) run_span(start + i * pitch, length);
    }
    return;
  }
  for (std::int64_t row = 0; row < rows; ++row) run_span(start + row * pitch, length);
}

void Machine::run_span(std::int64_t start, std::int64_t length) {
  const std::int64_t run_length = routine_.run_length();
  for (const std::int64_t end = start + length; start < end;) {
    const std::int64_t into_run = start % run_length;
    const std::int64_t rows = std::min(kEvenRows, (end - start) / run_length);
    if (into_run == 0 && rows > 1 && run_length < kBlock &&
        run_even_rows(start, run_length, rows, run_length)) {
      start += rows * run_length;
      continue;
    }
    const std::int64_t count =
        std::min({routine_.longest_block_, end - start, run_length - into_run});
    run(start, count);
    start += count;
  }
}

bool Machine::run_even_rows(std::int64_t start, std::int64_t length, std::int64_t rows,
                            std::int64_t pitch) {
  const auto group = static_cast<std::int64_t>(kGroup);
  std::byte* repeats = registers_ + register_size_ * routine_.register_count_;
  SmallVector<RowCursor, 32> cursors;
  for (const Stream& uniform : routine_.values_) cursors.push_back({uniform, 0});
  SmallVector<RowCall, 8> calls;
  for (const Instruction& instruction : routine_.instructions_) {
    const bool loads = instruction.kind == Instruction::Kind::Load;
    std::byte* data = register_at(instruction.register_index);
    RowCursor place{{data, Stream::kAdvancing}, 0};
    if (instruction.access >= 0) {
      const Walker& access =
          loads ? routine_.inputs_[instruction.access] : routine_.outputs_[instruction.access];
      const std::optional<std::int64_t> step = access.row_step(start, length, rows, pitch);
      if (!step || instruction.copies || (!loads && routine_.streamed_[instruction.access])) {
        return false;
      }
      data = access.address(start);
      place = {{data, Stream::kAdvancing}, *step};
      if (access.run_stride() == 0) {
        const std::int64_t size = access.element_size();
        access.copy()(repeats, data, {rows, group, group, 1, *step / size, 0});
        place = {{repeats, Stream::kRepeating}, group * size};
        repeats += rows * place.step;
      }
    }
    const auto add_call = [&](Loop loop, std::span<const kernel::Value> arguments) {
      RowCall& call = calls.emplace_back(RowCall{loop, data, place.step, {}, {}});
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        call.streams[i] = cursors[arguments[i]].stream;
        call.steps[i] = cursors[arguments[i]].step;
      }
    };
    if (instruction.kind != Instruction::Kind::Store) {
      if (!loads) add_call(instruction.call.loop, instruction.call.arguments());
      cursors[instruction.value] = place;
    } else if (cursors[instruction.value].stream.data != data) {
      const DType dtype = routine_.program_.steps[instruction.value].dtype;
      add_call(routine_.table_.cast[dtype][dtype], {&instruction.value, 1});
    }
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    for (RowCall& call : calls) call.run_row(length);
  }
  return true;
}

void Machine::prefetch(std::int64_t start, std::int64_t count) const {
  constexpr std::int64_t kCacheLine = 64;
  for (const std::int16_t index : routine_.prefetched_) {
    const Walker& input = routine_.inputs_[index];
    const std::byte* first = input.address(start);
    for (std::int64_t byte = 0; byte < count * input.element_size(); byte += kCacheLine) {
      __builtin_prefetch(first + byte, 0, 2);
    }
  }
}

Stream Machine::load(const Instruction& instruction, std::int64_t start, std::int64_t count) {
  if (const void* block = provided_[instruction.access]) return {block, Stream::kAdvancing};
  const Walker& input = routine_.inputs_[instruction.access];
  std::byte* block = register_at(instruction.register_index);
  if (input.in_memory() && !instruction.copies && input.in_one_run(start, count)) {
    if (input.run_stride() == 1) return {input.address(start), Stream::kAdvancing};
    if (input.run_stride() == 0) {
      input.repeat(block + block_size_, start, std::min<std::int64_t>(kGroup, count));
      return {block + block_size_, Stream::kRepeating};
    }
  }
  input.gather(block, start, count);
  return {block, Stream::kAdvancing};
}

void Machine::compute(const Instruction& instruction, std::int64_t start, std::int64_t count) {
  std::byte* destination = register_at(instruction.register_index);
  if (instruction.access >= 0) {
    const Walker& output = routine_.outputs_[instruction.access];
    if (output.in_one_run(start, count)) destination = output.address(start);
  }
  const auto& [first, second, third, fourth] = instruction.call.values;
  const std::array streams{values_[first], values_[second], values_[third], values_[fourth]};
  instruction.call.loop(destination, streams.data(), count);
  values_[instruction.value] = {destination, Stream::kAdvancing};
}

void Machine::store(const Instruction& instruction, std::int64_t start, std::int64_t count) {
  const Walker& output = routine_.outputs_[instruction.access];
  std::byte* destination = output.address(start);
  if (values_[instruction.value].data == destination) return;
  const void* block = elements(instruction.value, count);
  if (routine_.streamed_[instruction.access] && output.in_one_run(start, count)) {
    routine_.table_.stream(destination, block, count * output.element_size());
    has_streamed_ = true;
  } else {
    output.scatter(block, start, count);
  }
}

const void* Machine::elements(kernel::Value value, std::int64_t count) {
  const Stream& stream = values_[value];
  if (stream.mask == Stream::kAdvancing) return stream.data;
  std::byte* spare = register_at(static_cast<std::int16_t>(routine_.register_count_ - 1));
  const DType dtype = routine_.program_.steps[value].dtype;
  routine_.table_.cast[dtype][dtype](spare, &stream, count);
  return spare;
}

}  // namespace ndloom::cpu
