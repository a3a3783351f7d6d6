// Window functions. Each takes the class to make first; Python supplies the defaults.

#include "ndloom/windows.h"
#include "adapter.h"
#include "module.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

template <auto kCurve, class... Parameters>
Tensor window_of(ClassArgument /*cls*/, std::int64_t length, bool periodic, DType dtype,
                 Device device, Parameters... parameters) {
  return kCurve({length, periodic, dtype, device}, parameters...);
}

}  // namespace

void bind_windows(nb::module_& /*module*/, nb::module_& parts) {
  const auto define_window = [&](const char* name, auto* function, const auto&... extra) {
    define(parts, name, function, "cls"_a, "length"_a, "periodic"_a, "dtype"_a, "device"_a.none(),
           extra...);
  };
  define_window("bartlett_window", &window_of<bartlett_window>, "A triangle.");
  define_window("blackman_window", &window_of<blackman_window>, "Blackman's sum of two cosines.");
  define_window("hamming_window", &window_of<hamming_window, double, double>, "alpha"_a, "beta"_a,
                "One period of alpha - beta * cos(x).");
  define_window("hann_window", &window_of<hann_window>, "One period of 0.5 - 0.5 * cos(x).");
  define_window("kaiser_window", &window_of<kaiser_window, double>, "beta"_a,
                "Kaiser's window, which narrows as `beta` grows.");
  define(
      parts, "logspace",
      +[](ClassArgument /*cls*/, const Scalar& start, const Scalar& stop, std::int64_t count,
          const Scalar& base, bool endpoint, std::optional<DType> dtype,
          Device device) { return logspace(start, stop, count, base, endpoint, dtype, device); },
      "cls"_a, "start"_a, "stop"_a, "count"_a, "base"_a, "endpoint"_a, "dtype"_a.none(),
      "device"_a.none(), "`base` raised to each value of `linspace`.");
}

}  // namespace ndloom::python
