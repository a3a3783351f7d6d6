#include "engine/planner.h"

#include <algorithm>

#include "core/thread_pool.h"
#include "kernel/program_builder.h"
#include "kernel/series.h"

namespace ndloom::engine {
namespace {

/// Hardware prefetchers follow only so many streams, and kernels take only so many arguments.
constexpr std::size_t kMostInputs = 24;

/// Smaller passes find their inputs in cache anyway, and longer rows do not fit there.
constexpr std::int64_t kLeastSeriesSize = std::int64_t{1} << 16;
constexpr std::int64_t kLongestSeriesRow = std::int64_t{1} << 18;
/// A row is never shared between threads, so each needs several to keep the load even.
constexpr std::int64_t kLeastRowsPerThread = 4;

/// A pass in the making, which grows from its last instruction toward its first.
struct Group {
  /// Null for a primitive, which has a pass to itself.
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
    if (shape == nullptr || instruction.primitive() != nullptr) return false;
    const kernel::Operation& operation = instruction.operation();
    return (clashes & instruction.bit) == 0 && !(reduces && operation.reduction != nullptr) &&
           *shape == operation.domain().shape && device == instruction.out().device() &&
           inputs.size() + instruction.inputs().size() <= kMostInputs;
  }

  bool shares_input_with(const Instruction& instruction) const {
    return std::ranges::any_of(instruction.inputs(),
                               [&](const Array* input) { return reads(input->storage); });
  }

