#include <algorithm>
#include <limits>

#include "core/geometry.h"
#include "cpu/machine.h"

namespace ndloom::cpu {
namespace {

using kernel::Step;
using kernel::Value;

constexpr std::int32_t kAfterAllSteps = std::numeric_limits<std::int32_t>::max();
/// An output this large would only push its own beginning out of the last-level cache.
constexpr std::int64_t kStreamedBytes = std::int64_t{24} << 20;
constexpr std::int64_t kBeyondCoreCacheBytes = std::int64_t{2} << 20;
/// Runs this long are read in place, and far shorter ones if they are evenly spaced.
constexpr std::int64_t kLongRun = 192;
constexpr std::int64_t kShortestEvenRun = 32;
/// Elements times instructions in one thread's share of work.
constexpr std::int64_t kGrainWork = std::int64_t{96} << 10;

Link link_of(kernel::Op op) {
  switch (op) {
    case kernel::Op::Square: return Link::Square;
    case kernel::Op::Relu: return Link::Relu;
    case kernel::Op::Clamp: return Link::Clamp;
    case kernel::Op::Add: return Link::Add;
    case kernel::Op::Subtract: return Link::Subtract;
    case kernel::Op::Multiply: return Link::Multiply;
    case kernel::Op::Divide: return Link::Divide;
    default: return Link::None;
  }
}

/// The link for when the running value is the second argument.
Link reversed(Link link) {
  if (link == Link::Subtract) return Link::SubtractFrom;
  return link == Link::Divide ? Link::DivideInto : link;
}

}  // namespace

Routine::Routine(const kernel::Program& program) : program_(program), table_(kernels()) {
  for (const kernel::Access& input : program.inputs) {
    inputs_.emplace_back(program.shape, input, table_);
  }
  for (const kernel::Output& output : program.outputs) {
    outputs_.emplace_back(program.shape, output.access, table_);
  }
  Usages usages = analyse();

  // A value is stored as soon as it is computed, unless that would overwrite an input in use.
  SmallVector<bool, 8> stored_early;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Value value = program.outputs[i].value;
    const bool computed = program.steps[value].value_arguments() > 0 && !usages[value].uniform;
    stored_early.push_back(computed && !is_read_after(i, value, usages));
    streamed_.push_back(outputs_[i].run_stride() == 1 && outputs_[i].run_length() >= kBlock &&
                        program.size * outputs_[i].element_size() * program.outputs[i].parts >=
                            kStreamedBytes &&
                        !is_read_after(i, -1, usages));
  }
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if (!stored_early[i]) usages[program.outputs[i].value].last_step = kAfterAllSteps;
  }
  evaluate_uniform_values(usages);
  emit_instructions(usages, stored_early);
  choose_prefetched_inputs();
  run_length_ = choose_run_length();
  if (!needs_registers() && prefetched_.empty()) longest_block_ = program.size;
}

bool Routine::needs_registers() const {
  return computations_ != 1 ||
         std::ranges::any_of(instructions_,
                             [&](const Instruction& each) {
                               if (each.access < 0 || each.copies) return true;
                               const Walker& access = each.kind == Instruction::Kind::Load
                                                          ? inputs_[each.access]
                                                          : outputs_[each.access];
                               return !access.in_memory() || !access.is_contiguous();
                             }) ||
         outputs_.size() != 1;
}

/// The processor fetches ahead only while a loop reads, and so not during the later computations.
void Routine::choose_prefetched_inputs() {
  if (computations_ == 0 || program_.size <= kBlock) return;
  const std::size_t least_bytes = computations_ > 1 ? kBeyondCoreCacheBytes : kStreamedBytes;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i].in_memory() && inputs_[i].is_contiguous() &&
        program_.inputs[i].storage->bytes() >= least_bytes) {
      prefetched_.push_back(static_cast<std::int16_t>(i));
    }
  }
}

