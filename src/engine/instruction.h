#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "kernel/operation.h"
#include "kernel/primitive.h"

namespace ndloom::engine {

/// A set of instructions in the window, one bit each.
using InstructionSet = std::uint64_t;

/// A call that waits in the window: an operation that can be fused, or a primitive. It keeps its
/// storages alive and marks them as in use.
class Instruction {
 public:
  using Arrays = SmallVector<const Array*, kernel::kMaxArity>;

  Instruction(const kernel::Operation& source, InstructionSet own_bit);
  Instruction(const kernel::Primitive& source, InstructionSet own_bit);
  Instruction(const Instruction&) = delete;
  Instruction& operator=(const Instruction&) = delete;
  ~Instruction();

  /// Null for an operation.
  const std::shared_ptr<const kernel::Primitive>& primitive() const { return primitive_; }
  /// Meaningless for a primitive.
  const kernel::Operation& operation() const { return operation_; }

  /// The arrays that have a storage. An operation has one output.
  const Arrays& inputs() const { return inputs_; }
  const Arrays& outputs() const { return outputs_; }
  Storage& out() const { return *outputs_[0]->storage; }
  bool reads(const Storage* storage) const;
  bool writes(const Storage* storage) const;
  /// Whether a tensor could read something that it writes.
  bool has_handles() const;
  /// Whether it has only one element of each array in hand at a time.
  bool is_elementwise() const { return primitive_ == nullptr && operation_.reduction == nullptr; }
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
  /// It has run once without being stored, so its handle was no temporary.
  bool has_stayed = false;

 private:
  void begin_uses() const;

  kernel::Operation operation_;
  std::array<Array, kernel::kMaxArity> arrays_;
  Array out_;
  kernel::Reduction reduction_{};
  std::shared_ptr<const kernel::Primitive> primitive_;
  Arrays inputs_;
  Arrays outputs_;
};

}  // namespace ndloom::engine
