#pragma once

#include <optional>

#include "tensor_object.h"

// Between tensors and Python's own containers: nested sequences and the buffer protocol.
namespace ndloom::python {

/// The tensor inside a tensor object, or one over the memory of a buffer; undefined for anything
/// else. `copy` set to true or false insists on a copy or on none.
Tensor as_array(PyObject* object, std::optional<bool> copy);

/// `as_array`, which also asks for `__array__` and `__array_interface__`, as of a data frame or an
/// image. If that gives an array of objects, `data` becomes nested lists of them.
Tensor as_array_like(nb::object& data, std::optional<bool> copy);

/// How to choose the dtype of nested sequences of numbers.
struct DTypeChoice {
  std::optional<DType> dtype;
  /// `dtype` is only for numbers of its kind or a lower one.
  bool is_hint = false;
};
/// Gradients flow from the result to the tensors in the sequences.
Tensor from_nested(PyObject* object, DTypeChoice choice);
PyObject* to_nested(const Tensor& x);

/// A tensor on the CPU over the buffer's memory, or a copy where that cannot be.
Tensor import_buffer(PyObject* object, std::optional<bool> copy);
int export_buffer(PyObject* self, Py_buffer* view, int flags);
void release_exported_buffer(PyObject* self, Py_buffer* view);

}  // namespace ndloom::python
