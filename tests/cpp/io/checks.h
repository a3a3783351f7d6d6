#pragma once

#include <gtest/gtest.h>
#include <ndloom/io.h>
#include <ndloom/ndloom.h>

#include <string>
#include <string_view>
#include <vector>

#include "samples.h"

namespace ndloom::io {

using namespace samples;
using Cause = FormatError::Cause;
using Floats = std::vector<float>;

inline Value loaded(std::string_view bytes, const LoadOptions& options = {}) {
  MemoryReader reader(bytes);
  return load(reader, options);
}

inline Floats floats(const Value& value) { return value.tensor().to_vector<float>(); }

/// Whether `action` throws a `FormatError` of this cause whose message has these words.
template <class Action>
testing::AssertionResult fails(Cause cause, std::string_view words, const Action& action) {
  try {
    action();
  } catch (const FormatError& error) {
    const std::string_view message = error.what();
    if (error.cause() == cause && message.find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << message;
  }
  return testing::AssertionFailure() << "no error";
}

inline testing::AssertionResult rejects(std::string_view bytes, Cause cause, std::string_view words,
                                        const Limits& limits = {}) {
  return fails(cause, words, [&] { loaded(bytes, {.limits = limits}); });
}

}  // namespace ndloom::io
