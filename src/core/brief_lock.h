#pragma once

#include <mutex>

namespace ndloom {

/// Tells the processor that this thread only spins.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Locks a mutex that others hold for less time than sleeping on it would take.
[[nodiscard]] inline std::unique_lock<std::mutex> lock_briefly(std::mutex& mutex) {
  constexpr int kTries = 100;
  for (int tries = 0; tries < kTries; ++tries) {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
    for (int i = 0; i < 4; ++i) relax();
  }
  return std::unique_lock(mutex);
}

}  // namespace ndloom
