#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/instruction.h"
#include "kernel/program.h"

// Decides which of the window's instructions run, and in how many passes. Every function takes the
// whole window in program order, and changes nothing.
namespace ndloom::engine {

using Instructions = std::span<Instruction* const>;

/// The instructions whose results no handle can ever see.
InstructionSet dead_instructions(Instructions window);

InstructionSet primitives_among(Instructions window);

/// `primitives` with the elementwise work on their results that could run on their tiles.
InstructionSet with_epilogues(Instructions window, InstructionSet primitives);

/// One program, or one primitive.
struct Pass {
  InstructionSet members = 0;
  /// The members whose results must reach memory.
  InstructionSet stored = 0;
  /// The members that are not stored and stay in the window, in case a handle reads them after all.
  InstructionSet staying = 0;
  kernel::Program program;
  std::shared_ptr<const kernel::Primitive> primitive;
  Device device;
  /// Whether it runs band by band with the pass before it, as part of one `kernel::Series`, or
  /// tile by tile if that is a primitive.
  bool continues = false;
  /// For the first pass of a series: its rows, and the storages that exist only a band at a time.
  /// For a primitive with an epilogue: its result, if only that reads it.
  std::int64_t rows = 0;
  SmallVector<Storage*, 4> temporaries;
};

/// Passes that carry out `wanted` and its prerequisites, in the order to run them. The handles of
/// `expiring` are probably about to die.
std::vector<Pass> plan_passes(Instructions window, InstructionSet wanted, InstructionSet expiring);

}  // namespace ndloom::engine
