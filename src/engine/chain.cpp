#include "engine/chain.h"

#include "engine/scheduler.h"
#include "engine/window.h"

namespace ndloom::engine {

void expect_chain(std::size_t length) {
  if (Window::instance().reserve(length)) Scheduler::instance().start();
}

}  // namespace ndloom::engine
