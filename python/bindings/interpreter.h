#pragma once

#include <nanobind/nanobind.h>

#include <exception>

// Handing control to the interpreter from inside the library.
namespace ndloom::python {

[[noreturn]] void sleep_until_exit();

/// Runs `body`, which takes the GIL or may let go of it.
///
/// Once the interpreter is shutting down, it ends a daemon thread that asks for the GIL by
/// unwinding its stack. Our destructors would then run without the GIL, so the thread stops here
/// instead.
template <class Body>
decltype(auto) in_interpreter(const Body& body) {
  try {
    return body();
  } catch (...) {
    if (std::current_exception() == nullptr) sleep_until_exit();  // It is no C++ exception.
    throw;
  }
}

/// `function(arguments...)`, for Python code that the library calls back.
template <class... Arguments>
nanobind::object call_back(nanobind::handle function, const Arguments&... arguments) {
  return in_interpreter([&] { return function(arguments...); });
}

/// Lets other threads run, and Ctrl-C be answered, while the engine waits.
void release_gil_in_waits();

}  // namespace ndloom::python
