// A function that a subclass of a tensor class may take over, at almost no cost to other calls.

#include <nanobind/nanobind.h>
#include <structmember.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "module.h"
#include "tensor_object.h"

namespace ndloom::python {
namespace {

struct Overridable {
  PyObject_HEAD vectorcallfunc vectorcall;
  PyObject* attributes;
  PyObject* plain;
  /// Takes this object, and then the call's arguments.
  PyObject* handler;
  /// Sends every call to the handler.
  bool is_watched;
};

Overridable& overridable_of(PyObject* self) { return *reinterpret_cast<Overridable*>(self); }

/// The attribute that is True in a class that takes functions over.
PyObject* override_flag;

bool is_overriding_tensor(PyObject* value) {
  const TensorObject* object = as_tensor_object(value);
  return object != nullptr && Py_TYPE(value) != object->dialect->type &&
         _PyType_Lookup(Py_TYPE(value), override_flag) == Py_True;
}

bool holds_overriding_tensor(PyObject* value) {
  if (!PyTuple_Check(value) && !PyList_Check(value)) return is_overriding_tensor(value);
  const std::span entries(PySequence_Fast_ITEMS(value), PySequence_Fast_GET_SIZE(value));
  return std::ranges::any_of(entries, is_overriding_tensor);
}

PyObject* call_overridable(PyObject* object, PyObject* const* arguments, std::size_t flags,
                           PyObject* names) {
  const Overridable& self = overridable_of(object);
  const std::span all(arguments,
                      PyVectorcall_NARGS(flags) + (names == nullptr ? 0 : PyTuple_GET_SIZE(names)));
  if (!self.is_watched && std::ranges::none_of(all, holds_overriding_tensor)) {
    return PyObject_Vectorcall(self.plain, arguments, flags, names);
  }
  const nb::object handler = nb::steal(PyMethod_New(self.handler, object));
  return handler.is_valid() ? PyObject_Vectorcall(handler.ptr(), arguments, flags, names) : nullptr;
}

PyObject* new_overridable(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* plain = nullptr;
  PyObject* handler = nullptr;
  if (PyArg_ParseTuple(arguments, "OO", &plain, &handler) == 0) return nullptr;
  PyObject* object = type->tp_alloc(type, 0);
  if (object == nullptr) return nullptr;
  Overridable& self = overridable_of(object);
  self.vectorcall = call_overridable;
  self.plain = Py_NewRef(plain);
  self.handler = Py_NewRef(handler);
  return object;
}

void destroy_overridable(PyObject* object) {
  PyTypeObject* type = Py_TYPE(object);
  const Overridable& self = overridable_of(object);
  for (PyObject* held : {self.attributes, self.plain, self.handler}) Py_XDECREF(held);
  type->tp_free(object);
  Py_DECREF(type);
}

auto overridable_members = std::to_array<PyMemberDef>(
    {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Overridable, vectorcall), READONLY},
     {"__dictoffset__", T_PYSSIZET, offsetof(Overridable, attributes), READONLY},
     {"is_watched", T_BOOL, offsetof(Overridable, is_watched), 0},
     {}});
auto overridable_properties = std::to_array<PyGetSetDef>(
    {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}, {}});

}  // namespace

void bind_overridable_type(nb::module_& module) {
  override_flag = PyUnicode_InternFromString("_overrides_functions");
  module.attr("Overridable") = new_function_type(
      "ndloom._core.Overridable", sizeof(Overridable), new_overridable, destroy_overridable,
      overridable_members.data(), overridable_properties.data());
}

}  // namespace ndloom::python
