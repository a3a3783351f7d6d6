#include "cpu/special_math.h"

#include <cmath>

namespace ndloom::cpu {
namespace {

#define NDLOOM_PORTABLE(...) __VA_ARGS__
#define FUNCTION
#define INF HUGE_VAL
using f64 = double;  // NOLINT(readability-identifier-naming): the GPU's name.
#include "kernel/special_functions-inl.h"

}  // namespace

double real_erfinv(double x) { return inverse_erf(x); }
double real_erfcinv(double x) { return inverse_erfc(x); }
double real_gamma(double x) { return std::tgamma(x); }
double real_lgamma(double x) {
  int sign = 0;  // Plain `lgamma` would store it in a variable that all threads share.
  return lgamma_r(x, &sign);
}
double real_polygamma(double order, double x) { return digamma_derivative(order, x); }

}  // namespace ndloom::cpu
