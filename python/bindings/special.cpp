// Special functions, which are composed of elementwise ones.

#include "ndloom/special.h"
#include "adapter.h"
#include "module.h"
#include "ndloom/linalg.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

void bind_closed_forms(nb::module_& module) {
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

void bind_expansions(nb::module_& module) {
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

}  // namespace

void bind_special(nb::module_& module) {
  bind_closed_forms(module);
  bind_expansions(module);
}

}  // namespace ndloom::python
