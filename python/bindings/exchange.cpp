// Tensors from and to other libraries' data.

#include <nanobind/stl/string.h>

#include "arguments.h"
#include "core/fail.h"
#include "data.h"
#include "module.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

Tensor asarray(nb::object data, std::optional<DType> dtype, std::optional<Device> device,
               std::optional<bool> copy, bool records_parts) {
  const bool is_number = PyFloat_CheckExact(data.ptr()) || PyLong_Check(data.ptr());
  const Tensor source =
      is_number ? Tensor() : as_array_like(data, copy == false ? copy : std::nullopt);
  if (!source.defined()) {
    if (copy == false) {
      fail(ErrorKind::Value, "asarray: a {} cannot be shared without a copy",
           Py_TYPE(data.ptr())->tp_name);
    }
    const GradMode mode(records_parts && is_grad_enabled());
    return from_nested(data.ptr(), {dtype}).to(device.value_or(Device::cpu()));
  }
  const DType wanted = dtype.value_or(source.dtype());
  const Device place = device.value_or(source.device());
  if (wanted == source.dtype() && place == source.device()) {
    return copy == true ? ndloom::copy(source) : source;
  }
  if (copy == false) {
    fail(ErrorKind::Value, "asarray: {} on {} cannot become {} on {} without a copy",
         source.dtype(), source.device(), wanted, place);
  }
  return source.astype(wanted).to(place);
}

}  // namespace

void bind_exchange(nb::module_& module) {
  module.def(
      "asarray",
      [](ClassArgument cls, nb::handle data, nb::handle dtype, nb::handle device,
         std::optional<bool> copy, bool records_parts) {
        return call(*cls.dialect, [&] {
          Tensor result =
              asarray(nb::borrow(data), to_dtype(dtype), to_device(device), copy, records_parts);
          TensorObject* given = as_tensor_object(data.ptr());
          const bool unchanged = given != nullptr && given->dialect == cls.dialect &&
                                 &given->tensor.impl() == &result.impl();
          return unchanged ? given->new_reference() : wrap(*cls.dialect, std::move(result));
        });
      },
      "cls"_a, "data"_a.none(), "dtype"_a.none(), "device"_a.none(), "copy"_a.none(),
      "records_parts"_a = false);
  module.def("to_string", [](const TensorArgument& x) {
    return call(x.dialect(), [&] { return to_string(x.tensor()); });
  });
  module.def(
      "is_contiguous", [](const TensorArgument& x) { return x.tensor().is_contiguous(); },
      "Whether the elements lie in row-major order with no gaps.");
  module.def(
      "tolist",
      [](const TensorArgument& x) {
        return call(x.dialect(), [&] { return to_nested(x.tensor()); });
      },
      "The elements as nested lists of Python numbers.");
  module.def(
      "item",
      [](const TensorArgument& x) {
        return call(x.dialect(), [&] { return from_scalar(x.tensor().item()); });
      },
      "The only element, as a Python number.");
}

}  // namespace ndloom::python
