#include "engine/blocking.h"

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

}  // namespace ndloom::engine
