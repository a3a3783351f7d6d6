// Activations, losses and the other functions that are composed of elementwise ones.

#include "adapter.h"
#include "module.h"
#include "ndloom/ndloom.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

template <Tensor (*kLoss)(const Tensor&, const Tensor&, const ClassLossOptions&)>
void define_class_loss(nb::module_& module, const char* name, const char* input,
                       const char* summary) {
  define(
      module, name,
      +[](const Tensor& x, const Tensor& target, std::int64_t axis,
          const std::optional<Tensor>& weight, std::optional<std::int64_t> ignore_index,
          double label_smoothing, std::string_view reduction) {
        return kLoss(x, target, {axis, weight, ignore_index, label_smoothing, reduction});
      },
      nb::arg(input), "target"_a, nb::kw_only(), "axis"_a = -1, "weight"_a = nb::none(),
      "ignore_index"_a = nb::none(), "label_smoothing"_a = 0.0, "reduction"_a = "mean", summary);
}

void bind_special(nb::module_& module) {
  define(module, "logit", logit, "x"_a, "eps"_a = nb::none(),
         "The inverse of `sigmoid`. `eps` first limits `x` to the range from that to 1 - eps.");
  define(module, "xlogy", xlogy, "a"_a, "b"_a, "a * log(b), but zero where a is, unless b is NaN.");
  define(module, "xlog1py", xlog1py, "a"_a, "b"_a,
         "a * log1p(b), but zero where a is, unless b is NaN.");
  define(module, "sinc", sinc, "x"_a, "sin(pi * x) / (pi * x), and one at zero.");
  define(module, "lerp", lerp, "start"_a, "end"_a, "weight"_a,
         "start + weight * (end - start), exact at both ends.");
  define(module, "logaddexp2", logaddexp2, "a"_a, "b"_a,
         "log2(exp2(a) + exp2(b)), without overflow.");
  define(module, "ldexp", ldexp, "a"_a, "exponent"_a,
         "a * exp2(exponent), without overflow on the way.");
  define(module, "round_decimals", round_decimals, "x"_a, "decimals"_a,
         "`round` to this many digits after the point, or before it if negative.");
  define(module, "gcd", gcd, "a"_a, "b"_a, "The greatest common divisor of integers.");
  define(module, "lcm", lcm, "a"_a, "b"_a, "The least common multiple of integers.");
  define(module, "fmax", fmax, "a"_a, "b"_a, "The larger of a and b; NaN only if both are.");
  define(module, "fmin", fmin, "a"_a, "b"_a, "The smaller of a and b; NaN only if both are.");
  define(module, "nan_to_num", nan_to_num, "x"_a, "nan"_a = 0.0, "posinf"_a = nb::none(),
         "neginf"_a = nb::none(),
         "Replaces NaN and the infinities; the latter by default with the dtype's extremes.");
  define(module, "isclose", isclose, "a"_a, "b"_a, nb::kw_only(), "rtol"_a = 1e-5, "atol"_a = 1e-8,
         "equal_nan"_a = false,
         "Whether abs(a - b) <= atol + rtol * abs(b). An infinity is close only to itself.");
}

void bind_series(nb::module_& module) {
  define(module, "erfcx", erfcx, "x"_a, "exp(x * x) * erfc(x), without overflow on the way.");
  define(module, "log_ndtr", log_ndtr, "x"_a, "The logarithm of the normal distribution function.");
  define(module, "i0", i0, "x"_a, "The modified Bessel function of the first kind and order zero.");
  define(module, "i1", i1, "x"_a, "The modified Bessel function of the first kind and order one.");
  define(module, "i0e", i0e, "x"_a, "exp(-abs(x)) * i0(x), without overflow.");
  define(module, "i1e", i1e, "x"_a, "exp(-abs(x)) * i1(x), without overflow.");
  define(module, "gammainc", gammainc, "a"_a, "x"_a,
         "The share of a gamma distribution of shape a that lies below x. a has no gradient.");
  define(module, "gammaincc", gammaincc, "a"_a, "x"_a, "1 - gammainc(a, x), accurate far above a.");
  define(module, "zeta", zeta, "s"_a, "q"_a,
         "Hurwitz's zeta function: the sum of (q + k) ** -s over k from zero on.");
}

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
  define(module, "layer_norm", layer_norm, "x"_a, "axis"_a.none() = -1, "weight"_a = nb::none(),
         "bias"_a = nb::none(), "eps"_a = 1e-5,
         "(x - mean) / sqrt(var + eps) * weight + bias, with the moments taken over `axis`.");
  define(module, "rms_norm", rms_norm, "x"_a, "axis"_a.none() = -1, "weight"_a = nb::none(),
         "eps"_a = 1e-5, "x / sqrt(mean(x * x) + eps) * weight, with the mean taken over `axis`.");
  define(module, "renorm", renorm, "x"_a, "axis"_a, "limit"_a, nb::kw_only(), "ord"_a = 2.0,
         "eps"_a = 0.0,
         "Shortens each slice along `axis` whose norm exceeds `limit`, by limit / (norm + eps).");
}

void bind_losses(nb::module_& module) {
  define(module, "smooth_l1", smooth_l1, "x"_a, "target"_a, nb::kw_only(), "beta"_a = 1.0,
         "reduction"_a = "mean",
         "d * d / (2 * beta) where the distance d is below `beta`, else d - beta / 2.");
  define(module, "binary_cross_entropy", binary_cross_entropy, "probabilities"_a, "target"_a,
         nb::kw_only(), "weight"_a = nb::none(), "reduction"_a = "mean",
         "The cross entropy of two-way probabilities. Logarithms stop at -100, and the gradient's "
         "divisor p * (1 - p) at 1e-12.");
  define(module, "binary_cross_entropy_with_logits", binary_cross_entropy_with_logits, "logits"_a,
         "target"_a, nb::kw_only(), "weight"_a = nb::none(), "positive_weight"_a = nb::none(),
         "reduction"_a = "mean",
         "`binary_cross_entropy` of sigmoid(logits), accurate at any size. `positive_weight` "
         "multiplies the term in which the target is true.");
  define_class_loss<nll_loss>(
      module, "nll_loss", "log_probabilities",
      "Minus the log-probability of each target.\n\n"
      "An integer target names classes and lacks `axis`; a float one holds each class's "
      "probability. `weight` has an entry for each class, and a mean over integer targets divides "
      "by the sum of theirs. Targets equal to `ignore_index` count for nothing.");
  define_class_loss<cross_entropy>(module, "cross_entropy", "logits",
                                   "`nll_loss` of log_softmax(logits).");
}

}  // namespace

void bind_formulas(nb::module_& module) {
  bind_special(module);
  bind_series(module);
  bind_activations(module);
  bind_losses(module);
}

}  // namespace ndloom::python
