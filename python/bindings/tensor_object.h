#pragma once

#include <type_traits>

#include "dialect.h"
#include "ndloom/tensor.h"

namespace ndloom::python {

/// An instance of any Python tensor class.
struct TensorObject {
  PyObject_HEAD Tensor tensor;
  const Dialect* dialect;

  /// A call that may wait works on this, since another thread can then rebind `tensor`.
  Tensor held() const { return tensor; }
  PyObject* new_reference() { return Py_NewRef(&ob_base); }
};

extern PyTypeObject* tensor_base_type;

/// Null if `object` is not a tensor.
inline TensorObject* as_tensor_object(PyObject* object) {
  const PyTypeObject* type = Py_TYPE(object);
  while (type != nullptr && type != tensor_base_type) type = type->tp_base;
  return type == nullptr ? nullptr : reinterpret_cast<TensorObject*>(object);
}

/// A new reference to an instance of the dialect's class, or to None for an undefined tensor.
PyObject* wrap(const Dialect& dialect, Tensor tensor);
/// The same for a computed value, which takes the dialect's least rank.
PyObject* wrap_result(const Dialect& dialect, Tensor tensor);

/// Has the tape call a new result's last operation by the name of what the user called.
void label_result(const Tensor& result, std::string_view name);

/// Runs the body of a bound function under the dialect's rules, and converts what it returns.
template <class Body>
nb::object call(const Dialect& dialect, const Body& body) {
  PyObject* result = guarded(dialect, [&]() -> PyObject* {
    using Result = decltype(body());
    if constexpr (std::is_same_v<Result, Tensor>) {
      return wrap(dialect, body());
    } else if constexpr (std::is_void_v<Result>) {
      body();
      Py_RETURN_NONE;
    } else if constexpr (std::is_same_v<Result, PyObject*>) {
      return body();
    } else {
      return nb::cast(body()).release().ptr();
    }
  });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

}  // namespace ndloom::python
