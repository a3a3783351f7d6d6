#include "engine/blocking.h"

#include <future>
#include <thread>
#include <utility>

namespace ndloom::engine {
namespace {

using Clock = std::chrono::steady_clock;
WaitHooks hooks;

}  // namespace

void set_wait_hooks(const WaitHooks& new_hooks) { hooks = new_hooks; }

Blocking::Blocking()
    : state_(hooks.release == nullptr ? nullptr : hooks.release()),
      next_poll_(Clock::now() + kPollInterval) {}

Blocking::~Blocking() {
  if (state_ != nullptr) hooks.reacquire(state_);
}

void Blocking::poll() {
  if (state_ == nullptr || Clock::now() < next_poll_) return;
  hooks.reacquire(std::exchange(state_, nullptr));
  hooks.check_interrupt();
  state_ = hooks.release();
  next_poll_ = Clock::now() + kPollInterval;
}

void run_abandonably(std::function<void()> work) {
  Blocking blocking;
  if (!blocking.can_be_interrupted()) return work();
  // The work lets go of what it owns before the caller hears that it is done.
  std::packaged_task<void()> task(
      [work = std::move(work)]() mutable { std::exchange(work, nullptr)(); });
  std::future<void> done = task.get_future();
  std::thread(std::move(task)).detach();
  while (done.wait_for(Blocking::kPollInterval) == std::future_status::timeout) blocking.poll();
  done.get();
}

}  // namespace ndloom::engine
