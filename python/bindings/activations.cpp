// Activations and norms.

#include "ndloom/activations.h"
#include "adapter.h"
#include "module.h"
#include "ndloom/linalg.h"

namespace ndloom::python {

using namespace nb::literals;

void bind_activations(nb::module_& module) {
  define(module, "leaky_relu", leaky_relu, "x"_a, "slope"_a = 0.01,
         "x above zero, else slope * x. A tensor of slopes broadcasts, and gets a gradient.");
  define(module, "elu", elu, "x"_a, "alpha"_a = 1.0, "x above zero, else alpha * expm1(x).");
  define(module, "celu", celu, "x"_a, "alpha"_a = 1.0,
         "x above zero, else alpha * expm1(x / alpha).");
  define(module, "selu", selu, "x"_a,
         "`elu`, scaled so that a standard normal input keeps its mean and variance.");
  define(module, "gelu", gelu, "x"_a, "approximate"_a = "none",
         "x times the normal distribution function, or its 'tanh' approximation.");
  define(module, "quick_gelu", quick_gelu, "x"_a, "x * sigmoid(1.702 * x), which is near `gelu`.");
  define(module, "silu", silu, "x"_a, "x * sigmoid(x).");
  define(module, "mish", mish, "x"_a, "x * tanh(softplus(x)).");
  define(module, "softplus", softplus, "x"_a, "beta"_a = 1.0, "threshold"_a = nb::none(),
         "log(1 + exp(beta * x)) / beta, or x itself where beta * x exceeds `threshold`.");
  define(module, "softsign", softsign, "x"_a, "x / (1 + abs(x)).");
  define(module, "log_sigmoid", log_sigmoid, "x"_a, "log(sigmoid(x)), without underflow.");
  define(module, "hard_sigmoid", hard_sigmoid, "x"_a, "slope"_a = 1.0 / 6, "offset"_a = 0.5,
         "slope * x + offset, limited to the range from zero to one.");
  define(module, "hard_swish", hard_swish, "x"_a, "x * hard_sigmoid(x).");
  define(module, "hard_tanh", hard_tanh, "x"_a, "low"_a = -1.0, "high"_a = 1.0,
         "`clip`, but with no gradient at the bounds. Integers truncate the bounds.");
  define(module, "hard_shrink", hard_shrink, "x"_a, "threshold"_a = 0.5,
         "Zero where abs(x) is at most `threshold`, else x.");
  define(module, "soft_shrink", soft_shrink, "x"_a, "threshold"_a = 0.5,
         "x moved toward zero by `threshold`, but not past it.");
  define(module, "tanh_shrink", tanh_shrink, "x"_a, "x - tanh(x).");
  define(module, "threshold", threshold, "x"_a, "limit"_a, "value"_a,
         "`value` in the place of each element up to `limit`. Integers keep their dtype.");
  define(module, "glu", glu, "x"_a, "axis"_a = -1,
         "The first half along `axis`, times the sigmoid of the second.");
  define(module, "layer_norm", layer_norm, "x"_a, "axis"_a.none() = -1, "weight"_a = nb::none(),
         "bias"_a = nb::none(), "eps"_a = 1e-5,
         "(x - mean) / sqrt(var + eps) * weight + bias, with the moments taken over `axis`.");
  define(module, "rms_norm", rms_norm, "x"_a, "axis"_a.none() = -1, "weight"_a = nb::none(),
         "eps"_a = 1e-5, "x / sqrt(mean(x * x) + eps) * weight, with the mean taken over `axis`.");
  define(module, "renorm", renorm, "x"_a, "axis"_a, "limit"_a, nb::kw_only(), "ord"_a = 2.0,
         "eps"_a = 0.0,
         "Shortens each slice along `axis` whose norm exceeds `limit`, by limit / (norm + eps).");
}

}  // namespace ndloom::python
