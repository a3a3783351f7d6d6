#include "core/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <exception>
#include <system_error>

#include "core/brief_lock.h"
#include "core/fail.h"
#include "core/geometry.h"
#include "core/system.h"

namespace ndloom {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kMostThreads = 256;
/// Waking a sleeping thread takes tens of microseconds, longer than many kernels.
constexpr auto kSpinTime = std::chrono::microseconds(200);
/// How long a waiting caller helps before it looks at its own condition again.
constexpr auto kHelpTime = std::chrono::milliseconds(50);

std::atomic<ThreadPool::TaskSource> task_source{nullptr};
/// Zero outside the pool.
thread_local int own_seat = 0;
thread_local bool is_in_loop = false;

/// Threads started in its scope inherit the mask, which leaves signals to the program's own
/// threads.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_;
};

/// Spins until `done()` or the time is up, yielding now and then to whoever shares the core.
template <class Condition>
bool spin_until(const Condition& done) {
  const Clock::time_point deadline = Clock::now() + kSpinTime;
  while (Clock::now() < deadline) {
    for (int i = 0; i < 256; ++i) {
      if (done()) return true;
      relax();
    }
    std::this_thread::yield();
  }
  return false;
}

bool splits_work() {
  static const bool splits = [] {
    const std::string setting = environment("NDLOOM_SPLIT");
    if (setting.empty() || setting == "0" || setting == "1") return setting != "0";
    fail(ErrorKind::Value, "NDLOOM_SPLIT: '{}' is not 0 or 1", setting);
  }();
  return splits;
}

int default_size() {
  const std::string setting = environment("NDLOOM_NUM_THREADS");
  if (setting.empty()) return std::min(usable_cpus(), kMostThreads);
  int count = 0;
  const char* end = setting.data() + setting.size();
  if (std::from_chars(setting.data(), end, count).ptr != end) {
    fail(ErrorKind::Value, "NDLOOM_NUM_THREADS: '{}' is not a number", setting);
  }
  check_thread_count(count, "NDLOOM_NUM_THREADS");
  return count;
}

}  // namespace

/// Each thread starts on its own share and then takes from the others'. A repeated loop so finds
/// its data in the same core's cache, and a slow thread holds nobody up.
struct ThreadPool::Loop {
  static constexpr int kMostShares = 32;
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };

  Loop(std::int64_t count, int threads, FunctionRef<void(std::int64_t)> call)
      : body(call), share_count(std::min(threads, kMostShares)) {
    for (int i = 0; i < share_count; ++i) {
      shares[i].next.store(count * i / share_count, std::memory_order_relaxed);
      shares[i].end = count * (i + 1) / share_count;
    }
  }

  void run(bool time_limited) noexcept {
    const Clock::time_point deadline =
        time_limited ? Clock::now() + kHelpTime : Clock::time_point{};
    for (int i = 0; i < share_count; ++i) {
      Share& share = shares[(own_seat + i) % share_count];
      for (std::int64_t item = share.next++; item < share.end; item = share.next++) {
        is_in_loop = true;
        try {
          body(item);
        } catch (...) {
          if (!failed.exchange(true)) error = std::current_exception();
        }
        is_in_loop = false;
        if (time_limited && Clock::now() > deadline) return;
      }
    }
    exhausted.store(true, std::memory_order_relaxed);
  }

  FunctionRef<void(std::int64_t)> body;
  int share_count;
  std::atomic<int> helpers{0};
  std::atomic<bool> exhausted{false};
  std::atomic<bool> failed{false};
  std::exception_ptr error;
  std::array<Share, kMostShares> shares;
};

std::atomic<ThreadPool*>& ThreadPool::current() {
  static std::atomic<ThreadPool*> pool{nullptr};
  return pool;
}

ThreadPool& ThreadPool::instance() {
  // Never destroyed: its threads may still be running when the process exits.
  ThreadPool* pool = current().load(std::memory_order_acquire);
  if (pool != nullptr) return *pool;
  splits_work();  // A bad setting is reported here, on the calling thread.
  auto* fresh = new ThreadPool(default_size());
  if (current().compare_exchange_strong(pool, fresh)) return *fresh;
  delete fresh;
  return *pool;
}

void ThreadPool::restart_in_child() {
  if (const ThreadPool* parent = current().load()) current().store(new ThreadPool(parent->size()));
}

