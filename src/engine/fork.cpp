#include "engine/fork.h"

#include <pthread.h>

#include "core/allocator.h"
#include "core/packed_weights.h"
#include "core/thread_pool.h"
#include "engine/scheduler.h"
#include "engine/window.h"

namespace ndloom::engine {
namespace {

/// Pending instructions are plain data, which the child can run for itself. Tasks are not: the
/// threads that run them stay behind.
void before_fork() {
  Scheduler& scheduler = Scheduler::instance();
  const auto idle = [&] { return scheduler.finished_below() == scheduler.next_number(); };
  while (true) {
    if (!idle()) scheduler.wait_until(idle, nullptr);
    Window::instance().mutex().lock();  // Tasks are added only under this.
    if (idle()) break;
    Window::instance().mutex().unlock();
  }
  scheduler.mutex().lock();
  packed_weights_mutex().lock();
  host_allocator().mutex().lock();
}

void after_fork() {
  host_allocator().mutex().unlock();
  packed_weights_mutex().unlock();
  Scheduler::instance().mutex().unlock();
  Window::instance().mutex().unlock();
}

void after_fork_in_child() {
  after_fork();
  ThreadPool::restart_in_child();
}

}  // namespace

bool install_fork_handlers() noexcept {
  return pthread_atfork(before_fork, after_fork, after_fork_in_child) == 0;
}

}  // namespace ndloom::engine
