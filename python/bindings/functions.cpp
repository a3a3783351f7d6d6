// Creation, reductions and rearrangement. A result has the class of the first tensor given.

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <vector>

#include "arguments.h"
#include "core/fail.h"
#include "module.h"
#include "ndloom/ndloom.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

Device device_or_cpu(nb::handle device) { return to_device(device).value_or(Device::cpu()); }
DType dtype_or_float(nb::handle dtype) { return to_dtype(dtype).value_or(DType::Float32); }

using Sampler = Tensor (*)(const Shape&, double, double, DType, Device);

void bind_sampler(nb::module_& module, const char* name, Sampler sampler) {
  module.def(
      name,
      [=](ClassArgument cls, nb::handle shape, double first, double second, nb::handle dtype,
          nb::handle device) {
        return call(*cls.dialect, [&] {
          return sampler(to_dims(shape, name), first, second, dtype_or_float(dtype),
                         device_or_cpu(device));
        });
      },
      "cls"_a, "shape"_a, "first"_a, "second"_a, "dtype"_a.none(), "device"_a.none());
}

void bind_creation(nb::module_& module) {
  module.def(
      "empty",
      [](ClassArgument cls, nb::handle shape, nb::handle dtype, nb::handle device) {
        return call(*cls.dialect, [&] {
          return empty(to_dims(shape, "empty"), dtype_or_float(dtype), device_or_cpu(device));
        });
      },
      "cls"_a, "shape"_a, "dtype"_a.none(), "device"_a.none());
  for (const auto& [name, create] : {std::pair{"zeros", &zeros}, std::pair{"ones", &ones}}) {
    module.def(
        name,
        [name, create](ClassArgument cls, nb::handle shape, nb::handle dtype, nb::handle device) {
          return call(*cls.dialect, [&] {
            return create(to_dims(shape, name), dtype_or_float(dtype), device_or_cpu(device));
          });
        },
        "cls"_a, "shape"_a, "dtype"_a.none(), "device"_a.none());
  }
  module.def(
      "full",
      [](ClassArgument cls, nb::handle shape, nb::handle value, nb::handle dtype,
         nb::handle device) {
        return call(*cls.dialect, [&] {
          const std::optional<DType> chosen = to_dtype(dtype);
          return full(to_dims(shape, "full"),
                      to_scalar(value, chosen && is_inexact(*chosen), "full"), chosen,
                      device_or_cpu(device));
        });
      },
      "cls"_a, "shape"_a, "value"_a, "dtype"_a.none(), "device"_a.none());
  module.def(
      "arange",
      [](ClassArgument cls, nb::handle start, nb::handle stop, nb::handle step, nb::handle dtype,
         nb::handle device) {
        const auto number = [](nb::handle value) { return to_scalar(value, false, "arange"); };
        return call(*cls.dialect, [&] {
          return arange(number(start), number(stop), number(step), to_dtype(dtype),
                        device_or_cpu(device));
        });
      },
      "cls"_a, "start"_a, "stop"_a, "step"_a, "dtype"_a.none(), "device"_a.none());
  module.def("seed", random::seed);
  bind_sampler(module, "uniform", random::uniform);
  bind_sampler(module, "normal", random::normal);
}

template <class Function>
nb::object reduce(TensorArgument x, nb::handle axis, const char* name, const Function& function) {
  return call(x.dialect(),
              [&] { return wrap_result(x.dialect(), function(x.tensor(), to_axes(axis, name))); });
}