void ThreadPool::set_task_source(TaskSource source) { task_source.store(source); }

void ThreadPool::resize(int size) {
  const std::scoped_lock lock(workers_mutex_);
  stopping_.store(true);
  signal();
  for (std::thread& worker : workers_) worker.join();
  workers_.clear();
  stopping_.store(false);
  size_.store(size);
  started_.store(false);
}

void ThreadPool::start_workers() {
  // Whoever holds the lock is starting or stopping them; callers get by without workers.
  const std::unique_lock lock(workers_mutex_, std::try_to_lock);
  if (!lock.owns_lock() || started_.exchange(true)) return;
  const SignalsBlocked blocked;
  try {
    for (int seat = 1; seat < size(); ++seat) workers_.emplace_back([this, seat] { work(seat); });
  } catch (const std::exception&) {
    size_.store(static_cast<int>(workers_.size()) + 1);  // The system allows no more threads.
  }
}

bool ThreadPool::start_stand_in() {
  if (has_stand_in_.exchange(true)) return false;
  const SignalsBlocked blocked;
  try {
    std::thread([this] {
      task_source.load()();
      has_stand_in_.store(false);
      signal();
    }).detach();
    return true;
  } catch (const std::exception&) {
    has_stand_in_.store(false);
    return false;
  }
}

void ThreadPool::work(int seat) {
  own_seat = seat;
  while (true) {
    const std::uint64_t seen = epoch();
    if (stopping_.load()) return;
    const TaskSource source = task_source.load();
    if (!help() && (source == nullptr || !source())) await_change(seen, std::chrono::hours(1));
  }
}

void ThreadPool::for_each(std::int64_t count, FunctionRef<void(std::int64_t)> body) {
  if (count <= 1 || size() == 1 || is_in_loop || !splits_work()) {
    for (std::int64_t item = 0; item < count; ++item) body(item);
    return;
  }
  Loop loop(count, size(), body);
  {
    const auto lock = lock_briefly(loops_mutex_);
    loops_.push_back(&loop);
    ++loop_count_;
  }
  wake_workers();
  loop.run(false);
  {
    const auto lock = lock_briefly(loops_mutex_);
    std::erase(loops_, &loop);
    --loop_count_;
  }
  while (true) {
    const std::uint64_t seen = epoch();
    if (loop.helpers.load() == 0) break;
    await_change(seen, kHelpTime);
  }
  if (loop.error) std::rethrow_exception(loop.error);
}

bool ThreadPool::help() {
  if (loop_count_.load() == 0) return false;
  Loop* loop = nullptr;
  {
    const auto lock = lock_briefly(loops_mutex_);
    const auto open = std::ranges::find_if(loops_, [](const Loop* l) { return !l->exhausted; });
    if (open == loops_.end()) return false;
    loop = *open;
    ++loop->helpers;
  }
  loop->run(own_seat == 0);
  if (--loop->helpers == 0) signal();
  return true;
}

void ThreadPool::signal() {
  ++epoch_;
  if (sleepers_.load() == 0) return;
  // Taking the lock orders this after a sleeper's last look at the epoch.
  {
    const std::scoped_lock lock(sleep_mutex_);
  }
  changed_.notify_all();
}

void ThreadPool::wake_workers() {
  if (!started_.load()) start_workers();
  signal();
}

void ThreadPool::await_change(std::uint64_t seen, std::chrono::milliseconds timeout) {
  const auto has_changed = [&] { return epoch() != seen; };
  if (spin_until(has_changed)) return;
  std::unique_lock lock(sleep_mutex_);
  ++sleepers_;
  changed_.wait_for(lock, timeout, has_changed);
  --sleepers_;
}

void parallel_for(std::int64_t count, std::int64_t grain,
                  FunctionRef<void(std::int64_t, std::int64_t)> body) {
  if (count <= grain) {
    if (count > 0) body(0, count);
    return;
  }
  ThreadPool::instance().for_each(ceil_div(count, grain), [&](std::int64_t item) {
    body(item * grain, std::min(count, (item + 1) * grain));
  });
}

void check_thread_count(std::int64_t count, const char* source) {
  if (count < 1 || count > kMostThreads) {
    fail(ErrorKind::Value, "{}: the thread count must be from 1 to {}, not {}", source,
         kMostThreads, count);
  }
}

}  // namespace ndloom
