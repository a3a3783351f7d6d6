#pragma once

#include "dialect.h"

// The memory of tensor objects. Python's general way of making and destroying an instance of a
// class costs as much as a small operation, so registered classes reuse theirs.
namespace ndloom::python {

/// Gives a registered class the quick destructor.
void reuse_instances(PyTypeObject* type);
/// An instance whose tensor is yet to be constructed. The collector watches it only if it may be
/// part of a cycle: through its attributes or, with `is_on_tape`, through callables in nodes.
PyObject* allocate_instance(PyTypeObject* type, const Dialect& dialect, bool is_on_tape);
/// Has the collector watch an instance from now on.
void track_instance(PyObject* object);

}  // namespace ndloom::python
