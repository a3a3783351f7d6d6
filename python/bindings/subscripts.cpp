#include "subscripts.h"

#include "arguments.h"
#include "core/fail.h"
#include "ndloom/manipulation.h"
#include "operands.h"

namespace ndloom::python {
namespace {

void check_step(const Dialect& dialect, const Index& entry) {
  if (dialect.forward_steps_only && entry.slice.step < 0) {
    PyErr_SetString(PyExc_ValueError, "step must be greater than zero");
    throw nb::python_error();
  }
}

Tensor view_of(const TensorObject& x, const Subscript& subscript) {
  for (const Index& entry : subscript) check_step(*x.dialect, entry);
  return x.tensor.index(subscript);
}

nb::object as_meant(const Dialect& dialect, PyObject* key) {
  constexpr Py_ssize_t kMostAxes = 31;
  if (dialect.lists_as_tuples && PyList_Check(key) && PyList_GET_SIZE(key) <= kMostAxes) {
    for (const nb::handle entry : nb::borrow<nb::list>(key)) {
      if (PyNumber_Check(entry.ptr()) == 0 || PySequence_Check(entry.ptr()) != 0) {
        return nb::tuple(nb::handle(key));
      }
    }
  }
  return nb::borrow(key);
}

/// A subscript with arrays in it, as NumPy's rules would need it for the dialect's meaning.
struct Gathering {
  Gathering(const TensorObject& x, PyObject* key)
      : source(x.tensor), keys(to_keys(as_meant(*x.dialect, key).ptr())) {
    for (Key& entry : keys) {
      check_step(*x.dialect, entry.basic);
      if (!entry.tensor.defined()) continue;
      const DType dtype = entry.tensor.dtype();
      if (x.dialect->integer_keys && !is_integer(dtype)) {
        entry.tensor = entry.tensor.astype(DType::Int64);
      } else if (x.dialect->byte_masks && dtype == DType::UInt8) {
        entry.tensor = entry.tensor.astype(DType::Bool);
      }
    }
    if (x.dialect->selects_before_gathering) select_first();
  }

  Tensor source;
  std::vector<Key> keys;

 private:
  void select_first() {
    Subscript selection;
    for (const Key& entry : keys) {
      const bool is_mask = entry.tensor.defined() && entry.tensor.dtype() == DType::Bool;
      const Index::Kind kind = entry.basic.kind;
      if (kind == Index::Kind::Position || kind == Index::Kind::Ellipsis) {
        selection.push_back(entry.basic);
      } else if (kind == Index::Kind::Slice) {
        for (auto axes = is_mask ? entry.tensor.ndim() : 1; axes > 0; --axes) {
          selection.emplace_back(Slice{});
        }
      }
    }
    const auto is_position = [](const Key& key) { return key.basic.kind == Index::Kind::Position; };
    if (std::erase_if(keys, is_position) > 0) source = source.index(selection);
  }
};

Tensor gathered(const TensorObject& x, PyObject* key) {
  const Gathering gathering(x, key);
  Tensor result = index(gathering.source, gathering.keys);
  label_result(result, "index_arrays");
  return result;
}

}  // namespace

PyObject* read_subscript(TensorObject& x, PyObject* key) {
  const std::optional<Subscript> subscript = to_subscript(key);
  Tensor part = subscript ? view_of(x, *subscript) : gathered(x, key);
  if (x.dialect->copies_strided_slices) {
    if (const auto* slice = reinterpret_cast<PySliceObject*>(key);
        PySlice_Check(key) && slice->start == Py_None && slice->stop == Py_None &&
        slice->step == Py_None) {
      return x.new_reference();
    }
    if (!part.is_contiguous()) part = copy(part);
  }
  return wrap_result(*x.dialect, std::move(part));
}

void write_subscript(const TensorObject& x, PyObject* key, PyObject* value) {
  check_write(*x.dialect, x.tensor, "assign");
  Operands converted({&value, 1}, &x.tensor);
  if (!converted.understood()) {
    fail(ErrorKind::DType, "assign: expected a tensor or a number, not {}",
         Py_TYPE(value)->tp_name);
  }
  if (x.dialect->assigns_across_devices) converted.move_to(x.tensor.device());
  if (const std::optional<Subscript> subscript = to_subscript(key)) {
    view_of(x, *subscript).assign(converted.all()[0]);
  } else {
    const Gathering gathering(x, key);
    index_put(gathering.source, gathering.keys, converted.all()[0]);
  }
}

}  // namespace ndloom::python