Routine::Usages Routine::analyse() const {
  Usages usages(program_.steps.size());
  for (std::size_t i = 0; i < usages.size(); ++i) {
    const Step& step = program_.steps[i];
    Usage& usage = usages[i];
    usage.uniform = true;
    if (step.kind == Step::Kind::Load) {
      const Walker& input = inputs_[step.arguments[0]];
      usage.uniform = input.in_memory() && input.is_uniform();
    } else if (step.kind != Step::Kind::Constant) {
      usage.call = call_for(step);
    }
    for (const Value argument : usage.call.arguments()) {
      ++usages[argument].readers;
      usage.uniform &= usages[argument].uniform;
    }
  }
  if (program_.reduced) ++usages[program_.reduced->value].readers;
  for (const kernel::Output& output : program_.outputs) ++usages[output.value].readers;
  form_chains(usages);
  find_last_steps(usages);
  return usages;
}

/// Lets each arithmetic step absorb the chain that computes an argument which it alone reads.
void Routine::form_chains(Usages& usages) const {
  for (std::size_t i = 0; i < usages.size(); ++i) {
    Call& call = usages[i].call;
    if (call.links == 0 || usages[i].uniform) continue;
    const ChainLoops& loops = *table_.chains[program_.steps[i].dtype];
    const auto link = static_cast<Link>(call.links);
    for (std::size_t side = 0; side < (link == Link::Clamp ? 1 : call.count); ++side) {
      Usage& earlier = usages[call.values[side]];
      if (earlier.call.links == 0 || earlier.readers > 1 || earlier.uniform) continue;
      const std::size_t links = earlier.call.links * kLinkKinds +
                                static_cast<std::size_t>(side == 0 ? link : reversed(link));
      if (links >= loops.size() || loops[links] == nullptr) continue;
      Call chain = earlier.call;
      chain.loop = loops[links];
      chain.links = static_cast<std::uint16_t>(links);
      for (std::size_t other = 0; other < call.count; ++other) {
        if (other != side) chain.values[chain.count++] = call.values[other];
      }
      call = chain;
      earlier.absorbed = true;
      break;
    }
  }
}

void Routine::find_last_steps(Usages& usages) const {
  for (std::int32_t i = 0; i < std::ssize(usages); ++i) {
    usages[i].last_step = i;
    for (const Value argument : usages[i].call.arguments()) usages[argument].last_step = i;
  }
  if (program_.reduced) usages[program_.reduced->value].last_step = kAfterAllSteps;
  for (const kernel::Output& output : program_.outputs) {
    if (program_.steps[output.value].kind == Step::Kind::Load) {
      usages[output.value].last_step = kAfterAllSteps;
    }
  }
}

bool Routine::is_read_after(std::size_t output, std::int32_t step, const Usages& usages) const {
  for (std::size_t i = 0; i < program_.steps.size(); ++i) {
    const Step& load = program_.steps[i];
    if (load.kind != Step::Kind::Load || usages[i].last_step <= step) continue;
    const Walker& input = inputs_[load.arguments[0]];
    if (input.in_memory() && input.address(0) == outputs_[output].address(0)) return true;
  }
  return false;
}

Routine::Call Routine::call_for(const Step& step) const {
  Call call{.count = static_cast<std::uint16_t>(step.value_arguments())};
  std::ranges::copy(step.arguments, call.values.begin());
  if (step.kind == Step::Kind::Cast) {
    call.loop = table_.cast[step.source_dtype][step.dtype];
    return call;
  }
  call.loop = table_.loop(step.op, step.source_dtype);
  if (table_.chains[step.source_dtype] != nullptr) {
    call.links = static_cast<std::uint16_t>(link_of(step.op));
  }
  return call;
}

