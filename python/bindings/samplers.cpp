// Random draws that are built from the plain ones, and a stream's state.

#include "adapter.h"
#include "module.h"
#include "ndloom/linalg.h"
#include "ndloom/random.h"
#include "ndloom/reduction.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;
using random::Generator;
using State = std::pair<std::uint64_t, std::uint64_t>;

template <Tensor (*kSampler)(const Tensor&, Generator&)>
Tensor one_for_each(ClassArgument /*cls*/, const Tensor& parameters, Generator* generator) {
  return kSampler(parameters, *generator);
}

State state_of(Generator& generator) {
  const auto [seed, counter] = generator.advance(0);
  return {seed, counter};
}

void set_state(Generator& generator, State state) {
  generator.restore({state.first, state.second});
}

}  // namespace

void bind_samplers(nb::module_& module, nb::module_& parts) {
  nb::borrow<nb::class_<Generator>>(module.attr("Stream"))
      .def_prop_rw("state", state_of, set_state);
  define(parts, "exponential", one_for_each<random::exponential>, "cls"_a, "rates"_a,
         "generator"_a);
  define(parts, "standard_gamma", one_for_each<random::standard_gamma>, "cls"_a, "concentrations"_a,
         "generator"_a);
  define(parts, "poisson", one_for_each<random::poisson>, "cls"_a, "rates"_a, "generator"_a);
  define(
      parts, "truncated_normal",
      +[](ClassArgument /*cls*/, const Shape& shape, double low, double high, double mean,
          double std, DType dtype, Device device, Generator* generator) {
        return random::truncated_normal(shape, low, high, mean, std, dtype, device, *generator);
      },
      "cls"_a, "shape"_a, "low"_a, "high"_a, "mean"_a, "std"_a, "dtype"_a.none(), "device"_a.none(),
      "generator"_a);
  define(
      parts, "dropout",
      +[](ClassArgument /*cls*/, const Tensor& x, double p, const Dims& shared_axes,
          Generator* generator) { return random::dropout(x, p, shared_axes, *generator); },
      "cls"_a, "x"_a, "p"_a, "shared_axes"_a, "generator"_a);
}

}  // namespace ndloom::python
