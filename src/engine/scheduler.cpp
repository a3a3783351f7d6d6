#include "engine/scheduler.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include "core/brief_lock.h"
#include "core/thread_pool.h"

namespace ndloom::engine {
namespace {

/// A thread's allowance is used up at this many tasks, or at fewer if their results are large.
constexpr std::size_t kMostTasks = 32;
constexpr std::size_t kMostBytes = std::size_t{256} << 20;
constexpr std::size_t kTasksAlwaysAllowed = 3;
/// All threads together stay well within what a storage can count.
constexpr std::size_t kMostTasksOfAll = 1024;

/// A waiting caller leaves longer tasks to the pool or to a stand-in, so that it can be
/// interrupted.
constexpr std::int64_t kInterruptibleWork = std::int64_t{1} << 29;
constexpr std::int64_t kAnyWork = std::numeric_limits<std::int64_t>::max();

bool fills_allowance(std::size_t tasks, std::size_t bytes) {
  return tasks >= kMostTasks || (tasks >= kTasksAlwaysAllowed && bytes > kMostBytes);
}

bool intersect(const Task::Storages& a, const Task::Storages& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

}  // namespace

bool Scheduler::Entry::conflicts_with(const Entry& other) const {
  return intersect(writes, other.reads) || intersect(reads, other.writes) ||
         intersect(writes, other.writes);
}

Scheduler::Scheduler() {
  ThreadPool::set_task_source([] { return instance().run_one(kAnyWork); });
}

Scheduler& Scheduler::instance() {
  // Never destroyed: the pool may be running tasks when the process exits.
  static auto* const scheduler = new Scheduler;
  return *scheduler;
}

void Scheduler::add(std::unique_ptr<Task> task) {
  std::list<Entry> added(1);
  Entry& entry = added.front();
  entry.reads = task->reads();
  entry.writes = task->writes();
  for (const Storage* storage : entry.writes) entry.bytes += storage->bytes();
  entry.task = std::move(task);
  entry.owner = std::this_thread::get_id();

  std::list<Entry> finished;
  const auto lock = lock_briefly(mutex_);
  finished.swap(finished_);
  for (Entry& earlier : entries_) {
    if (!entry.conflicts_with(earlier)) continue;
    earlier.blocked.push_back(&entry);
    ++entry.blockers;
  }
  entry.number = next_number_++;
  bytes_ += entry.bytes;
  if (entry.is_ready()) ++ready_;
  entries_.splice(entries_.end(), added);
  update_summary();
}

void Scheduler::update_summary() {
  crowded_.store(fills_allowance(entries_.size(), bytes_));
  finished_below_.store(entries_.empty() ? next_number_.load() : entries_.front().number);
}

bool Scheduler::is_full() { return crowded_.load(std::memory_order_relaxed) && would_fill(1); }
bool Scheduler::has_room() { return !would_fill(2); }

bool Scheduler::would_fill(std::size_t times) {
  const std::thread::id caller = std::this_thread::get_id();
  const auto lock = lock_briefly(mutex_);
  std::size_t tasks = 0;
  std::size_t bytes = 0;
  for (const Entry& entry : entries_) {
    if (entry.owner != caller) continue;
    ++tasks;
    bytes += entry.bytes;
  }
  return fills_allowance(tasks, bytes) || tasks * times >= kMostTasks ||
         entries_.size() >= kMostTasksOfAll;
}

void Scheduler::mark_concerns(const Storage* wanted) {
  const std::thread::id waiter = std::this_thread::get_id();
  for (Entry& entry : std::views::reverse(entries_)) {
    entry.concerns_waiter = wanted == nullptr || entry.owner == waiter ||
                            std::ranges::count(entry.writes, wanted) > 0 ||
                            std::ranges::count(entry.reads, wanted) > 0 ||
                            std::ranges::any_of(entry.blocked, &Entry::concerns_waiter);
  }
}

bool Scheduler::run_one(std::int64_t most_work, const Storage* wanted) {
  if (ready_.load() == 0) return false;
  std::unique_lock lock = lock_briefly(mutex_);
  if (wanted != nullptr) mark_concerns(wanted);
  const auto entry = std::ranges::find_if(entries_, [&](const Entry& candidate) {
    return candidate.is_ready() && (wanted == nullptr || candidate.concerns_waiter) &&
           candidate.task->work() <= most_work;
  });
  if (entry == entries_.end()) return false;
  entry->is_taken = true;
  Task* task = entry->task.get();
  const bool more_ready = --ready_ > 0;
  lock.unlock();

  ThreadPool& pool = ThreadPool::instance();
  if (more_ready && task->work() > kLightWork) pool.wake_workers();
  task->run();
  task->release_storages();

  lock = lock_briefly(mutex_);
  for (Entry* later : entry->blocked) {
    if (--later->blockers == 0) ++ready_;
  }
  bytes_ -= entry->bytes;
  finished_.splice(finished_.end(), entries_, entry);
  update_summary();
  lock.unlock();
  pool.signal();
  return true;
}

bool Scheduler::long_task_lacks_worker(int workers, const Storage* wanted) {
  const std::scoped_lock lock(mutex_);
  mark_concerns(wanted);
  const auto is_long = [](const Entry& entry) {
    return entry.is_ready() && entry.concerns_waiter && entry.task->work() > kInterruptibleWork;
  };
  return std::ranges::count_if(entries_, &Entry::is_taken) >= workers &&
         std::ranges::any_of(entries_, is_long);
}

void Scheduler::start() {
  while (run_one(kLightWork)) {
  }
  if (ready_.load() == 0) return;
  ThreadPool& pool = ThreadPool::instance();
  pool.wake_workers();
  if (pool.size() > 1) return;
  const Blocking blocking;
  while (run_one(kAnyWork)) {
  }
}

void Scheduler::wait_until(FunctionRef<bool()> done, Blocking* blocking, const Storage* wanted) {
  ThreadPool& pool = ThreadPool::instance();
  while (true) {
    const std::uint64_t seen = pool.epoch();
    if (done()) break;
    if (!run_one(pool.size() > 1 ? kInterruptibleWork : kAnyWork, wanted) &&
        (pool.has_stand_in() || !pool.help())) {
      if (ready_.load() == 0 || pool.has_stand_in()) {
        pool.await_change(seen, Blocking::kPollInterval);
      } else if (!long_task_lacks_worker(pool.size() - 1, wanted) || !pool.start_stand_in()) {
        pool.wake_workers();
        std::this_thread::yield();
      }
    }
    if (blocking != nullptr) blocking->poll();
  }
  if (ready_.load() > 0) pool.wake_workers();
}

}  // namespace ndloom::engine
