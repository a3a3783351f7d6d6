// Tensors from and to other libraries' data.

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <memory>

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

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = is_unsigned(dtype) ? Code::UInt : Code::Int;
  if (dtype == DType::Bool) code = Code::Bool;
  if (is_float(dtype)) code = dtype == DType::BFloat16 ? Code::Bfloat : Code::Float;
  if (is_complex(dtype)) code = Code::Complex;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

template <class... Access>
nb::object dlpack_exporter(const Tensor& x) {
  using Memory = std::shared_ptr<void>;
  auto memory = std::make_unique<Memory>(x.share());
  void* data = memory->get();
  const nb::capsule owner(memory.release(),
                          [](void* held) noexcept { delete static_cast<Memory*>(held); });
  const SmallVector<std::size_t, 4> shape(x.shape().begin(), x.shape().end());
  const Device device = x.device();
  return nb::cast(nb::ndarray<nb::array_api, Access...>(
      data, shape.size(), shape.data(), owner, x.strides().data(), dlpack_dtype(x.dtype()),
      device.is_cpu() ? nb::device::cpu::value : nb::device::cuda::value, device.index));
}

template <class Foreign>
Tensor adopt(const Foreign& array, bool read_only) {
  ForeignMemory memory{.shape = {array.shape_ptr(), array.shape_ptr() + array.ndim()},
                       .strides = Strides(array.stride_ptr(), array.stride_ptr() + array.ndim()),
                       .read_only = read_only,
                       .release = [array] {}};
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): `read_only` keeps the promise.
  memory.data = const_cast<void*>(static_cast<const void*>(array.data()));
  if (array.device_type() == nb::device::cuda::value) {
    memory.device = Device::gpu(array.device_id());
  } else if (array.device_type() != nb::device::cpu::value) {
    fail(ErrorKind::Device, "from_dlpack: device type {} is not supported", array.device_type());
  }
  for (std::size_t i = 0; i < kDTypeCount; ++i) {
    memory.dtype = static_cast<DType>(i);
    if (dlpack_dtype(memory.dtype) == array.dtype()) return from_memory(std::move(memory));
  }
  fail(ErrorKind::DType, "from_dlpack: no dtype has code {} and {} bits", array.dtype().code,
       array.dtype().bits);
}

Tensor from_capsule(nb::handle capsule) {
  if (nb::ndarray<> array; nb::try_cast(capsule, array, false)) return adopt(array, false);
  if (nb::ndarray<nb::ro> array; nb::try_cast(capsule, array, false)) return adopt(array, true);
  fail(ErrorKind::Value, "from_dlpack: expected an unused DLPack capsule");
}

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
  module.def("from_capsule", [](ClassArgument cls, nb::handle capsule) {
    return call(*cls.dialect, [&] { return from_capsule(capsule); });
  });
  module.def("dlpack_exporter", [](const TensorArgument& x, bool versioned) {
    if (!versioned && !x.tensor().is_writable()) {
      throw nb::buffer_error(
          "__dlpack__: the memory is read-only, which DLPack cannot say before version 1.0; ask "
          "for max_version=(1, 0), or export a copy");
    }
    return call(x.dialect(), [&] {
      return exports_writable(x.tensor()) ? dlpack_exporter<>(x.tensor())
                                          : dlpack_exporter<nb::ro>(x.tensor());
    });
  });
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
