#include "interpreter.h"

#include <unistd.h>

#include "engine/blocking.h"

namespace ndloom::python {
namespace {

void* release_gil() {
  // After shutdown, every thread seems to hold it.
  return Py_IsInitialized() != 0 && PyGILState_Check() != 0 ? PyEval_SaveThread() : nullptr;
}
void reacquire_gil(void* state) {
  in_interpreter([&] { PyEval_RestoreThread(static_cast<PyThreadState*>(state)); });
}
void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
}

}  // namespace

void sleep_until_exit() {
  while (true) pause();
}

void release_gil_in_waits() { engine::set_wait_hooks({release_gil, reacquire_gil, check_signals}); }

}  // namespace ndloom::python