  void add(const Instruction& instruction) {
    members |= instruction.bit;
    follows |= instruction.follows;
    clashes |= instruction.clashes;
    reduces |= instruction.operation().reduction != nullptr;
    if (reads(&instruction.out())) inputs.erase(std::ranges::find(inputs, &instruction.out()));
    for (const Array* input : instruction.inputs()) {
      if (!reads(input->storage)) inputs.push_back(input->storage);
    }
  }
};

bool takes_epilogue(const kernel::Primitive& primitive) {
  const Array& result = primitive.output();
  return primitive.kind().finishes_tiles && primitive.device().is_cpu() &&
         result.storage->is_covered_by(result.size, result.dtype);
}

/// `groups` runs from the last pass to the first. An instruction runs as late as it can, beside
/// its first consumer, so that its result need not be stored. Failing that, it joins an earlier
/// pass that reads the same memory.
Group& choose_group(std::vector<Group>& groups, const Instruction& instruction) {
  std::size_t latest = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if ((groups[i].follows & instruction.bit) != 0) latest = i;
  }
  if (const auto& primitive = instruction.primitive()) {
    const bool has_follower = !groups.empty() && (groups[latest].follows & instruction.bit) != 0;
    const auto place = has_follower && takes_epilogue(*primitive)
                           ? groups.begin() + static_cast<std::ptrdiff_t>(latest) + 1
                           : groups.end();
    return *groups.insert(place, Group{nullptr, primitive->device()});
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

/// Whether running it again, after the rest of `chosen`, would give what it gives now.
bool can_run_later(Instructions window, const Instruction& instruction, InstructionSet chosen) {
  return instruction.is_elementwise() && instruction.out().window.unborn &&
         std::ranges::none_of(window, [&](const Instruction* other) {
           return (other != &instruction && other->writes(&instruction.out())) ||
                  ((other->bit & chosen) != 0 && (other->overwrites & instruction.bit) != 0);
         });
}

struct Flush {
  InstructionSet wanted;
  InstructionSet chosen;
  InstructionSet expiring;
};

/// Takes `spared` out of what the pass stores, if they and their unstored sources can all stay.
void spare(Instructions window, const Flush& flush, InstructionSet spared, Pass& pass) {
  const InstructionSet unstored = pass.members & (~pass.stored | spared);
  InstructionSet staying = spared;
  for (std::size_t i = window.size(); staying != 0 && i-- > 0;) {
    const Instruction& instruction = *window[i];
    if ((staying & instruction.bit) == 0) continue;
    if ((flush.wanted & instruction.bit) != 0 || !can_run_later(window, instruction, flush.chosen))
      return;
    staying |= instruction.reads_from & unstored;
  }
  pass.stored &= ~spared;
  pass.staying = staying;
}

void build_pass(Instructions window, const Group& group, const Flush& flush, Pass& pass) {
  pass.members = group.members;
  pass.device = group.device;
  if (group.shape == nullptr) {
    pass.stored = group.members;
    pass.primitive = (*std::ranges::find(window, group.members, &Instruction::bit))->primitive();
    return;
  }
  InstructionSet read_elsewhere = 0;
  for (const Instruction* instruction : window) {
    if ((group.members & instruction->bit) == 0) read_elsewhere |= instruction->reads_from;
  }
  InstructionSet for_handles = 0;
  for (const Instruction* instruction : window) {
    if ((group.members & instruction->bit) == 0) continue;
    if ((read_elsewhere & instruction->bit) != 0 || instruction->operation().reduction != nullptr) {
      pass.stored |= instruction->bit;
    } else if (instruction->has_handles()) {
      for_handles |= instruction->bit;
    }
  }
  pass.stored |= for_handles;
  spare(window, flush, for_handles & flush.expiring & ~flush.wanted, pass);
  kernel::ProgramBuilder builder(pass.program, *group.shape);
  for (const Instruction* instruction : window) {
    if ((group.members & instruction->bit) == 0) continue;
    builder.add(instruction->operation(), (pass.stored & instruction->bit) != 0);
  }
  builder.finish();
}

bool share_storage(const kernel::Program& a, const kernel::Program& b) {
  bool shared = false;
  kernel::for_each_access(a, [&](const kernel::Access& first, const Shape&, bool) {
    kernel::for_each_access(b, [&](const kernel::Access& second, const Shape&, bool) {
      shared |= first.storage != nullptr && first.storage == second.storage;
    });
  });
  return shared;
}

/// Marks the longest series that starts with the first of `passes`, and returns its length.
std::size_t form_series(std::span<Pass> passes) {
  if (!passes[0].device.is_cpu() || passes[0].program.size < kLeastSeriesSize) return 1;
  const std::int64_t least_rows = kLeastRowsPerThread * ThreadPool::instance().size();
  SmallVector<const kernel::Program*, 8> programs{&passes[0].program};
  std::int64_t largest = passes[0].program.size;
  std::size_t length = 1;
  for (Pass& next : passes.subspan(1)) {
    const auto feeds = [&](const kernel::Program* earlier) {
      return share_storage(*earlier, next.program);
    };
    if (std::ranges::none_of(programs, feeds)) break;
    programs.push_back(&next.program);
    largest = std::max(largest, next.program.size);
    const std::int64_t rows = kernel::independent_rows({programs.data(), programs.size()});
    if (rows < least_rows || largest / rows > kLongestSeriesRow) break;
    if (next.program.size < kLeastSeriesSize) continue;  // Worth it only if a large one follows.
    passes[0].rows = rows;
    length = programs.size();
  }
  for (Pass& pass : passes.subspan(1, length - 1)) pass.continues = true;
  return length;
}

/// Whether the second pass can run on each tile of the first as soon as that is finished.
bool is_epilogue(const Pass& producer, const Pass& consumer) {
  const kernel::Program& program = consumer.program;
  if (producer.primitive == nullptr || !takes_epilogue(*producer.primitive)) return false;
  const kernel::Primitive& primitive = *producer.primitive;
  const Array& result = primitive.output();
  if (program.size != result.size || program.reduced || program.transposes) return false;
  bool reads_result = false;
  bool interferes = false;
  kernel::for_each_access(program, [&](const kernel::Access& access, const Shape& shape,
                                       bool written) {
    const auto is_among = [&](kernel::Arrays arrays) {
      return std::ranges::count(arrays, access.storage, &Array::storage) > 0;
    };
    if (access.storage == result.storage) {
      reads_result |= !written;
      interferes |= !kernel::is_in_order(access, shape) || access.dtype != result.dtype;
    }
    interferes |= is_among(primitive.outputs.subspan(1)) || (written && is_among(primitive.inputs));
  });
  return reads_result && !interferes;
}

void find_temporaries(Instructions window, std::span<Pass> series) {
  InstructionSet members = 0;
  InstructionSet stored = 0;
  for (const Pass& pass : series) {
    members |= pass.members & ~pass.staying;
    stored |= pass.stored;
  }
  SmallVector<Storage*, 4>& temporaries = series[0].temporaries;
  for (const Instruction* writer : window) {
    Storage* out = &writer->out();
    if ((stored & writer->bit) == 0 || out->handles() > 0 || !out->window.unborn) continue;
    const auto is_outside_user = [&](const Instruction* other) {
      return (members & other->bit) == 0 && (other->writes(out) || other->reads(out));
    };
    if (std::ranges::none_of(window, is_outside_user) &&
        std::ranges::count(temporaries, out) == 0) {
      temporaries.push_back(out);
    }
  }
}

/// `wanted` with everything that must run before it, and with the pending writes to what it
/// reads, which can then share its pass.
InstructionSet with_prerequisites(Instructions window, InstructionSet wanted) {
  const InstructionSet fusable = ~primitives_among(window);
  for (InstructionSet before = 0; before != wanted;) {
    before = wanted;
    for (std::size_t i = window.size(); i-- > 0;) {
      const Instruction& instruction = *window[i];
      if ((instruction.overwrites & wanted & fusable) != 0 && (instruction.bit & fusable) != 0)
        wanted |= instruction.bit;
      if ((wanted & instruction.bit) != 0) wanted |= instruction.follows;
    }
  }
  return wanted;
}

}  // namespace

InstructionSet dead_instructions(Instructions window) {
  InstructionSet needed = 0;
  InstructionSet dead = 0;
  for (std::size_t i = window.size(); i-- > 0;) {
    const Instruction& instruction = *window[i];
    if ((needed & instruction.bit) != 0 || instruction.has_handles()) {
      needed |= instruction.reads_from;
    } else {
      dead |= instruction.bit;
    }
  }
  return dead;
}

InstructionSet primitives_among(Instructions window) {
  InstructionSet primitives = 0;
  for (const Instruction* instruction : window) {
    if (instruction->primitive() != nullptr) primitives |= instruction->bit;
  }
  return primitives;
}

InstructionSet with_epilogues(Instructions window, InstructionSet primitives) {
  InstructionSet wanted = primitives;
  for (const Instruction* producer : window) {
    // A result that has a handle is stored anyway, and its readers may as well wait for theirs.
    if ((primitives & producer->bit) == 0 || !takes_epilogue(*producer->primitive()) ||
        producer->has_handles()) {
      continue;
    }
    InstructionSet chain = producer->bit;
    for (const Instruction* later : window) {
      if ((later->reads_from & chain) != 0 && later->is_elementwise() &&
          later->outputs()[0]->size == producer->outputs()[0]->size) {
        chain |= later->bit;
      }
    }
    wanted |= chain;
  }
  return wanted;
}

std::vector<Pass> plan_passes(Instructions window, InstructionSet wanted, InstructionSet expiring) {
  const InstructionSet chosen = with_prerequisites(window, wanted);
  std::vector<Group> groups;
  for (std::size_t i = window.size(); i-- > 0;) {
    if ((chosen & window[i]->bit) != 0) choose_group(groups, *window[i]).add(*window[i]);
  }
  std::vector<Pass> passes(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    build_pass(window, groups[groups.size() - 1 - i], {wanted, chosen, expiring}, passes[i]);
  }
  for (std::span<Pass> rest = passes; rest.size() > 1;) {
    rest[1].continues = is_epilogue(rest[0], rest[1]);
    const std::size_t length = rest[1].continues ? 2 : form_series(rest);
    if (length > 1) find_temporaries(window, rest.first(length));
    rest = rest.subspan(length);
  }
  return passes;
}

}  // namespace ndloom::engine
