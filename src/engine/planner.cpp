#include "engine/planner.h"

#include <algorithm>

#include "kernel/program_builder.h"

namespace ndloom::engine {
namespace {

/// Hardware prefetchers follow only so many streams, and kernels take only so many arguments.
constexpr std::size_t kMostInputs = 24;

/// A pass in the making, which grows from its last instruction toward its first.
struct Group {
  const Shape* shape;
  Device device;
  InstructionSet members = 0;
  InstructionSet follows = 0;
  InstructionSet clashes = 0;
  bool reduces = false;
  SmallVector<const Storage*, 8> inputs;

  bool reads(const Storage* storage) const {
    return std::ranges::find(inputs, storage) != inputs.end();
  }

  bool admits(const Instruction& instruction) const {
    const kernel::Operation& operation = instruction.operation();
    return (clashes & instruction.bit) == 0 && !(reduces && operation.reduction != nullptr) &&
           *shape == operation.domain().shape && device == instruction.out().device() &&
           inputs.size() + instruction.inputs().size() <= kMostInputs;
  }

  bool shares_input_with(const Instruction& instruction) const {
    return std::ranges::any_of(instruction.inputs(), [&](const Storage* s) { return reads(s); });
  }

  void add(const Instruction& instruction) {
    members |= instruction.bit;
    follows |= instruction.follows;
    clashes |= instruction.clashes;
    reduces |= instruction.operation().reduction != nullptr;
    if (reads(&instruction.out())) inputs.erase(std::ranges::find(inputs, &instruction.out()));
    for (const Storage* input : instruction.inputs()) {
      if (!reads(input)) inputs.push_back(input);
    }
  }
};

/// `groups` runs from the last pass to the first. An instruction runs as late as it can, beside
/// its first consumer, so that its result need not be stored. Failing that, it joins an earlier
/// pass that reads the same memory.
Group& choose_group(std::vector<Group>& groups, const Instruction& instruction) {
  std::size_t latest = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if ((groups[i].follows & instruction.bit) != 0) latest = i;
  }
  for (std::size_t i = latest; i < groups.size(); ++i) {
    Group& group = groups[i];
    const bool gains =
        (group.follows & instruction.bit) != 0 || group.shares_input_with(instruction);
    if (gains && group.admits(instruction)) return group;
  }
  return groups.emplace_back(
      Group{&instruction.operation().domain().shape, instruction.out().device()});
}

void build_pass(Instructions window, const Group& group, Pass& pass) {
  pass.members = group.members;
  pass.device = group.device;
  InstructionSet read_elsewhere = 0;
  for (const Instruction* instruction : window) {
    if ((group.members & instruction->bit) == 0) read_elsewhere |= instruction->reads_from;
  }
  kernel::ProgramBuilder builder(pass.program, *group.shape);
  for (const Instruction* instruction : window) {
    if ((group.members & instruction->bit) == 0) continue;
    const bool store = instruction->out().handles() > 0 ||
                       (read_elsewhere & instruction->bit) != 0 ||
                       instruction->operation().reduction != nullptr;
    if (store) pass.stored |= instruction->bit;
    builder.add(instruction->operation(), store);
  }
  builder.finish();
}

}  // namespace

InstructionSet dead_instructions(Instructions window) {
  InstructionSet needed = 0;
  InstructionSet dead = 0;
  for (std::size_t i = window.size(); i-- > 0;) {
    const Instruction& instruction = *window[i];
    if ((needed & instruction.bit) != 0 || instruction.out().handles() > 0) {
      needed |= instruction.reads_from;
    } else {
      dead |= instruction.bit;
    }
  }
  return dead;
}

InstructionSet with_prerequisites(Instructions window, InstructionSet wanted) {
  for (InstructionSet before = 0; before != wanted;) {
    before = wanted;
    for (std::size_t i = window.size(); i-- > 0;) {
      const Instruction& instruction = *window[i];
      if ((instruction.overwrites & wanted) != 0) wanted |= instruction.bit;
      if ((wanted & instruction.bit) != 0) wanted |= instruction.follows;
    }
  }
  return wanted;
}

std::vector<Pass> plan_passes(Instructions window, InstructionSet chosen) {
  std::vector<Group> groups;
  for (std::size_t i = window.size(); i-- > 0;) {
    if ((chosen & window[i]->bit) != 0) choose_group(groups, *window[i]).add(*window[i]);
  }
  std::vector<Pass> passes(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    build_pass(window, groups[groups.size() - 1 - i], passes[i]);
  }
  return passes;
}

}  // namespace ndloom::engine
