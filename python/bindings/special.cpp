// Special functions, which are composed of elementwise ones.

#include "ndloom/special.h"
#include "adapter.h"
#include "module.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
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
  define(
      module, "allclose",
      +[](const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan) {
        const Device device = a.is_tensor()   ? a.tensor().device()
                              : b.is_tensor() ? b.tensor().device()
                                              : Device();
        return full({}, allclose(a, b, rtol, atol, equal_nan), {}, device);
      },
      "a"_a, "b"_a, nb::kw_only(), "rtol"_a = 1e-5, "atol"_a = 1e-8, "equal_nan"_a = false,
      "Whether `isclose` holds everywhere, as a bool with no axes.");
  define(
      module, "array_equal",
      +[](const Tensor& a, const Tensor& b, bool equal_nan) {
        return full({}, array_equal(a, b, equal_nan), {}, a.device());
      },
      "a"_a, "b"_a, nb::kw_only(), "equal_nan"_a = false,
      "Whether the shapes and all elements are equal, as a bool with no axes.");
  define(
      module, "frexp",
      +[](const Tensor& x) {
        const auto [mantissa, exponent] = frexp(x);
        return Tensors{mantissa, exponent};
      },
      "x"_a, "Mantissas of magnitude in [0.5, 1), and the int32 powers of two that restore `x`.");
}

void bind_arithmetic(nb::module_& module) {
  define(module, "deg2rad", deg2rad, "x"_a, "Degrees as radians.");
  define(module, "rad2deg", rad2deg, "x"_a, "Radians as degrees.");
  define(module, "rcbrt", rcbrt, "x"_a, "1 / cbrt(x).");
  define(module, "heaviside", heaviside, "x"_a, "at_zero"_a,
         "Zero below zero, one above it, `at_zero` at it, and NaN for NaN.");
  define(module, "xdivy", xdivy, "a"_a, "b"_a, "a / b, but zero where a is.");
  define(module, "divide_no_nan", divide_no_nan, "a"_a, "b"_a,
         "a / b, but zero where b is. Integers stay integers, and round toward zero.");
  define(module, "multiply_no_nan", multiply_no_nan, "a"_a, "b"_a, "a * b, but zero where b is.");
  define(module, "add_n", add_n, "terms"_a, "The sum of tensors of one shape.");
  define(module, "make_complex", make_complex, "real"_a, "imag"_a,
         "Complex numbers with the given parts.");
  define(module, "polar", polar, "magnitude"_a, "angle"_a,
         "Complex numbers with the given magnitudes and angles.");
  define(module, "angle", angle, "x"_a, "The angle in the complex plane, from -pi to pi.");
}

void bind_expansions(nb::module_& module) {
  define(module, "erfcx", erfcx, "x"_a, "exp(x * x) * erfc(x), without overflow on the way.");
  define(module, "entr", entr, "x"_a, "-x * log(x): zero at zero, and minus infinity below it.");
  define(module, "ndtr", ndtr, "x"_a, "The normal distribution function.");
  define(module, "ndtri", ndtri, "x"_a, "The inverse of `ndtr`.");
  define(module, "mvlgamma", mvlgamma, "x"_a, "p"_a,
         "The logarithm of the multivariate gamma function of dimension `p`.");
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
  bind_arithmetic(module);
  bind_expansions(module);
}

}  // namespace ndloom::python
