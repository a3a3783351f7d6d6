// Type slots for classes of networks' modules, which programs look into and call far more often
// than they compute. Each does the usual case of a Python method, and leaves the others to that.
// Python puts its own slot back if the method is ever replaced.

#include <nanobind/nanobind.h>

#include <algorithm>
#include <span>

#include "module.h"

namespace ndloom::python {
namespace {

namespace nb = nanobind;

/// Tuples: the names of a module's dicts of members and of hooks, and the dicts of every module's
/// hooks.
PyObject* member_tables;
PyObject* hook_tables;
PyObject* shared_hooks;

PyObject* getattr_name;
PyObject* call_name;
PyObject* forward_name;

std::span<PyObject*> tuple_entries(PyObject* tuple) {
  return {PySequence_Fast_ITEMS(tuple), static_cast<std::size_t>(PyTuple_GET_SIZE(tuple))};
}

/// A borrowed attribute or member, if plain dicts hold it.
PyObject* find_own(PyObject* attributes, PyObject* name) {
  if (PyObject* found = PyDict_GetItem(attributes, name)) return found;
  for (PyObject* table_name : tuple_entries(member_tables)) {
    PyObject* table = PyDict_GetItem(attributes, table_name);
    if (table == nullptr || !(PyDict_CheckExact(table) || PyODict_CheckExact(table))) break;
    if (PyObject* found = PyDict_GetItem(table, name)) return found;
  }
  return nullptr;
}

PyObject* get_member(PyObject* self, PyObject* name) {
  if (_PyType_Lookup(Py_TYPE(self), name) == nullptr) {
    const nb::object attributes = nb::steal(PyObject_GenericGetDict(self, nullptr));
    if (!attributes.is_valid()) return nullptr;
    if (PyObject* found = find_own(attributes.ptr(), name)) return Py_NewRef(found);
  } else {
    PyObject* found = PyObject_GenericGetAttr(self, name);
    if (found != nullptr || PyErr_ExceptionMatches(PyExc_AttributeError) == 0) return found;
    PyErr_Clear();
  }
  return PyObject_CallFunctionObjArgs(_PyType_Lookup(Py_TYPE(self), getattr_name), self, name,
                                      nullptr);
}

PyObject* call_module(PyObject* self, PyObject* arguments, PyObject* keywords) {
  const nb::object attributes = nb::steal(PyObject_GenericGetDict(self, nullptr));
  if (!attributes.is_valid()) return nullptr;
  const auto is_empty = [](PyObject* hooks) {
    return hooks != nullptr && PyDict_Check(hooks) && PyDict_GET_SIZE(hooks) == 0;
  };
  const auto is_unused = [&](PyObject* name) {
    return is_empty(PyDict_GetItem(attributes.ptr(), name));
  };
  const bool is_plain = std::ranges::all_of(tuple_entries(hook_tables), is_unused) &&
                        std::ranges::all_of(tuple_entries(shared_hooks), is_empty);
  const nb::object method =
      nb::steal(is_plain ? PyObject_GetAttr(self, forward_name)
                         : PyMethod_New(_PyType_Lookup(Py_TYPE(self), call_name), self));
  return method.is_valid() ? PyObject_Call(method.ptr(), arguments, keywords) : nullptr;
}

}  // namespace

void bind_module_slots(nb::module_& module) {
  getattr_name = PyUnicode_InternFromString("__getattr__");
  call_name = PyUnicode_InternFromString("__call__");
  forward_name = PyUnicode_InternFromString("forward");
  const auto keep = [](PyObject*& kept, const nb::tuple& given) {
    Py_XSETREF(kept, Py_NewRef(given.ptr()));
  };
  module.def("find_members_natively", [=](const nb::type_object& cls, const nb::tuple& tables) {
    keep(member_tables, tables);
    reinterpret_cast<PyTypeObject*>(cls.ptr())->tp_getattro = get_member;
  });
  module.def("call_forward_natively",
             [=](const nb::type_object& cls, const nb::tuple& tables, const nb::tuple& shared) {
               keep(hook_tables, tables);
               keep(shared_hooks, shared);
               reinterpret_cast<PyTypeObject*>(cls.ptr())->tp_call = call_module;
             });
}

}  // namespace ndloom::python
