#include "engine/profiler.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

#include "core/fail.h"

namespace ndloom::engine {
namespace {

using Clock = std::chrono::steady_clock;

struct Recording {
  std::mutex mutex;
  Clock::time_point origin;
  std::vector<std::thread::id> threads;
  std::vector<KernelRun> runs;
};

Recording& recording() {
  // Never destroyed, as workers may outlive `main`.
  static auto* const instance = new Recording;
  return *instance;
}

double seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace

std::atomic<bool> detail::profiling{false};

void begin_recording() {
  Recording& state = recording();
  const std::scoped_lock lock(state.mutex);
  if (is_profiling()) fail(ErrorKind::Value, "profile: another profile is under way");
  state.origin = Clock::now();
  state.threads.clear();
  detail::profiling = true;
}

std::vector<KernelRun> end_recording() {
  Recording& state = recording();
  const std::scoped_lock lock(state.mutex);
  if (!detail::profiling.exchange(false)) fail(ErrorKind::Value, "profile: none is under way");
  std::ranges::stable_sort(state.runs, {}, &KernelRun::start);
  return std::exchange(state.runs, {});
}

void record_kernel(KernelRun run, FunctionRef<void()> body) {
  const Clock::time_point start = Clock::now();
  body();
  run.duration = seconds(Clock::now() - start);
  Recording& state = recording();
  const std::scoped_lock lock(state.mutex);
  if (!is_profiling() || start < state.origin) return;
  run.start = seconds(start - state.origin);
  const auto known = std::ranges::find(state.threads, std::this_thread::get_id());
  run.thread = static_cast<int>(known - state.threads.begin());
  if (known == state.threads.end()) state.threads.push_back(std::this_thread::get_id());
  state.runs.push_back(std::move(run));
}

}  // namespace ndloom::engine
