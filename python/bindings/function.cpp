// `function(native)` gives a native function the manners of a Python one, with no Python frame in
// between: it binds as a method, has a signature, and pickles by name.

#include <nanobind/nanobind.h>
#include <structmember.h>

#include <array>
#include <cstddef>

#include "module.h"

namespace ndloom::python {
namespace {

struct Function {
  PyObject_HEAD vectorcallfunc vectorcall;
  PyObject* function;
};

PyObject* function_of(PyObject* self) { return reinterpret_cast<Function*>(self)->function; }

PyObject* forward(PyObject* self, PyObject* const* arguments, std::size_t count, PyObject* names) {
  return PyObject_Vectorcall(function_of(self), arguments, count, names);
}

PyObject* new_function(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* function = nullptr;
  if (PyArg_ParseTuple(arguments, "O", &function) == 0) return nullptr;
  PyObject* self = type->tp_alloc(type, 0);
  if (self == nullptr) return nullptr;
  reinterpret_cast<Function*>(self)->vectorcall = forward;
  reinterpret_cast<Function*>(self)->function = Py_NewRef(function);
  return self;
}

void destroy_function(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Py_DECREF(function_of(self));
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* bind(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  if (instance == nullptr) return Py_NewRef(self);
  return PyMethod_New(self, instance);
}

/// The closure is the attribute's name.
PyObject* forward_attribute(PyObject* self, void* name) {
  return PyObject_GetAttrString(function_of(self), static_cast<const char*>(name));
}

PyObject* signature(PyObject* self, void* /*closure*/) {
  const nanobind::object helper =
      nanobind::steal(PyImport_ImportModule("ndloom._foundation.signature"));
  return helper.is_valid() ? PyObject_CallMethod(helper.ptr(), "signature", "O", function_of(self))
                           : nullptr;
}

PyObject* reduce(PyObject* self, PyObject* /*unused*/) {
  return PyObject_GetAttrString(self, "__name__");
}

PyGetSetDef forwarded(const char* name) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is only read.
  return {name, forward_attribute, nullptr, nullptr, const_cast<char*>(name)};
}

auto function_members = std::to_array<PyMemberDef>(
    {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Function, vectorcall), READONLY}, {}});

}  // namespace

void bind_function_type(nanobind::module_& module) {
  static auto properties = std::to_array<PyGetSetDef>({forwarded("__name__"),
                                                       forwarded("__qualname__"),
                                                       forwarded("__doc__"),
                                                       forwarded("__nb_signature__"),
                                                       {"__signature__", signature},
                                                       {}});
  module.attr("function") =
      new_function_type("ndloom._functions.function", sizeof(Function), new_function,
                        destroy_function, function_members.data(), properties.data());
}

nanobind::object new_function_type(const char* name, int size, newfunc create, destructor release,
                                   PyMemberDef* own_members, PyGetSetDef* properties) {
  static auto methods = std::to_array<PyMethodDef>({{"__reduce__", reduce, METH_NOARGS}, {}});
  auto slots = std::to_array<PyType_Slot>({{Py_tp_new, reinterpret_cast<void*>(create)},
                                           {Py_tp_dealloc, reinterpret_cast<void*>(release)},
                                           {Py_tp_descr_get, reinterpret_cast<void*>(bind)},
                                           {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                           {Py_tp_members, own_members},
                                           {Py_tp_getset, properties},
                                           {Py_tp_methods, methods.data()},
                                           {}});
  PyType_Spec spec{name, size, 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_VECTORCALL |
                       Py_TPFLAGS_METHOD_DESCRIPTOR,
                   slots.data()};
  PyObject* type = PyType_FromSpec(&spec);
  if (type == nullptr) throw nanobind::python_error();
  return nanobind::steal(type);
}

}  // namespace ndloom::python
