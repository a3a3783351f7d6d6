#include "cpu/machine.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/geometry.h"
#include "cpu/scratch.h"

namespace ndloom::cpu {

// A register is a block followed by room for one repeating group. The two are apart so that a
// loop can overwrite a register while it reads that register's repeating value.
Machine::Machine(const Routine& routine)
    : routine_(routine),
      block_size_(round_up(std::min(kBlock, routine.program_.size), 64) * routine.widest_element_),
      register_size_(block_size_ + round_up(std::int64_t{kGroup} * routine.widest_element_, 64)),
      registers_(scratch(ScratchUse::Registers, register_size_ * routine.register_count_)),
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
