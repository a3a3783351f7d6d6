#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <optional>

#include "ndloom/autograd.h"
#include "ndloom/error.h"

namespace ndloom::python {

namespace nb = nanobind;

/// How one Python tensor class departs from the native rules.
struct Dialect {
  PyTypeObject* type = nullptr;
  std::array<PyObject*, kErrorKindCount> errors{};
  /// Tensors of two dtypes do not meet, numbers take the tensor's dtype, and so does every result:
  /// comparisons give 0 or 1 and integer division truncates.
  bool fixed_dtype = false;
  /// A result that would have no axes has shape `(1,)`.
  bool no_rank_zero = false;
  /// A subscript gives a view only if it selects one contiguous run.
  bool copies_strided_slices = false;
  /// Records only inside `set_scoped_recording`, where tensors in a graph cannot be written.
  bool records_in_scope = false;
};

/// The first one registered.
const Dialect& native_dialect();
/// Null unless `type` is a registered class or derives from one.
const Dialect* find_dialect(PyTypeObject* type);

bool is_scoped_recording();

/// Turns the exception in flight into the dialect's Python exception.
void set_python_error(const Dialect& dialect) noexcept;

/// Runs `body` under the dialect's rules for a type slot, which reports errors by returning
/// `failed`.
template <class Result, class Body>
Result guarded(const Dialect& dialect, Result failed, const Body& body) noexcept {
  try {
    std::optional<GradMode> mode;
    if (dialect.records_in_scope) mode.emplace(is_scoped_recording());
    return body();
  } catch (...) {
    set_python_error(dialect);
    return failed;
  }
}

template <class Body>
PyObject* guarded(const Dialect& dialect, const Body& body) noexcept {
  return guarded<PyObject*>(dialect, nullptr, body);
}

}  // namespace ndloom::python