void Routine::evaluate_uniform_values(const Usages& usages) {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < usages.size(); ++i) {
    const std::int64_t size = itemsize(program_.steps[i].dtype);
    widest_element_ = std::max(widest_element_, size);
    if (usages[i].uniform) bytes += kGroup * size;
  }
  uniform_bytes_.reserve(bytes / sizeof(std::max_align_t));
  auto* next = reinterpret_cast<std::byte*>(uniform_bytes_.data());
  const std::int64_t copies = std::min<std::int64_t>(kGroup, program_.size);
  for (std::size_t i = 0; i < usages.size(); ++i) {
    values_.push_back({next, Stream::kRepeating});
    if (!usages[i].uniform) continue;
    const Step& step = program_.steps[i];
    if (step.kind == Step::Kind::Constant) {
      const Element& constant = program_.constants[step.arguments[0]];
      table_.copy[step.dtype](next, constant.bytes.data(), {1, copies, 0, 1, 0, 0});
    } else if (step.kind == Step::Kind::Load) {
      inputs_[step.arguments[0]].repeat(next, 0, copies);
    } else {
      std::array<Stream, kernel::kMaxArity> streams{};
      for (std::size_t j = 0; j < step.value_arguments(); ++j) {
        streams[j] = values_[step.arguments[j]];
      }
      usages[i].call.loop(next, streams.data(), copies);
    }
    next += kGroup * itemsize(step.dtype);
  }
}

void Routine::emit_store(std::size_t output) {
  instructions_.push_back({.kind = Instruction::Kind::Store,
                           .value = program_.outputs[output].value,
                           .access = static_cast<std::int16_t>(output)});
}

void Routine::emit_instructions(Usages& usages, const SmallVector<bool, 8>& stored_early) {
  SmallVector<std::int16_t, 16> free_registers;
  const auto release_if_dead = [&](Value value, std::int32_t step) {
    Usage& usage = usages[value];
    if (usage.last_step != step || usage.register_index < 0) return;
    free_registers.push_back(std::exchange(usage.register_index, -1));
  };
  const auto step_count = static_cast<Value>(program_.steps.size());
  for (Value i = 0; i < step_count; ++i) {
    if (usages[i].uniform || usages[i].absorbed) continue;
    const Step& step = program_.steps[i];
    const Call& call = usages[i].call;
    // A loop can work in place only on elements of the same size.
    for (const Value argument : call.arguments()) {
      if (itemsize(program_.steps[argument].dtype) == itemsize(step.dtype)) {
        release_if_dead(argument, i);
      }
    }
    if (free_registers.empty()) free_registers.push_back(register_count_++);
    usages[i].register_index = free_registers.back();
    free_registers.pop_back();
    for (const Value argument : call.arguments()) release_if_dead(argument, i);

    Instruction instruction{.kind = Instruction::Kind::Compute,
                            .value = i,
                            .register_index = usages[i].register_index,
                            .call = call};
    if (step.kind == Step::Kind::Load) {
      instruction.kind = Instruction::Kind::Load;
      instruction.access = step.arguments[0];
      instruction.copies = usages[i].last_step == kAfterAllSteps &&
                           inputs_[instruction.access].in_memory() &&
                           std::ranges::any_of(outputs_, [&](const Walker& output) {
                             return output.address(0) == inputs_[instruction.access].address(0);
                           });
    } else {
      ++computations_;
    }
    const std::size_t position = instructions_.size();
    instructions_.push_back(instruction);
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      if (!stored_early[output] || program_.outputs[output].value != i) continue;
      if (!streamed_[output] && outputs_[output].run_stride() == 1) {
        instructions_[position].access = static_cast<std::int16_t>(output);
      }
      emit_store(output);
    }
    release_if_dead(i, i);
  }
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    if (!stored_early[output]) emit_store(output);
  }
  ++register_count_;
}

std::int64_t Routine::choose_run_length() const {
  std::int64_t length = program_.size;
  for (const Walker& input : inputs_) length = std::min(length, input.run_length());
  for (const Walker& output : outputs_) length = std::min(length, output.run_length());
  if (length >= kLongRun || length == program_.size) return length;
  const auto is_even = [&](const Walker& access) {
    return access.row_step(0, length, 2, length).has_value();
  };
  const bool is_worth =
      (length >= kShortestEvenRun && std::ranges::all_of(inputs_, is_even) &&
       std::ranges::all_of(outputs_, is_even) && std::ranges::count(streamed_, true) == 0);
  return is_worth ? length : program_.size;
}

std::int64_t Routine::grain() const {
  const std::int64_t share = round_up(kGrainWork / (std::ssize(instructions_) + 2), kBlock);
  // The first hand-over costs as much as a share.
  return program_.size < 3 * share ? 3 * share : share;
}

}  // namespace ndloom::cpu
