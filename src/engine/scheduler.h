#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "core/function_ref.h"
#include "engine/blocking.h"
#include "engine/task.h"

namespace ndloom::engine {

/// Runs tasks as soon as the earlier ones that they conflict with are done.
class Scheduler {
 public:
  static Scheduler& instance();

  /// The order of these calls is the program's order. Follow them with `start` or `wait_until`.
  void add(std::unique_ptr<Task> task);
  /// Runs the ready tasks that are too small to hand over, and wakes the pool for the rest.
  void start();
  /// Takes part in the work until `done()`. Without `blocking`, the wait cannot be interrupted.
  /// A wait for the storage `wanted` takes on another thread's task only if that holds it up.
  void wait_until(FunctionRef<bool()> done, Blocking* blocking, const Storage* wanted = nullptr);

  /// Whether the calling thread must wait before it adds more. Each thread has its own allowance.
  bool is_full();
  /// Whether a thread that had to wait may go on. Waking for each task would cost more than most.
  bool has_room();
  /// Tasks are numbered as they are added: all those below this number have finished.
  std::uint64_t finished_below() const { return finished_below_.load(); }
  std::uint64_t next_number() const { return next_number_.load(); }

  /// Held across `fork`.
  std::mutex& mutex() { return mutex_; }

 private:
  struct Entry {
    std::unique_ptr<Task> task;
    bool is_taken = false;
    /// Only for comparing: a storage may be gone before its task's entry is.
    Task::Storages reads;
    Task::Storages writes;
    std::uint64_t number = 0;
    std::thread::id owner;
    std::size_t bytes = 0;
    /// Whether the waiter that holds the lock may run it.
    bool concerns_waiter = false;
    int blockers = 0;
    SmallVector<Entry*, 4> blocked;

    bool is_ready() const { return !is_taken && blockers == 0; }
    bool conflicts_with(const Entry& other) const;
  };

  Scheduler();
  /// Runs the oldest ready task of at most `most_work`; false if there is none.
  bool run_one(std::int64_t most_work, const Storage* wanted = nullptr);
  /// Whether `times` times as many as the calling thread has would fill its allowance.
  bool would_fill(std::size_t times);
  /// Both need the lock.
  void mark_concerns(const Storage* wanted);
  void update_summary();
  bool long_task_lacks_worker(int workers, const Storage* wanted);

  std::mutex mutex_;
  std::list<Entry> entries_;
  /// Left for whoever adds next, since memory is freed far sooner by the thread that allocated it.
  std::list<Entry> finished_;
  std::size_t bytes_ = 0;
  std::atomic<int> ready_{0};
  /// Whether all threads' tasks together would fill one allowance.
  std::atomic<bool> crowded_{false};
  std::atomic<std::uint64_t> next_number_{0};
  std::atomic<std::uint64_t> finished_below_{0};
};

}  // namespace ndloom::engine
