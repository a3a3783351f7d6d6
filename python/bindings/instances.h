#pragma once

#include "dialect.h"

// The memory of tensor objects. Python's general way of making and destroying an instance of a
// class costs as much as a small operation, so registered classes reuse theirs.
namespace ndloom::python {

/// Gives a registered class the quick destructor.
void reuse_instances(PyTypeObject* type);
/// An instance whose tensor is yet to be constructed.
PyObject* allocate_instance(PyTypeObject* type, const Dialect& dialect);

}  // namespace ndloom::python
