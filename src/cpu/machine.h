#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/kernels.h"
#include "cpu/walker.h"
#include "kernel/program.h"

namespace ndloom::cpu {

/// Elements in a block: a few registers of this length fit in L1. Reductions accumulate block by
/// block, so changing it changes their last bits.
inline constexpr std::int64_t kBlock = 1024;

/// A program bound to loops, addresses and registers. Threads share one.
class Routine {
 public:
  explicit Routine(const kernel::Program& program);

  const kernel::Program& program() const { return program_; }
  const Kernels& table() const { return table_; }
  const Walker& input(std::size_t index) const { return inputs_[index]; }
  /// Blocks best end at multiples of this, where an access's runs do. Very short runs are gathered.
  std::int64_t run_length() const { return run_length_; }
  /// Positions that make enough work to hand to another thread.
  std::int64_t grain() const;

 private:
  friend class Machine;

  /// A loop and the values that it reads: one step's, or those of a chain that ends in that step.
  struct Call {
    Loop loop = nullptr;
    std::array<kernel::Value, kMostLinks + 1> values{};
    std::uint16_t count = 0;
    /// The index among the chain loops, or zero if the call cannot be part of a chain.
    std::uint16_t links = 0;

    std::span<const kernel::Value> arguments() const { return {values.data(), count}; }
  };

  struct Instruction {
    enum class Kind : std::uint8_t { Load, Compute, Store };

    Kind kind;
    /// A load that must copy, because its memory is overwritten while the value is needed.
    bool copies = false;
    kernel::Value value = 0;
    std::int16_t register_index = 0;
    /// The input loaded or the output stored; for a computation, an output to write straight to.
    std::int16_t access = -1;
    Call call;
  };

  struct Usage {
    /// The last step that reads the value; past the end if it is needed after them all.
    std::int32_t last_step = -1;
    std::int16_t register_index = -1;
    /// How many steps and outputs read the value.
    std::int16_t readers = 0;
    bool uniform = false;
    /// Computed inside its reader's chain.
    bool absorbed = false;
    Call call;
  };
  using Usages = SmallVector<Usage, 16>;

  Usages analyse() const;
  void form_chains(Usages& usages) const;
  void find_last_steps(Usages& usages) const;
  bool is_read_after(std::size_t output, std::int32_t step, const Usages& usages) const;
  void evaluate_uniform_values(const Usages& usages);
  void emit_instructions(Usages& usages, const SmallVector<bool, 8>& stored_early);
  void choose_prefetched_inputs();
  std::int64_t choose_run_length() const;
  bool needs_registers() const;
  void emit_store(std::size_t output);
  Call call_for(const kernel::Step& step) const;

  const kernel::Program& program_;
  const Kernels& table_;
  SmallVector<Walker, 4> inputs_;
  SmallVector<Walker, 2> outputs_;
  /// Outputs too large to stay in cache, which are stored past it.
  SmallVector<bool, 8> streamed_;
  /// Inputs too large for a core's cache, whose next block is fetched while this one is computed.
  SmallVector<std::int16_t, 8> prefetched_;
  SmallVector<Instruction, 16> instructions_;
  std::int64_t computations_ = 0;
  std::int64_t run_length_ = 0;
  /// One loop from memory to memory need not stop after each block.
  std::int64_t longest_block_ = kBlock;
  /// Uniform values are computed once, here; the others' entries are filled block by block.
  SmallVector<Stream, 16> values_;
  SmallVector<std::max_align_t, 32> uniform_bytes_;
  /// The last register is spare, for expanding a repeating value.
  std::int16_t register_count_ = 0;
  std::int64_t widest_element_ = 1;
};

/// One thread's registers for running a routine block by block.
class Machine {
 public:
  explicit Machine(const Routine& routine);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  /// Computes and stores `count` positions from `start`; at most `kBlock`.
  void run(std::int64_t start, std::int64_t count);
  /// Does that for any number of positions.
  void run_span(std::int64_t start, std::int64_t length);
  /// And for `rows` such spans, `pitch` apart.
  void run_rows(std::int64_t start, std::int64_t length, std::int64_t rows, std::int64_t pitch);
  /// The elements of `value` in the block last run.
  const void* elements(kernel::Value value, std::int64_t count);
  /// Makes later blocks read an input from `block`, where the caller has gathered it.
  void provide(std::size_t input, const void* block) { provided_[input] = block; }

 private:
  using Instruction = Routine::Instruction;

  /// Finds every address once, and then only steps from row to row. False, with nothing done, if
  /// some access is not that regular.
  bool run_even_rows(std::int64_t start, std::int64_t length, std::int64_t rows,
                     std::int64_t pitch);
  std::byte* register_at(std::int16_t index) const { return registers_ + index * register_size_; }
  void prefetch(std::int64_t start, std::int64_t count) const;
  Stream load(const Instruction& instruction, std::int64_t start, std::int64_t count);
  void compute(const Instruction& instruction, std::int64_t start, std::int64_t count);
  void store(const Instruction& instruction, std::int64_t start, std::int64_t count);

  const Routine& routine_;
  std::int64_t block_size_;
  std::int64_t register_size_;
  std::byte* registers_;
  SmallVector<Stream, 16> values_;
  SmallVector<const void*, 8> provided_;
  bool has_streamed_ = false;
};

}  // namespace ndloom::cpu
