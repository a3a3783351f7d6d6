#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "core/function_ref.h"

namespace ndloom {

/// The process's only threads. They share out loops, and run queued tasks when no loop needs them.
class ThreadPool {
 public:
  /// Runs one queued task and returns true, or returns false if none is ready.
  using TaskSource = bool (*)();

  static ThreadPool& instance();
  /// The threads did not survive `fork`: the child starts over with a pool of the same size.
  static void restart_in_child();

  /// Counts the caller, so a pool of size one has no threads of its own.
  int size() const { return size_.load(std::memory_order_relaxed); }
  void resize(int size);
  static void set_task_source(TaskSource source);

  /// Calls `body(i)` for each `i` below `count`. The caller takes part, and waits only for calls
  /// that another thread has already begun. A loop inside `body` runs on its own thread.
  void for_each(std::int64_t count, FunctionRef<void(std::int64_t)> body);

  /// Joins a running loop for a while. False if there is none.
  bool help();

  /// Has a thread of its own run one queued task in the place of a caller that must stay free for
  /// interrupts. False if one already does, or if there is no thread to be had.
  bool start_stand_in();
  bool has_stand_in() const { return has_stand_in_.load(); }

  /// Anything worth waking for advances the epoch. To wait without missing it, read the epoch,
  /// check the condition, then call `await_change`.
  std::uint64_t epoch() const { return epoch_.load(); }
  void signal();
  /// `signal`, after making sure that the workers have been started.
  void wake_workers();
  void await_change(std::uint64_t seen, std::chrono::milliseconds timeout);

 private:
  struct Loop;

  explicit ThreadPool(int size) : size_(size) {}
  static std::atomic<ThreadPool*>& current();
  void work(int seat);
  void start_workers();

  std::atomic<int> size_;
  std::atomic<bool> started_{false};
  std::atomic<bool> stopping_{false};
  std::atomic<bool> has_stand_in_{false};
  std::mutex workers_mutex_;
  std::vector<std::thread> workers_;

  std::mutex loops_mutex_;
  std::vector<Loop*> loops_;
  std::atomic<int> loop_count_{0};

  alignas(64) std::atomic<std::uint64_t> epoch_{0};
  std::atomic<int> sleepers_{0};
  std::mutex sleep_mutex_;
  std::condition_variable changed_;
};

/// Splits `[0, count)` into ranges of `grain` and calls `body(begin, end)` for each, on the pool
/// if there are several.
void parallel_for(std::int64_t count, std::int64_t grain,
                  FunctionRef<void(std::int64_t, std::int64_t)> body);

/// Throws unless `count` is a usable number of threads.
void check_thread_count(std::int64_t count, const char* source);

}  // namespace ndloom
