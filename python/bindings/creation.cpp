// Functions that make tensors. Each takes the class to make first; Python supplies the defaults.

#include "ndloom/creation.h"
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

}  // namespace

void bind_creation(nb::module_& module) {
  define_creation(module, "empty", empty, "shape", "dtype", "device");
  define_creation(module, "zeros", zeros, "shape", "dtype", "device");
  define_creation(module, "ones", ones, "shape", "dtype", "device");
  define_creation(module, "full", full, "shape", "value", "dtype", "device");
  define_creation(module, "eye", eye, "rows", "columns", "k", "dtype", "device");
  define_creation(module, "linspace", linspace, "start", "stop", "count", "endpoint", "dtype",
                  "device");
  define_creation(
      module, "arange",
      +[](const Scalar& start, const Scalar& stop, const Scalar& step, std::optional<DType> dtype,
          Device device) { return arange(start, stop, step, dtype, device); },
      "start", "stop", "step", "dtype", "device");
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
