#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/planner.h"

namespace ndloom::engine {

/// The calls that have been made but not scheduled, kept so that they can be fused.
///
/// Flushing only adds tasks to the scheduler: the caller then starts them or waits for them.
class Window {
 public:
  static Window& instance();

  /// Returns whether a bound was hit, and so whether there are new tasks.
  bool add(kernel::Operation operation);
  /// Schedules what must come before the primitive, and any earlier one, so that the pool has work.
  /// The primitive itself waits for its consumers, unless it is light or a GPU's.
  void add(const kernel::Primitive& primitive);
  /// Flushes unless `count` more instructions fit, and returns whether it did.
  bool reserve(std::size_t count);

  /// Schedules the writers of `storage`, and its readers too if `uses` names them.
  void flush(const Storage& storage, std::uint64_t uses);
  /// Schedules the writers of `storage`, taking every other handle for a temporary.
  void flush_expiring(const Storage& storage);
  void flush_all();

  /// The passes that flushing the writers of `storage` would schedule; empty if there are none.
  std::string explain(const Storage& storage);

  /// Held across `fork`.
  std::mutex& mutex() { return mutex_; }

 private:
  static constexpr std::size_t kCapacity = 64;

  /// Returns whether that took a flush.
  bool make_room();
  template <class Call>
  const Instruction& append(const Call& call, kernel::Arrays outputs);
  InstructionSet users_of(const Storage& storage, std::uint64_t uses) const;
  void fold_constant(kernel::Argument& argument) const;
  bool keeps_too_much_alive() const;
  void drop_dead();
  std::vector<Pass> plan(InstructionSet wanted, bool all_expire) const;
  void schedule(InstructionSet wanted, bool all_expire = false);
  void remove(InstructionSet removed);

  std::mutex mutex_;
  std::array<std::optional<Instruction>, kCapacity> slots_;
  InstructionSet occupied_ = 0;
  SmallVector<Instruction*, kCapacity> order_;
};

}  // namespace ndloom::engine
