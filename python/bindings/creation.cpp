// Functions that make tensors. Each takes the class to make first; Python supplies the defaults.

#include "ndloom/creation.h"

#include <algorithm>
#include <array>

#include "adapter.h"
#include "module.h"
#include "ndloom/linalg.h"
#include "ndloom/random.h"

namespace ndloom::python {
namespace {

using random::Generator;

template <class Result, class... Arguments, class... Names>
void define_creation(nb::module_& module, const char* name, Result (*function)(Arguments...),
                     Names... names) {
  const auto adapted = [=](ClassArgument cls,
                           std::conditional_t<std::is_same_v<Arguments, Generator&>, Generator&,
                                              Parameter<std::decay_t<Arguments>>>... arguments) {
    Invocation invocation(name);
    invocation.notice(cls);
    const auto convert = [&](auto& argument) -> decltype(auto) {
      if constexpr (std::is_same_v<decltype(argument), Generator&>) {
        return argument;
      } else {
        return invocation.convert(argument);
      }
    };
    return Typed<Result>{call(invocation.dialect(),
                              [&] { return invocation.result(function(convert(arguments)...)); })};
  };
  module.def(name, adapted, nb::arg("cls"), nb::arg(names).none()...);
}

bool is_beyond_64_bits(nb::handle number) {
  return PyLong_Check(number.ptr()) && !as_number(number.ptr(), true).value_or(0).is_exact();
}

/// `arange`. Integers beyond 64 bits would be rounded before the core could count the steps between
/// them, so Python's `range` does that.
Typed<Tensor> any_range(ClassArgument cls, const Typed<Scalar>& start, const Typed<Scalar>& stop,
                        const Typed<Scalar>& step, const Typed<std::optional<DType>>& dtype,
                        const Typed<Device>& device) {
  Invocation invocation("arange");
  invocation.notice(cls);
  const auto make = [&] {
    const std::array<nb::handle, 3> numbers{start.object, stop.object, step.object};
    const std::optional<DType> chosen = invocation.convert(dtype);
    const Device place = invocation.convert(device);
    if (std::ranges::none_of(numbers, is_beyond_64_bits) ||
        !std::ranges::all_of(numbers, [](nb::handle x) { return PyLong_Check(x.ptr()); })) {
      return arange(invocation.convert(start), invocation.convert(stop), invocation.convert(step),
                    chosen, place);
    }
    const nb::object values = nb::handle(&PyRange_Type)(numbers[0], numbers[1], numbers[2]);
    const auto count = static_cast<std::int64_t>(nb::len(values));
    const auto end = [&](int index) {
      return count == 0 ? Scalar() : to_scalar(values[nb::int_(index)], true, "arange");
    };
    return linspace(end(0), end(-1), count, true, chosen, place);
  };
  return {call(invocation.dialect(), [&] { return invocation.result(make()); })};
}

}  // namespace

void bind_creation(nb::module_& module) {
  define_creation(module, "empty", empty, "shape", "dtype", "device");
  define_creation(module, "zeros", zeros, "shape", "dtype", "device");
  define_creation(module, "ones", ones, "shape", "dtype", "device");
  define_creation(module, "full", full, "shape", "value", "dtype", "device");
  define_creation(module, "eye", eye, "rows", "columns", "k", "dtype", "device");
  define_creation(module, "linspace", linspace, "start", "stop", "count", "endpoint", "dtype",
                  "device");
  module.def("arange", any_range, nb::arg("cls"), nb::arg("start").none(), nb::arg("stop").none(),
             nb::arg("step").none(), nb::arg("dtype").none(), nb::arg("device").none());
  define_creation(module, "uniform", random::uniform, "shape", "low", "high", "dtype", "device",
                  "generator");
  define_creation(module, "normal", random::normal, "shape", "mean", "std", "dtype", "device",
                  "generator");
  define_creation(module, "integers", random::integers, "shape", "low", "high", "dtype", "device",
                  "generator");
  define_creation(module, "permutation", random::permutation, "count", "device", "generator");
  define_creation(module, "bernoulli", random::bernoulli, "probabilities", "generator");
  define_creation(module, "multinomial", random::multinomial, "weights", "count", "replacement",
                  "generator");
}

void bind_generator(nb::module_& module) {
  nb::class_<Generator>(module, "Stream")
      .def(nb::init<std::optional<std::uint64_t>>(), nb::arg("seed").none())
      .def("seed", &Generator::seed);
  module.attr("DEFAULT_STREAM") = nb::cast(&random::default_generator(), nb::rv_policy::reference);
}

}  // namespace ndloom::python
