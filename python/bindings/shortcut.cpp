// A callable that sends plain calls straight to a native function and all others to a Python one,
// so that a dialect's commonest names cost no Python frame.

#include <nanobind/nanobind.h>
#include <structmember.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "module.h"
#include "tensor/impl.h"
#include "tensor_object.h"

namespace ndloom::python {
namespace {

/// `Plain` in Python describes them.
enum class Plain : std::uint8_t {
  Tensor,
  Floats,
  Matrix,
  Rows,
  Tensors,
  Operand,
  Width,
  Row,
  Float,
  Axis,
  Ints,
  Axes,
  Order,
  Shape
};

using Objects = std::span<PyObject* const>;

struct Shortcut {
  PyObject_HEAD vectorcallfunc vectorcall;
  PyObject* attributes;
  PyObject* native;
  PyObject* general;
  /// A `Plain` in each byte.
  PyObject* kinds;
  /// Tuples of the general function's names for the two keywords. Keywords in a program's text are
  /// interned, as these are, and the others may take the general way.
  PyObject* axis;
  PyObject* keepdims;
};

Shortcut& shortcut_of(PyObject* self) { return *reinterpret_cast<Shortcut*>(self); }

/// The entries of a list or a tuple. Any other value is its own only entry.
Objects objects_in(PyObject* const& value) {
  if (!PyTuple_Check(value) && !PyList_CheckExact(value)) return {&value, 1};
  return {PySequence_Fast_ITEMS(value), static_cast<std::size_t>(PySequence_Fast_GET_SIZE(value))};
}

/// Empty unless all are ints of an ordinary size.
Dims as_ints(Objects values) {
  Dims ints;
  for (PyObject* value : values) {
    int overflow = PyLong_CheckExact(value) ? 0 : 1;
    if (overflow == 0) ints.push_back(PyLong_AsLongLongAndOverflow(value, &overflow));
    if (overflow != 0) return {};
  }
  return ints;
}

/// Null unless `value` is a tensor that has axes and elements.
const Array* plain_array(PyObject* value) {
  const TensorObject* object = as_tensor_object(value);
  if (object == nullptr) return nullptr;
  const Array& array = array_of(object->tensor);
  return !array.shape.empty() && array.size > 0 ? &array : nullptr;
}

bool are_like_tensors(Objects values) {
  const Array* first = values.empty() ? nullptr : plain_array(values[0]);
  return first != nullptr && std::ranges::all_of(values, [&](PyObject* value) {
           const Array* other = plain_array(value);
           return other != nullptr && other->dtype == first->dtype &&
                  other->shape.size() == first->shape.size();
         });
}

bool is_row_of(const Array* row, const Array& rows) {
  return row != nullptr && row->dtype == rows.dtype && row->shape == Dims{rows.shape.back()};
}

bool lengths_hold(const Dims& lengths, std::int64_t size) {
  std::int64_t known = 1;
  bool infers = false;
  for (const std::int64_t length : lengths) {
    if (length == -1 && !std::exchange(infers, true)) continue;
    if (length < 1 || __builtin_mul_overflow(known, length, &known)) return false;
  }
  return infers ? size % known == 0 : size == known;
}

bool are_distinct_axes(const Dims& axes, std::int64_t rank) {
  const auto is_axis = [&](std::int64_t axis) { return axis >= -rank && axis < rank; };
  if (!std::ranges::all_of(axes, is_axis)) return false;
  for (std::size_t i = 1; i < axes.size(); ++i) {
    const auto same = [&](std::int64_t other) { return (other - axes[i]) % rank == 0; };
    if (std::any_of(axes.begin(), axes.begin() + i, same)) return false;
  }
  return true;
}

bool are_plain_ints(Plain kind, const Dims& ints, const Array& subject) {
  if (ints.empty() || kind == Plain::Ints) return !ints.empty();
  if (kind == Plain::Shape) return lengths_hold(ints, subject.size);
  return are_distinct_axes(ints, std::ssize(subject.shape)) &&
         (kind == Plain::Axes || ints.size() == subject.shape.size());
}

/// `first` is the first argument, which is checked before the others.
bool is_plain(Plain kind, PyObject* const& value, PyObject* const& first) {
  switch (kind) {
    case Plain::Tensor: return plain_array(value) != nullptr;
    case Plain::Floats:
    case Plain::Matrix: {
      const Array* array = plain_array(value);
      return array != nullptr && is_float(array->dtype) &&
             (kind == Plain::Floats || array->shape.size() <= 2);
    }
    case Plain::Rows: return is_plain(Plain::Floats, value, first) && plain_array(value)->row_major;
    case Plain::Width:
      return (PyTuple_Check(value) || PyList_CheckExact(value)) &&
             as_ints(objects_in(value)) == Dims{plain_array(first)->shape.back()};
    case Plain::Row: return value == Py_None || is_row_of(plain_array(value), *plain_array(first));
    case Plain::Float: return PyFloat_CheckExact(value);
    case Plain::Axis: return PyLong_CheckExact(value) && is_plain(Plain::Axes, value, first);
    case Plain::Tensors:
      return as_tensor_object(value) == nullptr && are_like_tensors(objects_in(value));
    case Plain::Operand:
      return as_tensor_object(value) != nullptr || PyFloat_CheckExact(value) ||
             PyLong_CheckExact(value);
    default:
      return are_plain_ints(kind, as_ints(objects_in(value)), *plain_array(objects_in(first)[0]));
  }
}

bool is_among(PyObject* const& names, PyObject* name) {
  return std::ranges::count(objects_in(names), name) > 0;
}

bool may_be_omitted(Plain kind) {
  return kind == Plain::Axes || kind == Plain::Row || kind == Plain::Float;
}

/// What the native function gets for a `Width`.
PyObject* last_axis;

/// The native names for `axis`, `keepdims`, both, and both the other way round.
std::array<PyObject*, 4> native_keywords;

/// Null unless all of the call's keywords are plain.
PyObject* translate(const Shortcut& self, PyObject* names, PyObject* const* values, Plain axis,
                    PyObject* first) {
  const Objects given = objects_in(names);
  for (std::size_t i = 0; i < given.size(); ++i) {
    const bool plain = is_among(self.axis, given[i])
                           ? is_plain(axis, values[i], first)
                           : is_among(self.keepdims, given[i]) && PyBool_Check(values[i]);
    if (!plain) return nullptr;
  }
  if (given.empty() || given.size() > 2) return nullptr;
  const bool axis_first = is_among(self.axis, given[0]);
  if (given.size() == 2 && is_among(self.axis, given[1]) == axis_first) return nullptr;
  return native_keywords[2 * (given.size() - 1) + (axis_first ? 0 : 1)];
}

PyObject* dispatch(PyObject* object, PyObject* const* arguments, std::size_t flags,
                   PyObject* names) {
  const Shortcut& self = shortcut_of(object);
  const auto in_general = [&] {
    return PyObject_Vectorcall(self.general, arguments, flags, names);
  };
  const std::span kinds(reinterpret_cast<const Plain*>(PyBytes_AS_STRING(self.kinds)),
                        PyBytes_GET_SIZE(self.kinds));
  Objects given(arguments, PyVectorcall_NARGS(flags));

  nb::object packed;
  std::array<PyObject*, 2> pair{};
  if (kinds.back() >= Plain::Order && given.size() > 2 && names == nullptr) {
    packed = nb::steal(PyTuple_New(std::ssize(given) - 1));
    if (!packed.is_valid()) return nullptr;
    for (Py_ssize_t i = 1; i < std::ssize(given); ++i) {
      PyTuple_SET_ITEM(packed.ptr(), i - 1, Py_NewRef(given[i]));
    }
    given = pair = {given[0], packed.ptr()};
  }

  if (given.empty() || given.size() > kinds.size()) return in_general();
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!is_plain(kinds[i], given[i], given[0])) return in_general();
  }
  PyObject* keywords = nullptr;
  std::size_t count = given.size();
  if (names != nullptr) {
    const Plain axis =
        kinds.back() == Plain::Ints || kinds.back() == Plain::Axis ? kinds.back() : Plain::Axes;
    keywords = translate(self, names, arguments + count, axis, given[0]);
    if (keywords == nullptr) return in_general();
    if (kinds.size() > 1 && keywords != native_keywords[1]) ++count;
  }
  if (count > kinds.size() || !std::ranges::all_of(kinds.subspan(count), may_be_omitted)) {
    return in_general();
  }
  std::array<PyObject*, 5> replaced{};
  if (kinds.size() > 1 && kinds[1] == Plain::Width) {
    if (keywords != nullptr || given.size() > replaced.size()) return in_general();
    std::ranges::copy(given, replaced.begin());
    replaced[1] = last_axis;
    given = {replaced.data(), given.size()};
  }
  return PyObject_Vectorcall(self.native, given.data(), given.size(), keywords);
}

