#include <algorithm>
#include <vector>

#include "arguments.h"
#include "core/element.h"
#include "core/fail.h"
#include "core/promotion.h"
#include "data.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"

namespace ndloom::python {
namespace {

std::vector<std::byte> bytes_of(const Tensor& x) {
  std::vector<std::byte> bytes(x.size() * itemsize(x.dtype()));
  x.copy_to(bytes.data(), x.dtype());
  return bytes;
}

class Flattener {
 public:
  explicit Flattener(bool inexact) : inexact_(inexact) {}

  void add(PyObject* object, std::size_t depth) {
    // NumPy's float64 derives from Python's float, but has a dtype.
    const bool has_dtype = !PyFloat_CheckExact(object) && PyObject_CheckBuffer(object) != 0;
    if (const auto number = as_number(object, inexact_ || kind_ >= DTypeKind::Float)) {
      if (has_dtype)
        note_dtype(number->kind() == DTypeKind::Float ? DType::Float64 : DType::Complex128);
      end_at(depth);
      kind_ = std::max(kind_, number->kind());
      values_.push_back(*number);
    } else if (const Tensor array = as_array(object, std::nullopt); array.defined()) {
      add_array(array, depth);
    } else if (PySequence_Check(object) != 0 && !PyUnicode_Check(object)) {
      const nb::tuple items{nb::handle(object)};
      expect_length(depth, static_cast<std::int64_t>(items.size()));
      if (items.empty()) end_at(depth + 1);
      for (const nb::handle item : items) add(item.ptr(), depth + 1);
    } else {
      fail(ErrorKind::DType, "tensor: a {} is not a number or a sequence of numbers",
           Py_TYPE(object)->tp_name);
    }
  }

  Tensor finish(DTypeChoice choice) const {
    DType found = values_.empty() ? DType::Float32 : default_dtype(kind_);
    if (of_arrays_) found = promote_with_number(*of_arrays_, kind_);
    const bool given =
        choice.dtype && (!choice.is_hint || kind_of(found) <= kind_of(*choice.dtype));
    return from_scalars(values_, shape_, given ? *choice.dtype : found);
  }

 private:
  void note_dtype(DType dtype) {
    of_arrays_ = promote(of_arrays_.value_or(dtype), dtype, "tensor");
  }

  void add_array(const Tensor& array, std::size_t depth) {
    for (const std::int64_t length : array.shape()) expect_length(depth++, length);
    end_at(depth);
    note_dtype(array.dtype());
    const std::vector<std::byte> bytes = bytes_of(array);
    for (std::size_t at = 0; at < bytes.size(); at += itemsize(array.dtype())) {
      values_.push_back(decode(&bytes[at], array.dtype()));
    }
  }

  void expect_length(std::size_t depth, std::int64_t length) {
    if (depth == kMaxRank) {
      fail(ErrorKind::Shape, "tensor: the sequences nest deeper than the limit of {}", kMaxRank);
    }
    if (!complete_) shape_.push_back(length);
    if (depth >= shape_.size() || shape_[depth] != length) {
      fail(ErrorKind::Shape, "tensor: a sequence of length {} at depth {} does not fit shape {}",
           length, depth, shape_);
    }
  }

  /// The first descent fixes the shape.
  void end_at(std::size_t depth) {
    complete_ = true;
    if (depth != shape_.size()) {
      fail(ErrorKind::Shape, "tensor: an element at depth {} does not fit shape {}", depth, shape_);
    }
  }

  bool inexact_;
  Shape shape_;
  bool complete_ = false;
  DTypeKind kind_ = DTypeKind::Bool;
  std::optional<DType> of_arrays_;
  std::vector<Scalar> values_;
};

nb::object nest(const Tensor& x, std::size_t axis, const std::byte*& next) {
  if (axis == x.shape().size()) {
    const std::byte* element = std::exchange(next, next + itemsize(x.dtype()));
    PyObject* number = from_scalar(decode(element, x.dtype()));
    if (number == nullptr) throw nb::python_error();
    return nb::steal(number);
  }
  nb::list items;
  for (std::int64_t i = 0; i < x.shape()[axis]; ++i) items.append(nest(x, axis + 1, next));
  return items;
}

}  // namespace

Tensor as_array(PyObject* object, std::optional<bool> copy) {
  if (const TensorObject* tensor = as_tensor_object(object)) {
    return copy == true ? ndloom::copy(tensor->tensor) : tensor->tensor;
  }
  return PyObject_CheckBuffer(object) != 0 ? import_buffer(object, copy) : Tensor();
}

Tensor from_nested(PyObject* object, DTypeChoice choice) {
  Flattener flattener(choice.dtype && is_inexact(*choice.dtype));
  flattener.add(object, 0);
  return flattener.finish(choice);
}

PyObject* to_nested(const Tensor& x) {
  const std::vector<std::byte> bytes = bytes_of(x);
  const std::byte* next = bytes.data();
  return nest(x, 0, next).release().ptr();
}

}  // namespace ndloom::python
