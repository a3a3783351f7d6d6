#include "instances.h"

#include <utility>

#include "tensor_object.h"

namespace ndloom::python {
namespace {

/// Whether instances hold nothing but their tensor.
bool is_bare(const PyTypeObject* type) {
  const std::size_t weak_list = type->tp_weaklistoffset > 0 ? sizeof(PyObject*) : 0;
  return std::cmp_equal(type->tp_basicsize, sizeof(TensorObject) + weak_list) &&
         type->tp_dictoffset == 0;
}

/// A subclass's own destructor has released what that class adds before it calls this.
void destroy_or_keep(PyObject* self) {
  auto& object = *reinterpret_cast<TensorObject*>(self);
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  PyObject_ClearWeakRefs(self);
  object.tensor = Tensor();
  if (!is_bare(type)) type->tp_clear(self);
  if (auto& spares = object.dialect->spares;
      type == object.dialect->type && spares.size() < Dialect::kMostSpares) {
    spares.push_back(self);
  } else {
    type->tp_free(self);
  }
  Py_DECREF(type);
}

}  // namespace

void reuse_instances(PyTypeObject* type) {
  if (type->tp_finalize == nullptr) type->tp_dealloc = destroy_or_keep;
}

PyObject* allocate_instance(PyTypeObject* type, const Dialect& dialect, bool is_on_tape) {
  if (type != dialect.type || dialect.spares.empty()) {
    PyObject* object = type->tp_alloc(type, 0);
    if (object == nullptr) throw nb::python_error();
    return object;
  }
  PyObject* object = PyObject_Init(dialect.spares.back(), type);
  dialect.spares.pop_back();
  if (is_on_tape || !is_bare(type)) PyObject_GC_Track(object);
  return object;
}

void track_instance(PyObject* object) {
  if (PyObject_GC_IsTracked(object) == 0) PyObject_GC_Track(object);
}

}  // namespace ndloom::python
