#pragma once

#include <chrono>
#include <functional>

namespace ndloom::engine {

/// Lets an interpreter carry on with its other threads while one of them blocks in the engine.
struct WaitHooks {
  void* (*release)() = nullptr;
  void (*reacquire)(void* state) = nullptr;
  /// Throws to abandon the wait. The work itself carries on.
  void (*check_interrupt)() = nullptr;
};
/// Call before any work starts.
void set_wait_hooks(const WaitHooks& hooks);

/// A scope in which the caller waits, or does long work itself.
class Blocking {
 public:
  static constexpr std::chrono::milliseconds kPollInterval{50};

  Blocking();
  Blocking(const Blocking&) = delete;
  Blocking& operator=(const Blocking&) = delete;
  ~Blocking();

  bool can_be_interrupted() const { return state_ != nullptr; }
  /// Throws if the user has interrupted the program. Looks at most once in each interval.
  void poll();

 private:
  void* state_ = nullptr;
  std::chrono::steady_clock::time_point next_poll_;
};

/// Runs work that cannot be stopped. An interrupt abandons it on another thread, so it must own all
/// that it touches, and no tensor but its own.
void run_abandonably(std::function<void()> work);

}  // namespace ndloom::engine
