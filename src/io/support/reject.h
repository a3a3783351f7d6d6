#pragma once

#include <string_view>

#include "core/fail.h"
#include "ndloom/io/error.h"

// The ways to give up on a file. `load` and `save` put the file's name in front.
namespace ndloom::io {

using Cause = FormatError::Cause;

[[noreturn]] void reject(Cause cause, std::string_view reason);

template <class... Args>
[[noreturn, gnu::cold]] void truncated(std::string_view pattern, const Args&... args) {
  reject(Cause::Truncated, text(pattern, args...));
}

template <class... Args>
[[noreturn, gnu::cold]] void corrupt(std::string_view pattern, const Args&... args) {
  reject(Cause::Corrupt, text(pattern, args...));
}

template <class... Args>
[[noreturn, gnu::cold]] void unsupported(std::string_view pattern, const Args&... args) {
  reject(Cause::Unsupported, text(pattern, args...));
}

/// Runs `action`, and puts `context` in front of the message of any `FormatError`.
template <class Action>
auto in_context(std::string_view context, const Action& action) {
  try {
    return action();
  } catch (const FormatError& error) {
    throw FormatError(error.cause(), text("{}: {}", context, error.what()));
  }
}

}  // namespace ndloom::io
