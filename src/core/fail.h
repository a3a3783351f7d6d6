#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>

#include "ndloom/error.h"

namespace ndloom {

namespace detail {

/// The library's own types print through their `to_string`.
template <class T>
auto printable(const T& value) {
  if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return std::string_view(value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    return to_string(value);
  }
}

std::string format_erased(std::string_view pattern, fmt::format_args arguments);

template <class... Args>
std::string format_printable(std::string_view pattern, const Args&... args) {
  return format_erased(pattern, fmt::make_format_args(args...));
}

}  // namespace detail

/// `fmt::format` that also takes shapes, dtypes, devices and scalars.
template <class... Args>
std::string text(std::string_view pattern, const Args&... args) {
  return detail::format_printable(pattern, detail::printable(args)...);
}

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, std::string_view pattern,
                                                 const Args&... args) {
  throw Error(kind, text(pattern, args...));
}

void warn(const std::string& message);

}  // namespace ndloom
