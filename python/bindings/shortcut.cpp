// A callable that sends plain calls straight to a native function and all others to a Python one,
// so that a dialect's commonest names cost no Python frame.

#include <nanobind/nanobind.h>
#include <structmember.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "module.h"
#include "tensor_object.h"

namespace ndloom::python {
namespace {

constexpr Py_ssize_t kMostArguments = 8;

struct Shortcut {
  PyObject_HEAD vectorcallfunc vectorcall;
  PyObject* attributes;
  PyObject* native;
  PyObject* general;
  /// From each keyword that `native` can serve to its name there.
  PyObject* keywords;
  /// The last call's keywords, and their translation.
  PyObject* seen_names;
  PyObject* native_names;
  Py_ssize_t positional;
  Py_ssize_t max_rank;
  Py_ssize_t required;
  int takes_sequence;
  int packs;
  int floats_only;
};

Shortcut& self_of(PyObject* self) { return *reinterpret_cast<Shortcut*>(self); }

bool is_filled_sequence(PyObject* value) {
  return (PyTuple_Check(value) || PyList_CheckExact(value)) && PySequence_Fast_GET_SIZE(value) > 0;
}

bool is_plain(const Shortcut& self, PyObject* value) {
  if (const TensorObject* x = as_tensor_object(value)) return x->tensor.ndim() <= self.max_rank;
  return PyLong_CheckExact(value) || PyBool_Check(value) || PyFloat_CheckExact(value) ||
         (value == Py_None && self.required == 0) || is_filled_sequence(value);
}

bool is_plain_subject(const Shortcut& self, PyObject* value) {
  if (self.takes_sequence != 0 && !is_filled_sequence(value)) return false;
  if (is_filled_sequence(value)) value = PySequence_Fast_GET_ITEM(value, 0);
  const TensorObject* x = as_tensor_object(value);
  return x != nullptr && x->tensor.ndim() > 0 && x->tensor.ndim() <= self.max_rank &&
         (self.floats_only == 0 || is_float(x->tensor.dtype()));
}

/// Invalid if `native` cannot serve one of the keywords.
nb::object translate(Shortcut& self, PyObject* names) {
  if (names != self.seen_names) {
    nb::list translated;
    for (const nb::handle name : nb::borrow<nb::tuple>(names)) {
      PyObject* own = PyDict_GetItem(self.keywords, name.ptr());
      if (own == nullptr) return {};
      translated.append(nb::handle(own));
    }
    Py_XSETREF(self.native_names, nb::tuple(translated).release().ptr());
    Py_XSETREF(self.seen_names, Py_NewRef(names));
  }
  return nb::borrow(self.native_names);
}

/// Null, with or without an error set, if the call is for the general function.
PyObject* try_native(Shortcut& self, PyObject* const* arguments, Py_ssize_t count,
                     PyObject* names) {
  const Py_ssize_t total = count + (names == nullptr ? 0 : PyTuple_GET_SIZE(names));
  if (count == 0 || total < self.required || total > kMostArguments ||
      !is_plain_subject(self, arguments[0]) ||
      !std::all_of(arguments + 1, arguments + total,
                   [&](PyObject* value) { return is_plain(self, value); })) {
    return nullptr;
  }
  if (self.packs != 0 && count > 2 && names == nullptr) {
    const nb::object packed = nb::steal(PyTuple_New(count - 1));
    if (!packed.is_valid()) return nullptr;
    for (Py_ssize_t i = 1; i < count; ++i) {
      PyTuple_SET_ITEM(packed.ptr(), i - 1, Py_NewRef(arguments[i]));
    }
    const std::array pair{arguments[0], packed.ptr()};
    return PyObject_Vectorcall(self.native, pair.data(), pair.size(), nullptr);
  }
  if (count > std::max<Py_ssize_t>(self.positional, self.packs != 0 ? 2 : 0)) return nullptr;
  if (names == nullptr) return PyObject_Vectorcall(self.native, arguments, count, nullptr);
  const nb::object translated = translate(self, names);
  if (!translated.is_valid()) return nullptr;
  return PyObject_Vectorcall(self.native, arguments, count, translated.ptr());
}

PyObject* dispatch(PyObject* self, PyObject* const* arguments, std::size_t flags, PyObject* names) {
  PyObject* result = try_native(self_of(self), arguments, PyVectorcall_NARGS(flags), names);
  if (result != nullptr) return result;
  // A failed call has changed nothing, and the general function may know better.
  if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0) return nullptr;
  PyErr_Clear();
  return PyObject_Vectorcall(self_of(self).general, arguments, flags, names);
}

PyObject* construct(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  nb::object object = nb::steal(type->tp_alloc(type, 0));
  if (!object.is_valid()) return nullptr;
  Shortcut& self = self_of(object.ptr());
  PyObject* native = nullptr;
  PyObject* general = nullptr;
  PyObject* keywords = nullptr;
  if (PyArg_ParseTuple(arguments, "OOnO!ppnnp", &native, &general, &self.positional, &PyDict_Type,
                       &keywords, &self.packs, &self.floats_only, &self.max_rank, &self.required,
                       &self.takes_sequence) == 0) {
    return nullptr;
  }
  self.vectorcall = dispatch;
  self.native = Py_NewRef(native);
  self.general = Py_NewRef(general);
  self.keywords = Py_NewRef(keywords);
  return object.release().ptr();
}

void destroy(PyObject* object) {
  PyTypeObject* type = Py_TYPE(object);
  const Shortcut& self = self_of(object);
  for (PyObject* held : {self.attributes, self.native, self.general, self.keywords, self.seen_names,
                         self.native_names}) {
    Py_XDECREF(held);
  }
  type->tp_free(object);
  Py_DECREF(type);
}

auto members = std::to_array<PyMemberDef>(
    {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Shortcut, vectorcall), READONLY},
     {"__dictoffset__", T_PYSSIZET, offsetof(Shortcut, attributes), READONLY},
     {}});
auto properties = std::to_array<PyGetSetDef>(
    {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}, {}});

}  // namespace

void bind_shortcut_type(nb::module_& module) {
  module.attr("Shortcut") = new_function_type("ndloom._core.Shortcut", sizeof(Shortcut), construct,
                                              destroy, members.data(), properties.data());
}

}  // namespace ndloom::python
