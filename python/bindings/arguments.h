#pragma once

#include <nanobind/stl/optional.h>

#include <optional>

#include "ndloom/indexing.h"
#include "tensor_object.h"

// Between Python values and the library's small types.
namespace ndloom::python {

/// Empty unless `object` is a Python bool, int, float or complex. An int beyond 64 bits throws,
/// unless `inexact` says that it may be rounded.
std::optional<Scalar> as_number(PyObject* object, bool inexact);
/// Also takes NumPy's scalars and tensors of one element.
Scalar to_scalar(nb::handle object, bool inexact, std::string_view operation);
PyObject* from_scalar(const Scalar& value);

/// One integer or a sequence of them.
Dims to_dims(nb::handle object, std::string_view operation);
/// A tuple, or an instance of the given subclass of it.
PyObject* from_dims(const Dims& dims, PyTypeObject* subclass = nullptr);
/// The same, or None for all axes.
Axes to_axes(nb::handle object, std::string_view operation);

/// Both are empty for None.
std::optional<DType> to_dtype(nb::handle object);
std::optional<Device> to_device(nb::handle object);
PyObject* from_dtype(DType dtype);
PyObject* from_device(Device device);

using Subscript = SmallVector<Index, 4>;
/// Empty if the key holds an array, a sequence or a bool, and so needs `to_keys`.
std::optional<Subscript> to_subscript(PyObject* key);
std::vector<Key> to_keys(PyObject* key);

/// A parameter that takes an instance of a tensor class.
struct TensorArgument {
  TensorObject* object = nullptr;
  Tensor held;

  const Tensor& tensor() const { return held; }
  const Dialect& dialect() const { return *object->dialect; }
};

/// A parameter that takes a tensor class itself, to say what a creation function returns.
struct ClassArgument {
  const Dialect* dialect = nullptr;
};

}  // namespace ndloom::python

namespace nanobind::detail {

// NOLINTBEGIN(readability-identifier-naming)
template <>
struct type_caster<ndloom::python::TensorArgument> {
  NB_TYPE_CASTER(ndloom::python::TensorArgument, const_name("T"))
  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = ndloom::python::as_tensor_object(source.ptr());
    if (value.object != nullptr) value.held = value.object->held();
    return value.object != nullptr;
  }
};

template <>
struct type_caster<ndloom::python::ClassArgument> {
  NB_TYPE_CASTER(ndloom::python::ClassArgument, const_name("type[T]"))
  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (!PyType_Check(source.ptr())) return false;
    value.dialect = ndloom::python::find_dialect(reinterpret_cast<PyTypeObject*>(source.ptr()));
    return value.dialect != nullptr;
  }
};
// NOLINTEND(readability-identifier-naming)

}  // namespace nanobind::detail
