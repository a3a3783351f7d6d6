#pragma once

#include <array>
#include <cstdint>

#include "kernel/operation.h"

namespace ndloom::engine {

/// A set of instructions in the window, one bit each.
using InstructionSet = std::uint64_t;

/// An operation that waits in the window. It keeps its storages alive and marks them as in use.
class Instruction {
 public:
  Instruction(const kernel::Operation& source, InstructionSet own_bit);
  Instruction(const Instruction&) = delete;
  Instruction& operator=(const Instruction&) = delete;
  ~Instruction();

  const kernel::Operation& operation() const { return operation_; }
  Storage& out() const { return *out_.storage; }
  /// The storages of the arguments that have one.
  const SmallVector<Storage*, kernel::kMaxArity>& inputs() const { return inputs_; }
  bool reads(const Storage* storage) const;
  /// Whether it writes one constant to the whole of its storage.
  bool fills_storage() const;

  /// Fills in the sets below for one instruction that came before this one.
  void relate_to(const Instruction& earlier);

  const InstructionSet bit;
  /// The earlier instructions whose results this one reads.
  InstructionSet reads_from = 0;
  /// The earlier instructions that read what this one overwrites.
  InstructionSet overwrites = 0;
  /// Both of those, and the ones that write where this one does.
  InstructionSet follows = 0;
  /// Those among `follows` that touch the memory differently, and so need an earlier pass.
  InstructionSet clashes = 0;

 private:
  kernel::Operation operation_;
  std::array<Array, kernel::kMaxArity> arrays_;
  Array out_;
  kernel::Reduction reduction_{};
  SmallVector<Storage*, kernel::kMaxArity> inputs_;
};

}  // namespace ndloom::engine
