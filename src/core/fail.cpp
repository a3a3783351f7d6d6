#include "core/fail.h"

#include <atomic>
#include <cstdio>

namespace ndloom {
namespace {

std::atomic<WarningHandler> warning_handler{nullptr};

}  // namespace

void set_warning_handler(WarningHandler handler) { warning_handler = handler; }

void warn(const std::string& message) {
  if (const WarningHandler handler = warning_handler) {
    handler(message);
  } else {
    std::fprintf(stderr, "ndloom: warning: %s\n", message.c_str());
  }
}

}  // namespace ndloom
