// `method(function)` lets a native function serve as a method, with no Python frame in between.

#include <nanobind/nanobind.h>
#include <structmember.h>

#include <array>
#include <cstddef>

#include "module.h"

namespace ndloom::python {
namespace {

struct Method {
  PyObject_HEAD vectorcallfunc vectorcall;
  PyObject* function;
};

PyObject* function_of(PyObject* self) { return reinterpret_cast<Method*>(self)->function; }

PyObject* forward(PyObject* self, PyObject* const* arguments, std::size_t count, PyObject* names) {
  return PyObject_Vectorcall(function_of(self), arguments, count, names);
}

PyObject* construct(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* function = nullptr;
  if (PyArg_ParseTuple(arguments, "O", &function) == 0) return nullptr;
  PyObject* self = type->tp_alloc(type, 0);
  if (self == nullptr) return nullptr;
  reinterpret_cast<Method*>(self)->vectorcall = forward;
  reinterpret_cast<Method*>(self)->function = Py_NewRef(function);
  return self;
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Py_DECREF(function_of(self));
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* bind(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  if (instance == nullptr) return Py_NewRef(function_of(self));
  return PyMethod_New(function_of(self), instance);
}

auto members = std::to_array<PyMemberDef>(
    {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Method, vectorcall), READONLY}, {}});

}  // namespace

void bind_method_type(nanobind::module_& module) {
  auto slots = std::to_array<PyType_Slot>({{Py_tp_new, reinterpret_cast<void*>(construct)},
                                           {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                           {Py_tp_descr_get, reinterpret_cast<void*>(bind)},
                                           {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                           {Py_tp_members, members.data()},
                                           {}});
  PyType_Spec spec{"ndloom._core.method", sizeof(Method), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_VECTORCALL |
                       Py_TPFLAGS_METHOD_DESCRIPTOR,
                   slots.data()};
  PyObject* type = PyType_FromSpec(&spec);
  if (type == nullptr) throw nanobind::python_error();
  module.attr("method") = nanobind::steal(type);
}

}  // namespace ndloom::python
