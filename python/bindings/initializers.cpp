// Initializers.

#include "ndloom/initializers.h"

#include "drawing.h"
#include "module.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;
using Pair = std::pair<std::int64_t, std::int64_t>;

Pair fans_of(const Typed<Shape>& shape) {
  return nb::cast<Pair>(call(native_dialect(), [&] {
    const auto [in, out] = init::fans(to_dims(shape.object, "fans"));
    return Pair(in, out);
  }));
}

double gain_of(std::string_view nonlinearity, double slope) {
  return nb::cast<double>(call(native_dialect(), [&] { return init::gain(nonlinearity, slope); }));
}

}  // namespace

void bind_initializers(nb::module_& /*module*/, nb::module_& parts) {
  parts.def("fans", fans_of, "shape"_a, "The fan-in and fan-out of weights of this shape.");
  parts.def("gain", gain_of, "nonlinearity"_a, "slope"_a = 0.01,
            "The factor on weights that suits an activation.");
  define_sampler<init::variance_scaling>(parts, "variance_scaling",
                                         "Draws with the variance scale / fan.", "scale", "mode",
                                         "distribution");
  define_sampler<init::xavier>(parts, "xavier", "Glorot's weights.", "gain", "distribution");
  define_sampler<init::kaiming>(parts, "kaiming", "He's weights.", "gain", "mode", "distribution");
  define_sampler<init::normal_within>(parts, "normal_within",
                                      "Normal, from low to high deviations from the mean.", "low",
                                      "high", "mean", "std");
  define_sampler<init::orthogonal>(parts, "orthogonal", "Orthonormal rows or columns, times gain.",
                                   "gain");
  define_sampler<init::sparse>(parts, "sparse", "A normal matrix with zeros in each column.",
                               "sparsity", "std");
  define(parts, "dirac", Drawing<init::dirac>::call, "cls"_a, "shape"_a, "groups"_a,
         "dtype"_a.none(), "device"_a.none(),
         "Convolution weights that pass their inputs through.");
}

}  // namespace ndloom::python
