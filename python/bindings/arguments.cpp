#include "arguments.h"

#include <array>

#include "core/fail.h"
#include "core/promotion.h"
#include "data.h"
#include "interpreter.h"
#include "module.h"

namespace ndloom::python {
namespace {

/// Dtypes and devices are small Python classes, which the package hands over when it loads.
struct Registry {
  std::array<PyObject*, kDTypeCount> dtypes{};
  nb::handle as_dtype;
  nb::handle as_device;
  nb::handle cpu;
} registry;

std::int64_t to_integer(PyObject* object, std::string_view operation) {
  if (PyIndex_Check(object) == 0) {
    fail(ErrorKind::DType, "{}: expected an integer, not {}", operation, nb::repr(object).c_str());
  }
  const Py_ssize_t value = PyNumber_AsSsize_t(object, PyExc_OverflowError);
  if (value == -1 && PyErr_Occurred() != nullptr) {
    if (PyErr_ExceptionMatches(PyExc_OverflowError) == 0) throw nb::python_error();
    PyErr_Clear();
    fail(ErrorKind::Value, "{}: {} is too large", operation, nb::repr(object).c_str());
  }
  return value;
}

Scalar from_long(PyObject* object, bool inexact) {
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow == 0) return value;
  const unsigned long long large = PyLong_AsUnsignedLongLong(object);
  if (PyErr_Occurred() == nullptr) return large;
  PyErr_Clear();
  if (!inexact) {
    fail(ErrorKind::Overflow, "the integer {} does not fit in 64 bits", nb::repr(object).c_str());
  }
  const double rounded = PyLong_AsDouble(object);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return rounded;
}

/// Reads None, or an int that is not huge, without the general protocol's calls.
bool read_plain_bound(PyObject* object, std::optional<std::int64_t>& bound) {
  if (object == Py_None) return true;
  if (!PyLong_CheckExact(object)) return false;
  int overflow = 0;
  bound = PyLong_AsLongLongAndOverflow(object, &overflow);
  return overflow == 0;
}

std::optional<Index> to_index(PyObject* entry) {
  if (PySlice_Check(entry)) {
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(entry, &start, &stop, &step) != 0) throw nb::python_error();
    return Slice{start, stop, step};
  }
  if (entry == Py_None) return newaxis;
  if (entry == Py_Ellipsis) return ellipsis;
  if (!PyLong_CheckExact(entry)) {
    // A dialect may let a tensor of one element serve as an integer elsewhere.
    const TensorObject* array = as_tensor_object(entry);
    if (array != nullptr && (array->tensor.ndim() > 0 || !is_integer(array->tensor.dtype()))) {
      return std::nullopt;
    }
  }
  if (!PyBool_Check(entry) && PyIndex_Check(entry) != 0) {
    const Py_ssize_t position = PyNumber_AsSsize_t(entry, PyExc_IndexError);
    if (position != -1 || PyErr_Occurred() == nullptr) return position;
    if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
    PyErr_Clear();
  }
  return std::nullopt;
}

Key to_key(PyObject* entry) {
  if (const auto basic = to_index(entry)) return *basic;
  if (const Tensor array = as_array(entry, std::nullopt); array.defined()) return array;
  if (!PyBool_Check(entry) && (PySequence_Check(entry) == 0 || PyUnicode_Check(entry))) {
    fail(
        ErrorKind::Index,
        "index: only integers, slices, None, ... and arrays of integers or bools can index, not {}",
        Py_TYPE(entry)->tp_name);
  }
  const Tensor listed = from_nested(entry, {});
  return listed.size() == 0 ? listed.astype(DType::Int64) : listed;
}

/// A key that is no tuple stands for a tuple of one.
std::span<PyObject* const> entries_of(PyObject* const& key) {
  if (!PyTuple_Check(key)) return {&key, 1};
  return {PySequence_Fast_ITEMS(key), static_cast<std::size_t>(PyTuple_GET_SIZE(key))};
}

}  // namespace

std::optional<Scalar> as_number(PyObject* object, bool inexact) {
  if (PyLong_Check(object)) {
    return PyBool_Check(object) ? Scalar(object == Py_True) : from_long(object, inexact);
  }
  if (PyFloat_Check(object)) return PyFloat_AS_DOUBLE(object);
  if (!PyComplex_Check(object)) return std::nullopt;
  return std::complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
}

Scalar to_scalar(nb::handle object, bool inexact, std::string_view operation) {
  if (const auto number = as_number(object.ptr(), inexact)) return *number;
  const Tensor array = as_array(object.ptr(), std::nullopt);
  if (!array.defined() || array.size() != 1) {
    fail(ErrorKind::DType, "{}: expected a number, not {}", operation, nb::repr(object).c_str());
  }
  return array.item();
}

PyObject* from_scalar(const Scalar& value) {
  switch (value.kind()) {
    case DTypeKind::Bool: return PyBool_FromLong(value.to<long>());
    case DTypeKind::Integer:
      return value.is_negative() ? PyLong_FromLongLong(value.to<long long>())
                                 : PyLong_FromUnsignedLongLong(value.to<unsigned long long>());
    case DTypeKind::Float: return PyFloat_FromDouble(value.to<double>());
    case DTypeKind::Complex: break;
  }
  const auto parts = value.to<std::complex<double>>();
  return PyComplex_FromDoubles(parts.real(), parts.imag());
}

