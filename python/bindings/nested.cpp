#include <algorithm>
#include <utility>
#include <vector>

#include "arguments.h"
#include "core/element.h"
#include "core/fail.h"
#include "core/promotion.h"
#include "data.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "tensor/node.h"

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
    } else {
      add_container(nb::borrow(object), depth);
    }
  }

  Tensor finish(DTypeChoice choice) const {
    DType found = values_.empty() ? DType::Float32 : default_dtype(kind_);
    if (of_arrays_) found = promote_with_number(*of_arrays_, kind_);
    const bool given =
        choice.dtype && (!choice.is_hint || kind_of(found) <= kind_of(*choice.dtype));
    Tensor result = from_scalars(values_, shape_, given ? *choice.dtype : found);
    if (!tracked_.empty() && is_inexact(result.dtype())) record_parts(result);
    return result;
  }

 private:
  void record_parts(const Tensor& result) const {
    JointNode::record("asarray", tracked_, {result}, {},
                      [places = places_](const Tensors& /*saved*/, const Tensors& g) {
                        const Tensor flat = g[0].reshape({-1});
                        Tensors parts;
                        for (const auto& [run, shape] : places)
                          parts.push_back(flat(run).reshape(shape));
                        return parts;
                      });
  }

  void add_container(nb::object object, std::size_t depth) {
    if (const Tensor array = as_array_like(object, std::nullopt); array.defined()) {
      add_array(array, depth);
    } else if (PySequence_Check(object.ptr()) != 0 && !PyUnicode_Check(object.ptr())) {
      const nb::tuple items{nb::handle(object)};
      expect_length(depth, static_cast<std::int64_t>(items.size()));
      if (items.empty()) end_at(depth + 1);
      for (const nb::handle item : items) add(item.ptr(), depth + 1);
    } else {
      fail(ErrorKind::DType, "tensor: a {} is not a number or a sequence of numbers",
           Py_TYPE(object.ptr())->tp_name);
    }
  }

  void note_dtype(DType dtype) {
    of_arrays_ = promote(of_arrays_.value_or(dtype), dtype, "tensor");
  }

  void add_array(const Tensor& array, std::size_t depth) {
    for (const std::int64_t length : array.shape()) expect_length(depth++, length);
    end_at(depth);
    note_dtype(array.dtype());
    if (is_tracked(array)) {
      tracked_.push_back(array);
      const std::int64_t start = std::ssize(values_);
      places_.emplace_back(Slice{start, start + array.size()}, array.shape());
    }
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
  /// The tensors that need gradients, and where each lies among the values.
  Tensors tracked_;
  std::vector<std::pair<Slice, Shape>> places_;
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
    return copy == true ? ndloom::copy(tensor->held()) : tensor->held();
  }
  return PyObject_CheckBuffer(object) != 0 ? import_buffer(object, copy) : Tensor();
}

Tensor as_array_like(nb::object& data, std::optional<bool> copy) {
  if (PyList_CheckExact(data.ptr()) || PyTuple_CheckExact(data.ptr())) return {};
  if (Tensor array = as_array(data.ptr(), copy); array.defined()) return array;
  // The class is asked first, since a property may build the whole array.
  const auto offers = [&](nb::handle holder) {
    return nb::hasattr(holder, "__array__") || nb::hasattr(holder, "__array_interface__") ||
           nb::hasattr(holder, "__array_struct__");
  };
  if (!offers(data.type()) && !offers(data)) return {};
  // These protocols are NumPy's own, so it reads them.
  const nb::object read = nb::module_::import_("numpy").attr("asarray");
  const nb::object array = copy == false ? read(data, nb::arg("copy") = false) : read(data);
  if (nb::cast<bool>(array.attr("dtype").attr("hasobject"))) {
    if (nb::cast<int>(array.attr("ndim")) > 0) data = array.attr("tolist")();
    return {};
  }
  // Whether the object lends its memory read-only is its own affair; the result is writable.
  const bool lent_read_only = !nb::cast<bool>(array.attr("flags").attr("writeable"));
  return import_buffer(array.ptr(), copy.has_value() || !lent_read_only ? copy : true);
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
