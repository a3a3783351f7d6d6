#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/storage.h"
#include "engine/planner.h"

namespace ndloom::engine {

/// Less work than this is done sooner than it could be handed to another thread.
inline constexpr std::int64_t kLightWork = std::int64_t{1} << 18;

/// Work for the scheduler. While it lives, its storages live and count it among their users.
class Task {
 public:
  using Storages = SmallVector<Storage*, 6>;

  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task();

  /// Gives the outputs their buffers and fills them. What goes wrong is attached to the outputs.
  void run() noexcept;

  /// Lets go of its storages, as its destructor otherwise does.
  void release_storages();

  const Storages& reads() const { return reads_; }
  const Storages& writes() const { return writes_; }
  /// Roughly, how many elementwise operations would keep a CPU as busy.
  std::int64_t work() const { return work_; }

 protected:
  explicit Task(std::int64_t work) : work_(work) {}
  void will_read(Storage* storage);
  void will_write(Storage* storage);

 private:
  virtual void execute() = 0;

  Storages reads_;
  Storages writes_;
  std::int64_t work_;
};

/// One pass, one series, or a primitive and its epilogue, whose programs it takes.
std::unique_ptr<Task> make_task(std::span<Pass> passes);

/// Throws the oldest failure that some storage still carries.
void raise_live_failure();

}  // namespace ndloom::engine
