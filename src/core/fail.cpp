#include "core/fail.h"

#include <fmt/format.h>

#include <atomic>
#include <cstdio>

namespace ndloom {
namespace {

std::atomic<WarningHandler> warning_handler{nullptr};

}  // namespace

std::string detail::format_erased(std::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

void set_warning_handler(WarningHandler handler) { warning_handler = handler; }

void warn(const std::string& message) {
  if (const WarningHandler handler = warning_handler) {
    handler(message);
  } else {
    std::fprintf(stderr, "ndloom: warning: %s\n", message.c_str());
  }
}

}  // namespace ndloom