Dims to_dims(nb::handle object, std::string_view operation) {
  Dims dims;
  if (PyTuple_Check(object.ptr())) {
    for (const nb::handle entry : nb::borrow<nb::tuple>(object)) {
      dims.push_back(to_integer(entry.ptr(), operation));
    }
  } else if (PySequence_Check(object.ptr()) != 0 && PySequence_Size(object.ptr()) >= 0) {
    for (const nb::handle entry : object) dims.push_back(to_integer(entry.ptr(), operation));
  } else {
    PyErr_Clear();  // An array with no axes has no length.
    dims.push_back(to_integer(object.ptr(), operation));
  }
  return dims;
}

PyObject* from_dims(const Dims& dims, PyTypeObject* subclass) {
  nb::object tuple =
      nb::steal(subclass == nullptr ? PyTuple_New(std::ssize(dims))
                                    : subclass->tp_alloc(subclass, std::ssize(dims)));
#if PY_VERSION_HEX >= 0x030E0000
  if (tuple.is_valid()) reinterpret_cast<PyTupleObject*>(tuple.ptr())->ob_hash = -1;
#endif
  if (!tuple.is_valid()) throw nb::python_error();
  for (Py_ssize_t i = 0; i < std::ssize(dims); ++i) {
    PyTuple_SET_ITEM(tuple.ptr(), i, nb::int_(dims[i]).release().ptr());
  }
  return tuple.release().ptr();
}

Axes to_axes(nb::handle object, std::string_view operation) {
  return object.is_none() ? Axes() : Axes(to_dims(object, operation));
}

std::optional<DType> to_dtype(nb::handle object) {
  if (object.is_none()) return std::nullopt;
  const auto* found = std::ranges::find(registry.dtypes, object.ptr());
  if (found == registry.dtypes.end()) {
    if (const auto dtype = find_dialect_dtype(object.ptr())) return dtype;
    found = std::ranges::find(registry.dtypes, call_back(registry.as_dtype, object).ptr());
  }
  return static_cast<DType>(found - registry.dtypes.begin());
}

std::optional<Device> to_device(nb::handle object) {
  if (object.is_none()) return std::nullopt;
  if (object.is(registry.cpu)) return Device::cpu();
  const nb::object device = call_back(registry.as_device, object);
  if (device.equal(registry.cpu)) return Device::cpu();
  if (device.attr("kind").equal(nb::str("meta"))) return Device::meta();
  return Device::gpu(nb::cast<int>(device.attr("index")));
}

PyObject* from_dtype(DType dtype) {
  return Py_NewRef(registry.dtypes[static_cast<std::size_t>(dtype)]);
}

PyObject* from_device(Device device) {
  if (device.is_cpu()) return Py_NewRef(registry.cpu.ptr());
  return call_back(registry.as_device, to_string(device).c_str()).release().ptr();
}

std::optional<Subscript> to_subscript(PyObject* key) {
  std::optional<Subscript> subscript(std::in_place);
  for (PyObject* entry : entries_of(key)) {
    if (const auto* parts = reinterpret_cast<PySliceObject*>(entry);
        PySlice_Check(entry) && parts->step == Py_None) {
      Slice& slice = subscript->emplace_back(Slice{}).slice;
      if (read_plain_bound(parts->start, slice.start) &&
          read_plain_bound(parts->stop, slice.stop)) {
        continue;
      }
      subscript->pop_back();
    }
    const std::optional<Index> basic = to_index(entry);
    if (!basic) {
      subscript.reset();
      break;
    }
    subscript->emplace_back(*basic);
  }
  return subscript;
}

std::vector<Key> to_keys(PyObject* key) {
  std::vector<Key> keys;
  for (PyObject* entry : entries_of(key)) keys.push_back(to_key(entry));
  return keys;
}

void bind_arguments(nb::module_& module) {
  module.def("promote_types", [](nb::handle a, nb::handle b) {
    return nb::steal(from_dtype(promote(to_dtype(a).value_or(DType::Bool),
                                        to_dtype(b).value_or(DType::Bool), "result_type")));
  });
  module.def("broadcast_shapes", [](nb::handle a, nb::handle b) {
    constexpr std::string_view kName = "broadcast_shapes";
    return nb::steal(from_dims(broadcast_shapes(to_dims(a, kName), to_dims(b, kName))));
  });
  module.def("register_types", [](nb::handle as_dtype, nb::handle as_device) {
    registry.as_dtype = as_dtype.inc_ref();
    registry.as_device = as_device.inc_ref();
    registry.cpu = as_device("cpu").release();
    for (std::size_t i = 0; i < kDTypeCount; ++i) {
      const std::string name(to_string(static_cast<DType>(i)));
      registry.dtypes[i] = as_dtype(name.c_str()).release().ptr();
    }
  });
}

}  // namespace ndloom::python
