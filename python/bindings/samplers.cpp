// Random draws that are built from the plain ones, their densities, and a stream's state.

#include "drawing.h"
#include "module.h"
#include "ndloom/autograd.h"
#include "ndloom/distributions.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;
using random::Generator;
using State = std::pair<std::uint64_t, std::uint64_t>;

State state_of(Generator& generator) {
  const auto [seed, counter] = generator.advance(0);
  return {seed, counter};
}

void set_state(Generator& generator, State state) {
  generator.restore({state.first, state.second});
}

template <auto kDensity, class Parameter>
Tensor density_of_one(const Tensor& x, const Parameter& a, bool log, bool bounded) {
  return kDensity(x, a, {log, bounded});
}

template <auto kDensity>
Tensor density_of_two(const Tensor& x, const Operand& a, const Operand& b, bool log, bool bounded) {
  return kDensity(x, a, b, {log, bounded});
}

template <class Function, class... Names>
void define_density(nb::module_& parts, const char* name, Function function, Names... names) {
  define(parts, name, function, "x"_a, nb::arg(names)..., "log"_a = false, "bounded"_a = true,
         "The density at x, or its logarithm. Unless bounded, its formula applies everywhere.");
}

void bind_densities(nb::module_& parts) {
  define_density(parts, "uniform_density", density_of_two<random::uniform_density>, "low", "high");
  define_density(parts, "normal_density", density_of_two<random::normal_density>, "mean", "std");
  define_density(parts, "exponential_density", density_of_one<random::exponential_density, Operand>,
                 "rate");
  define_density(parts, "gamma_density", density_of_two<random::gamma_density>, "concentration",
                 "rate");
  define_density(parts, "poisson_density", density_of_one<random::poisson_density, Operand>,
                 "rate");
  define_density(parts, "negative_binomial_density",
                 density_of_two<random::negative_binomial_density>, "successes", "p");
  define_density(parts, "gamma_poisson_density", density_of_two<random::gamma_poisson_density>,
                 "mean", "dispersion");
  define_density(parts, "dirichlet_density", density_of_one<random::dirichlet_density, Tensor>,
                 "concentrations");
}

using random::Distribution;

template <Tensor (Distribution::*kMethod)() const>
Tensor summary_of(const Tensors& parameters, std::string_view family) {
  return (Distribution(family, parameters).*kMethod)();
}

template <Tensor (Distribution::*kMethod)(const Tensor&) const>
Tensor value_at(const Tensors& parameters, std::string_view family, const Tensor& x) {
  return (Distribution(family, parameters).*kMethod)(x);
}

void bind_distributions(nb::module_& parts) {
  const auto bind = [&](const char* name, auto* function, auto... others) {
    define(parts, name, function, "parameters"_a, "family"_a, others...);
  };
  bind("family_mean", &summary_of<&Distribution::mean>);
  bind("family_variance", &summary_of<&Distribution::variance>);
  bind("family_mode", &summary_of<&Distribution::mode>);
  bind("family_entropy", &summary_of<&Distribution::entropy>);
  bind("family_log_probability", &value_at<&Distribution::log_probability>, "x"_a);
  bind("family_cdf", &value_at<&Distribution::cdf>, "x"_a);
  bind("family_quantile", &value_at<&Distribution::quantile>, "share"_a);
  bind(
      "family_sample",
      +[](const Tensors& parameters, std::string_view family, const Dims& shape,
          Generator* generator) {
        return Distribution(family, parameters).sample(shape, *generator);
      },
      "shape"_a, "generator"_a);
  bind(
      "family_divergence",
      +[](const Tensors& parameters, std::string_view family, const Tensors& others) {
        return Distribution(family, parameters).divergence({family, others});
      },
      "others"_a);
}

}  // namespace

void bind_samplers(nb::module_& module, nb::module_& parts) {
  nb::borrow<nb::class_<Generator>>(module.attr("Stream"))
      .def_prop_rw("state", state_of, set_state);
  define(parts, "exponential", Drawing<random::exponential>::call, "cls"_a, "rates"_a,
         "generator"_a);
  define(parts, "standard_gamma", Drawing<random::standard_gamma>::call, "cls"_a,
         "concentrations"_a, "generator"_a);
  define(parts, "poisson", Drawing<random::poisson>::call, "cls"_a, "rates"_a, "generator"_a);
  define(parts, "shuffle", Drawing<random::shuffle>::call, "cls"_a, "x"_a, "generator"_a,
         "The slices along the first axis in a random order.");
  define(parts, "dropout", Drawing<random::dropout>::call, "cls"_a, "x"_a, "p"_a, "shared_axes"_a,
         "generator"_a);
  define_sampler<random::truncated_normal>(parts, "truncated_normal", "Normal, from low to high.",
                                           "low", "high", "mean", "std");
  define_sampler<random::complex_uniform>(parts, "complex_uniform", "Uniform in each part.", "low",
                                          "high");
  define_sampler<random::complex_normal>(
      parts, "complex_normal", "Normal in each part; they share the variance.", "mean", "std");
  define_sampler<random::log_normal>(parts, "log_normal", "The exponentials of normal draws.",
                                     "mean", "std");
  define_sampler<random::cauchy>(parts, "cauchy", "Cauchy draws.", "median", "scale");
  define_sampler<random::geometric>(parts, "geometric", "Counts of trials up to a success.", "p");
  define_sampler<random::uniform_between>(parts, "uniform_between",
                                          "Uniform, with bounds that broadcast.", "low", "high");
  define_sampler<random::normal_around>(parts, "normal_around",
                                        "Normal, with parameters that broadcast.", "mean", "std");
  define_sampler<random::laplace>(parts, "laplace", "Laplace draws.", "mean", "scale");
  define_sampler<random::gamma>(parts, "gamma", "Gamma draws.", "concentration", "scale");
  define_sampler<random::beta>(parts, "beta", "Beta draws.", "a", "b");
  define_sampler<random::negative_binomial>(
      parts, "negative_binomial", "Counts of failures before some successes.", "successes", "p");
  define_sampler<random::gamma_poisson>(
      parts, "gamma_poisson", "Negative binomial counts with a given mean.", "mean", "dispersion");
  bind_densities(parts);
  bind_distributions(parts);
}

}  // namespace ndloom::python
