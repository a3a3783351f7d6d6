#include "adapter.h"

#include "core/fail.h"
#include "data.h"

namespace ndloom::python {

void Invocation::find_first(nb::handle value, bool is_sequence) {
  PyObject* candidate = value.ptr();
  if (is_sequence && (PyList_Check(candidate) || PyTuple_Check(candidate)) &&
      PySequence_Fast_GET_SIZE(candidate) > 0) {
    candidate = PySequence_Fast_GET_ITEM(candidate, 0);
  }
  first_ = as_tensor_object(candidate);
  if (first_ != nullptr && dialect_ == nullptr) dialect_ = first_->dialect;
}

Tensor Invocation::convert(nb::handle value, std::type_identity<Tensor> /*type*/) {
  if (const TensorObject* object = as_tensor_object(value.ptr())) return object->tensor;
  Tensor array = as_array(value.ptr(), std::nullopt);
  if (!array.defined() && (PyList_Check(value.ptr()) || PyTuple_Check(value.ptr()))) {
    const bool inexact = first_ != nullptr && is_inexact(first_->tensor.dtype());
    array = from_nested(value.ptr(), {});
    if (inexact && is_inexact(array.dtype()))
      array = from_nested(value.ptr(), {first_->tensor.dtype(), true});
  }
  if (!array.defined())
    fail(ErrorKind::DType, "{}: expected a tensor, not {}", name_, Py_TYPE(value.ptr())->tp_name);
  return first_ == nullptr ? array : array.to(first_->tensor.device());
}

std::vector<Tensor> Invocation::convert(nb::handle value,
                                        std::type_identity<std::vector<Tensor>> /*type*/) {
  std::vector<Tensor> tensors;
  for (const nb::handle entry : value) {
    tensors.push_back(convert(entry, std::type_identity<Tensor>()));
    if (dialect().fixed_dtype && tensors.back().dtype() != tensors[0].dtype()) {
      fail(ErrorKind::DType, "{}: the operands have different dtypes, {} and {}", name_,
           tensors[0].dtype(), tensors.back().dtype());
    }
  }
  return tensors;
}

Operand Invocation::convert(nb::handle value, std::type_identity<Operand> /*type*/) {
  Operands& converted = *held_.emplace_back(std::make_unique<Operands>(
      std::array{value.ptr()}, first_ == nullptr ? nullptr : &first_->tensor));
  if (!converted.understood()) {
    fail(ErrorKind::DType, "{}: expected a tensor or a number, not {}", name_,
         Py_TYPE(value.ptr())->tp_name);
  }
  return converted.all()[0];
}

Scalar Invocation::convert(nb::handle value, std::type_identity<Scalar> /*type*/) {
  return to_scalar(value, true, name_);
}
Dims Invocation::convert(nb::handle value, std::type_identity<Dims> /*type*/) {
  return to_dims(value, name_);
}
Axes Invocation::convert(nb::handle value, std::type_identity<Axes> /*type*/) {
  return to_axes(value, name_);
}
DType Invocation::convert(nb::handle value, std::type_identity<DType> /*type*/) {
  return to_dtype(value).value_or(DType::Float32);
}
Device Invocation::convert(nb::handle value, std::type_identity<Device> /*type*/) {
  return to_device(value).value_or(Device::cpu());
}

PyObject* Invocation::result(Tensor value) const {
  if (value.defined() && (first_ == nullptr || &value.impl() != &first_->tensor.impl()))
    label_result(value, name_);
  if (first_ == nullptr || first_->dialect != dialect_) return wrap(dialect(), std::move(value));
  if (&value.impl() == &first_->tensor.impl()) return first_->new_reference();
  return (first_->tensor.ndim() > 0 ? wrap_result : wrap)(dialect(), std::move(value));
}

PyObject* Invocation::result(const std::vector<Tensor>& values) const {
  nb::list objects;
  for (const Tensor& value : values) objects.append(nb::steal(result(value)));
  return nb::tuple(objects).release().ptr();
}

}  // namespace ndloom::python