PyObject* new_shortcut(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  std::array<PyObject*, 5> parts{};
  auto& [native, general, kinds, axis, keepdims] = parts;
  if (PyArg_ParseTuple(arguments, "OOSO!O!", &native, &general, &kinds, &PyTuple_Type, &axis,
                       &PyTuple_Type, &keepdims) == 0) {
    return nullptr;
  }
  if (PyBytes_GET_SIZE(kinds) == 0) {
    return PyErr_Format(PyExc_ValueError, "shortcut: give the kind of each argument");
  }
  PyObject* object = type->tp_alloc(type, 0);
  if (object == nullptr) return nullptr;
  Shortcut& self = shortcut_of(object);
  self.vectorcall = dispatch;
  self.native = Py_NewRef(native);
  self.general = Py_NewRef(general);
  self.kinds = Py_NewRef(kinds);
  self.axis = Py_NewRef(axis);
  self.keepdims = Py_NewRef(keepdims);
  return object;
}

void destroy_shortcut(PyObject* object) {
  PyTypeObject* type = Py_TYPE(object);
  const Shortcut& self = shortcut_of(object);
  for (PyObject* held :
       {self.attributes, self.native, self.general, self.kinds, self.axis, self.keepdims}) {
    Py_XDECREF(held);
  }
  type->tp_free(object);
  Py_DECREF(type);
}

auto shortcut_members = std::to_array<PyMemberDef>(
    {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Shortcut, vectorcall), READONLY},
     {"__dictoffset__", T_PYSSIZET, offsetof(Shortcut, attributes), READONLY},
     {}});
auto shortcut_properties = std::to_array<PyGetSetDef>(
    {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}, {}});

}  // namespace

void bind_shortcut_type(nb::module_& module) {
  const nb::handle axis = PyUnicode_InternFromString("axis");
  const nb::handle keepdims = PyUnicode_InternFromString("keepdims");
  const auto kept = [](auto... names) { return nb::make_tuple(names...).release().ptr(); };
  native_keywords = {kept(axis), kept(keepdims), kept(axis, keepdims), kept(keepdims, axis)};
  last_axis = PyLong_FromLong(-1);
  module.attr("Shortcut") =
      new_function_type("ndloom._core.Shortcut", sizeof(Shortcut), new_shortcut, destroy_shortcut,
                        shortcut_members.data(), shortcut_properties.data());
}

}  // namespace ndloom::python
