#pragma once

#include <span>

#include "kernel/op.h"
#include "tensor_object.h"

// Elementwise calls and assignments on Python values, under a dialect's rules. They throw, so
// they run inside `guarded`.
namespace ndloom::python {

/// A new reference to the result, to `out` if that is given, or to NotImplemented if an argument
/// is nothing like a tensor or a number.
PyObject* apply(const Dialect& dialect, kernel::Op op, std::span<PyObject* const> arguments,
                TensorObject* out);
PyObject* multiply_matrices(const Dialect& dialect, PyObject* a, PyObject* b, TensorObject* out);
void assign(const Dialect& dialect, const Tensor& destination, PyObject* value);

/// That of the first tensor among the arguments, else the native one.
const Dialect& dialect_of(std::span<PyObject* const> arguments);

}  // namespace ndloom::python
