// The base of every Python tensor class. Operators and subscripts are raw type slots, because a
// Python method costs more than a small operation.

#include "tensor_object.h"

#include <array>
#include <new>
#include <vector>

#include "arguments.h"
#include "callables.h"
#include "core/fail.h"
#include "data.h"
#include "instances.h"
#include "module.h"
#include "ndloom/manipulation.h"
#include "operands.h"
#include "subscripts.h"
#include "tensor/node.h"

namespace ndloom::python {

PyTypeObject* tensor_base_type = nullptr;

namespace {

using kernel::Op;

TensorObject& self_of(PyObject* self) { return *reinterpret_cast<TensorObject*>(self); }

PyObject* instantiate(PyTypeObject* type, const Dialect& dialect, Tensor tensor) {
  PyObject* object = allocate_instance(type, dialect, ndloom::requires_grad(tensor.impl()));
  new (&self_of(object).tensor) Tensor(std::move(tensor));
  self_of(object).dialect = &dialect;
  return object;
}

/// `TensorBase.__new__(cls, other)` is another Python object for the same tensor.
PyObject* construct(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* other = nullptr;
  if (PyArg_ParseTuple(arguments, "O!", tensor_base_type, &other) == 0) return nullptr;
  const Dialect* dialect = find_dialect(type);
  if (dialect == nullptr) return PyErr_Format(PyExc_TypeError, "%s is abstract", type->tp_name);
  return guarded(*dialect, [&] { return instantiate(type, *dialect, self_of(other).tensor); });
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  self_of(self).tensor.~Tensor();
  type->tp_free(self);
  Py_DECREF(type);
}

int traverse(PyObject* self, visitproc visit, void* argument) {
  const int status = visit(reinterpret_cast<PyObject*>(Py_TYPE(self)), argument);
  return status != 0 ? status : visit_tape(self_of(self).tensor, visit, argument);
}

/// Breaks a cycle by letting go of the graph, which stays whole for anyone else who holds it.
int leave_graph(PyObject* self) {
  Tensor& x = self_of(self).tensor;
  if (!x.defined()) return 0;
  try {
    x = x.detach();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
    return -1;
  }
  return 0;
}

template <std::size_t kArity>
PyObject* operate(Op op, const std::array<PyObject*, kArity>& arguments, TensorObject* out) {
  const Dialect& dialect = dialect_of(arguments);
  return guarded(dialect, [&] { return apply(dialect, op, arguments, out); });
}

template <Op kOp>
PyObject* unary(PyObject* x) {
  return operate<1>(kOp, {x}, nullptr);
}
/// What an augmented assignment to `a` writes into.
TensorObject* destination(PyObject* a) {
  return self_of(a).dialect->rebinds_in_place ? nullptr : &self_of(a);
}
template <Op kOp, bool kInPlace = false>
PyObject* binary(PyObject* a, PyObject* b) {
  return operate<2>(kOp, {a, b}, kInPlace ? destination(a) : nullptr);
}
template <bool kInPlace>
PyObject* power(PyObject* a, PyObject* b, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  return binary<Op::Pow, kInPlace>(a, b);
}
template <bool kInPlace>
PyObject* matrix_product(PyObject* a, PyObject* b) {
  const Dialect& dialect = dialect_of(std::array{a, b});
  return guarded(dialect, [&] {
    return multiply_matrices(dialect, a, b, kInPlace ? destination(a) : nullptr);
  });
}

PyObject* compare(PyObject* a, PyObject* b, int comparison) {
  // In the order of Py_LT, Py_LE, Py_EQ, Py_NE, Py_GT, Py_GE.
  constexpr std::array kOps{Op::Less,     Op::LessEqual, Op::Equal,
                            Op::NotEqual, Op::Greater,   Op::GreaterEqual};
  return operate<2>(kOps[comparison], {a, b}, nullptr);
}

Py_hash_t hash_by_identity(PyObject* self) { return PyBaseObject_Type.tp_hash(self); }

int truth(PyObject* self) {
  const Tensor x = self_of(self).held();
  return guarded(*self_of(self).dialect, -1, [&] {
    if (x.size() != 1) {
      fail(ErrorKind::Value, "bool: the truth of a tensor of shape {} is ambiguous; use any or all",
           x.shape());
    }
    return x.item<bool>() ? 1 : 0;
  });
}

template <PyObject* (*kConvert)(PyObject*)>
PyObject* as_python_number(PyObject* self) {
  return guarded(*self_of(self).dialect, [&] {
    const nb::object number = nb::steal(from_scalar(self_of(self).held().item()));
    return number.is_valid() ? kConvert(number.ptr()) : nullptr;
  });
}

PyObject* as_index(PyObject* self) {
  const Tensor& x = self_of(self).tensor;
  if (x.ndim() == 0 && is_integer(x.dtype())) return as_python_number<PyNumber_Long>(self);
  PyErr_SetString(PyExc_TypeError, "only an integer tensor with no axes can be used as an integer");
  return nullptr;
}

Py_ssize_t length(PyObject* self) {
  const Shape& shape = self_of(self).tensor.shape();
  if (!shape.empty()) return shape[0];
  PyErr_SetString(PyExc_TypeError, "a tensor with no axes has no length");
  return -1;
}

PyObject* get_item(PyObject* self, PyObject* key) {
  return guarded(*self_of(self).dialect, [&] { return read_subscript(self_of(self), key); });
}

int set_item(PyObject* self, PyObject* key, PyObject* value) {
  const Dialect& dialect = *self_of(self).dialect;
  return guarded(dialect, -1, [&] {
    if (value == nullptr) fail(ErrorKind::DType, "index: elements of a tensor cannot be deleted");
    write_subscript(self_of(self), key, value);
    return 0;
  });
}

using Getter = PyObject* (*)(const TensorObject&);

template <Getter kGetter>
PyObject* get(PyObject* self, void* /*closure*/) {
  return guarded(*self_of(self).dialect, [&] { return kGetter(self_of(self)); });
}

template <void (*kSetter)(const Tensor&, PyObject*)>
int set(PyObject* self, PyObject* value, void* /*closure*/) {
  return guarded(*self_of(self).dialect, -1, [&] {
    kSetter(self_of(self).tensor, value == nullptr ? Py_None : value);
    return 0;
  });
}

PyObject* shape(const TensorObject& x) {
  return from_dims(x.tensor.shape(), x.dialect->shape_type);
}
PyObject* strides(const TensorObject& x) { return from_dims(x.tensor.strides()); }
PyObject* ndim(const TensorObject& x) { return PyLong_FromLongLong(x.tensor.ndim()); }
PyObject* size(const TensorObject& x) { return PyLong_FromLongLong(x.tensor.size()); }
PyObject* dtype(const TensorObject& x) {
  PyObject* own = x.dialect->dtypes[static_cast<std::size_t>(x.tensor.dtype())];
  return own != nullptr ? Py_NewRef(own) : from_dtype(x.tensor.dtype());
}
PyObject* device(const TensorObject& x) { return from_device(x.tensor.device()); }
PyObject* reversed_axes(const TensorObject& x) { return wrap(*x.dialect, x.tensor.T()); }
PyObject* swapped_axes(const TensorObject& x) {
  return wrap(*x.dialect, matrix_transpose(x.tensor));
}
PyObject* is_leaf(const TensorObject& x) { return from_scalar(x.tensor.is_leaf()); }
PyObject* requires_grad(const TensorObject& x) { return from_scalar(x.tensor.requires_grad()); }
PyObject* grad(const TensorObject& x) { return wrap(*x.dialect, x.tensor.grad()); }

void set_requires_grad(const Tensor& x, PyObject* value) {
  if (!PyBool_Check(value)) {
    fail(ErrorKind::DType, "requires_grad: expected a bool, not {}", Py_TYPE(value)->tp_name);
  }
  x.set_requires_grad(value == Py_True);
}

void set_grad(const Tensor& x, PyObject* value) {
  const TensorObject* gradient = as_tensor_object(value);
  if (gradient == nullptr && value != Py_None) {
    fail(ErrorKind::DType, "grad: expected a tensor or None, not {}", Py_TYPE(value)->tp_name);
  }
  x.set_grad(gradient == nullptr ? Tensor() : gradient->tensor);
}

auto properties = std::to_array<PyGetSetDef>({
    {"shape", get<shape>, nullptr, "The length of each axis."},
    {"strides", get<strides>, nullptr, "The step along each axis, counted in elements."},
    {"ndim", get<ndim>, nullptr, "The number of axes."},
    {"size", get<size>, nullptr, "The number of elements."},
    {"dtype", get<dtype>, nullptr, "The type of the elements."},
    {"device", get<device>, nullptr, "Where the elements live."},
    {"T", get<reversed_axes>, nullptr, "A view with the axes in reverse order."},
    {"mT", get<swapped_axes>, nullptr, "A view with the last two axes swapped."},
    {"is_leaf", get<is_leaf>, nullptr, "False for the result of a recorded operation."},
    {"requires_grad", get<requires_grad>, set<set_requires_grad>,
     "Whether operations on this tensor are recorded for backward."},
    {"grad", get<grad>, set<set_grad>, "The gradient that a leaf has collected, or None."},
    {},
});

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

template <Op kOp>
void add_operator(std::vector<PyType_Slot>& slots, int plain, int in_place) {
  slots.push_back(slot(plain, binary<kOp, false>));
  slots.push_back(slot(in_place, binary<kOp, true>));
}

}  // namespace

PyObject* wrap(const Dialect& dialect, Tensor tensor) {
  if (!tensor.defined()) Py_RETURN_NONE;
  return instantiate(dialect.type, dialect, std::move(tensor));
}

PyObject* wrap_result(const Dialect& dialect, Tensor tensor) {
  if (dialect.no_rank_zero && tensor.ndim() == 0) tensor = reshape(tensor, {1});
  return wrap(dialect, std::move(tensor));
}

void label_result(const Tensor& result, std::string_view name) {
  const TensorImpl& impl = result.impl();
  if (impl.node != nullptr && !impl.node->is_leaf()) impl.node->set_label(name);
}

void bind_tensor_type(nb::module_& module) {
  std::vector slots{
      slot(Py_tp_new, construct),
      slot(Py_tp_dealloc, destroy),
      slot(Py_tp_traverse, traverse),
      slot(Py_tp_clear, leave_graph),
      slot(Py_tp_getset, properties.data()),
      slot(Py_tp_richcompare, compare),
      slot(Py_tp_hash, hash_by_identity),
      slot(Py_mp_length, length),
      slot(Py_mp_subscript, get_item),
      slot(Py_mp_ass_subscript, set_item),
      slot(Py_bf_getbuffer, export_buffer),
      slot(Py_bf_releasebuffer, release_exported_buffer),
      slot(Py_nb_bool, truth),
      slot(Py_nb_int, as_python_number<PyNumber_Long>),
      slot(Py_nb_float, as_python_number<PyNumber_Float>),
      slot(Py_nb_index, as_index),
      slot(Py_nb_negative, unary<Op::Negative>),
      slot(Py_nb_positive, unary<Op::Positive>),
      slot(Py_nb_absolute, unary<Op::Abs>),
      slot(Py_nb_invert, unary<Op::BitwiseInvert>),
      slot(Py_nb_power, power<false>),
      slot(Py_nb_inplace_power, power<true>),
      slot(Py_nb_matrix_multiply, matrix_product<false>),
      slot(Py_nb_inplace_matrix_multiply, matrix_product<true>),
  };
  add_operator<Op::Add>(slots, Py_nb_add, Py_nb_inplace_add);
  add_operator<Op::Subtract>(slots, Py_nb_subtract, Py_nb_inplace_subtract);
  add_operator<Op::Multiply>(slots, Py_nb_multiply, Py_nb_inplace_multiply);
  add_operator<Op::Divide>(slots, Py_nb_true_divide, Py_nb_inplace_true_divide);
  add_operator<Op::FloorDivide>(slots, Py_nb_floor_divide, Py_nb_inplace_floor_divide);
  add_operator<Op::Remainder>(slots, Py_nb_remainder, Py_nb_inplace_remainder);
  add_operator<Op::BitwiseAnd>(slots, Py_nb_and, Py_nb_inplace_and);
  add_operator<Op::BitwiseOr>(slots, Py_nb_or, Py_nb_inplace_or);
  add_operator<Op::BitwiseXor>(slots, Py_nb_xor, Py_nb_inplace_xor);
  add_operator<Op::LeftShift>(slots, Py_nb_lshift, Py_nb_inplace_lshift);
  add_operator<Op::RightShift>(slots, Py_nb_rshift, Py_nb_inplace_rshift);
  slots.push_back({});
  PyType_Spec spec{"ndloom._core.TensorBase", sizeof(TensorObject), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots.data()};
  PyObject* type = PyType_FromSpec(&spec);
  if (type == nullptr) throw nb::python_error();
  tensor_base_type = reinterpret_cast<PyTypeObject*>(type);
  module.attr("TensorBase") = nb::handle(type);
}

}  // namespace ndloom::python
