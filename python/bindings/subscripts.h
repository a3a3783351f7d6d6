#pragma once

#include "tensor_object.h"

// Reading and writing through subscripts, under a dialect's rules. They throw, so they run inside
// `guarded`.
namespace ndloom::python {

/// A new reference to `x[key]`.
PyObject* read_subscript(TensorObject& x, PyObject* key);
void write_subscript(const TensorObject& x, PyObject* key, PyObject* value);

}  // namespace ndloom::python