void bind_reduction(nb::module_& module, const char* name,
                    Tensor (*reduction)(const Tensor&, const Axes&, bool), const char* summary) {
  module.def(
      name,
      [=](TensorArgument x, nb::handle axis, bool keepdims) {
        return reduce(x, axis, name, [&](const Tensor& t, const Axes& axes) {
          return reduction(t, axes, keepdims);
        });
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false, summary);
}

void bind_reductions(nb::module_& module) {
  module.def(
      "sum",
      [](TensorArgument x, nb::handle axis, nb::handle dtype, bool keepdims) {
        return reduce(x, axis, "sum", [&](const Tensor& t, const Axes& axes) {
          return sum(t, axes, keepdims, to_dtype(dtype));
        });
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "dtype"_a = nb::none(), "keepdims"_a = false,
      "The sum over `axis`, or of everything. Bools and integers give 64-bit integers.");
  module.def(
      "norm",
      [](TensorArgument x, nb::handle axis, double ord, bool keepdims) {
        return reduce(x, axis, "norm", [&](const Tensor& t, const Axes& axes) {
          return norm(t, axes, keepdims, ord);
        });
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "ord"_a = 2.0, "keepdims"_a = false,
      "The `ord`-norm of the elements along `axis`, or of them all, taken as one vector.");
  bind_reduction(module, "mean", mean, "The mean over `axis`, or of everything.");
  bind_reduction(module, "max", max, "The largest element, or NaN if there is one.");
  bind_reduction(module, "min", min, "The smallest element, or NaN if there is one.");
  bind_reduction(module, "argmax", argmax,
                 "The position of the first NaN, else the first maximum.");
  bind_reduction(module, "argmin", argmin,
                 "The position of the first NaN, else the first minimum.");
  bind_reduction(module, "all", all, "Whether no element is zero.");
  bind_reduction(module, "any", any, "Whether some element is not zero.");
}

/// `f(x, (2, 3))` and `f(x, 2, 3)` mean the same.
Dims spread_dims(nb::handle first, const nb::args& rest, std::string_view operation) {
  Dims dims = to_dims(first, operation);
  for (const std::int64_t entry : to_dims(rest, operation)) dims.push_back(entry);
  return dims;
}

void bind_views(nb::module_& module) {
  module.def(
      "reshape",
      [](TensorArgument x, nb::handle shape, const nb::args& more, std::optional<bool> copy) {
        return x.map(
            [&](const Tensor& t) { return reshape(t, spread_dims(shape, more, "reshape"), copy); });
      },
      "x"_a, "shape"_a, "more"_a, "copy"_a = nb::none(),
      "The same elements under another shape, in which one length may be -1. A view if possible.");
  module.def(
      "permute_dims",
      [](TensorArgument x, nb::handle axes) {
        return x.map(
            [&](const Tensor& t) { return permute_dims(t, to_dims(axes, "permute_dims")); });
      },
      "x"_a, "axes"_a, "A view whose axis `i` is the axis `axes[i]` of `x`.");
  module.def(
      "matrix_transpose", [](TensorArgument x) { return x.map(matrix_transpose); }, "x"_a,
      "A view with the last two axes swapped.");
  module.def(
      "expand_dims",
      [](TensorArgument x, nb::handle axis) {
        return x.map([&](const Tensor& t) { return expand_dims(t, to_dims(axis, "expand_dims")); });
      },
      "x"_a, "axis"_a = 0, "A view with a new axis of length one at each of `axis`.");
  module.def(
      "squeeze",
      [](TensorArgument x, nb::handle axis) {
        return x.map([&](const Tensor& t) { return squeeze(t, to_axes(axis, "squeeze")); });
      },
      "x"_a, "axis"_a = nb::none(), "A view without the given axes, or without all of length one.");
  module.def(
      "broadcast_to",
      [](TensorArgument x, nb::handle shape) {
        return x.map(
            [&](const Tensor& t) { return broadcast_to(t, to_dims(shape, "broadcast_to")); });
      },
      "x"_a, "shape"_a, "A view that repeats `x` to fill `shape`.");
  module.def(
      "is_contiguous", [](TensorArgument x) { return x.tensor().is_contiguous(); }, "x"_a,
      "Whether the elements lie in row-major order with no gaps.");
}

void bind_copies(nb::module_& module) {
  module.def("copy", [](TensorArgument x) { return x.map(copy); }, "x"_a, "A row-major copy.");
  module.def(
      "contiguous", [](TensorArgument x) { return x.map(contiguous); }, "x"_a,
      "`x` if it is row-major, else a row-major copy.");
  module.def(
      "astype",
      [](TensorArgument x, nb::handle dtype, bool copy) {
        return x.map([&](const Tensor& t) { return astype(t, dtype_or_float(dtype), copy); });
      },
      "x"_a, "dtype"_a, nb::kw_only(), "copy"_a = true,
      "`x` in another dtype. Floats going to integers are truncated and clamped; NaN gives zero.");
  module.def(
      "to_device",
      [](TensorArgument x, nb::handle device) {
        return x.map([&](const Tensor& t) { return t.to(device_or_cpu(device)); });
      },
      "x"_a, "device"_a, "`x` if it is on `device` already, else a copy there.");
  module.def(
      "concat",
      [](const std::vector<TensorArgument>& parts, std::optional<std::int64_t> axis) {
        const Dialect& dialect = parts.empty() ? native_dialect() : parts[0].dialect();
        return call(dialect, [&] {
          std::vector<Tensor> tensors;
          for (const TensorArgument& part : parts) {
            tensors.push_back(axis ? part.tensor()
                                   : reshape(part.tensor(), {part.tensor().size()}));
            if (dialect.fixed_dtype && tensors.back().dtype() != tensors[0].dtype()) {
              fail(ErrorKind::DType, "concat: the operands have different dtypes, {} and {}",
                   tensors[0].dtype(), tensors.back().dtype());
            }
          }
          return concat(tensors, axis.value_or(0));
        });
      },
      "tensors"_a, "axis"_a.none() = 0,
      "The tensors joined along an existing axis, or flattened and joined if `axis` is None.");
}

}  // namespace

void bind_functions(nb::module_& module) {
  bind_creation(module);
  bind_reductions(module);
  bind_views(module);
  bind_copies(module);
  module.def("to_string", [](TensorArgument x) {
    return call(x.dialect(), [&] { return to_string(x.tensor()); });
  });
}

}  // namespace ndloom::python
