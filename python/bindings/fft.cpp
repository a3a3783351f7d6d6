// Fourier transforms. Python's `fft` module gives these their defaults.

#include "ndloom/fft.h"
#include "adapter.h"
#include "module.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

/// The transforms over several axes take their lengths as a plain list.
template <auto kTransform>
Tensor over_axes(const Tensor& x, const std::optional<std::vector<std::int64_t>>& lengths,
                 const Axes& axes, std::string_view norm) {
  if (!lengths) return kTransform(x, std::nullopt, axes, norm);
  return kTransform(x, Dims(lengths->begin(), lengths->end()), axes, norm);
}

template <auto kFrequencies>
Tensor frequencies_of(ClassArgument /*cls*/, std::int64_t n, double spacing, DType dtype,
                      Device device) {
  return kFrequencies(n, spacing, dtype, device);
}

template <auto kTransform, class... Rest>
Tensor over_frames(const Tensor& x, std::int64_t n_fft, std::optional<std::int64_t> hop_length,
                   std::optional<std::int64_t> win_length, const std::optional<Tensor>& window,
                   bool center, bool normalized, std::optional<bool> onesided, Rest... rest) {
  return kTransform(x, {n_fft, hop_length, win_length, window, center, normalized, onesided},
                    rest...);
}

}  // namespace

void bind_fft(nb::module_& /*module*/, nb::module_& parts) {
  const auto define_pair = [&](const char* name, auto* one, const char* plural, auto* several) {
    define(parts, name, one, "x"_a, "n"_a.none(), "axis"_a, "norm"_a);
    define(parts, plural, several, "x"_a, "s"_a.none(), "axes"_a.none(), "norm"_a);
  };
  define_pair("fft", &fft::fft, "fftn", &over_axes<fft::fftn>);
  define_pair("ifft", &fft::ifft, "ifftn", &over_axes<fft::ifftn>);
  define_pair("rfft", &fft::rfft, "rfftn", &over_axes<fft::rfftn>);
  define_pair("irfft", &fft::irfft, "irfftn", &over_axes<fft::irfftn>);
  define_pair("hfft", &fft::hfft, "hfftn", &over_axes<fft::hfftn>);
  define_pair("ihfft", &fft::ihfft, "ihfftn", &over_axes<fft::ihfftn>);

  const auto define_frequencies = [&](const char* name, auto* function) {
    define(parts, name, function, "cls"_a, "n"_a, "d"_a, "dtype"_a, "device"_a.none());
  };
  define_frequencies("fftfreq", &frequencies_of<fft::fftfreq>);
  define_frequencies("rfftfreq", &frequencies_of<fft::rfftfreq>);
  define(parts, "fftshift", fft::fftshift, "x"_a, "axes"_a.none());
  define(parts, "ifftshift", fft::ifftshift, "x"_a, "axes"_a.none());

  const auto define_framed = [&](const char* name, auto* function, const auto&... extra) {
    define(parts, name, function, "x"_a, "n_fft"_a, "hop_length"_a.none(), "win_length"_a.none(),
           "window"_a.none(), "center"_a, "normalized"_a, "onesided"_a.none(), extra...);
  };
  define_framed("stft", &over_frames<fft::stft, std::string_view, bool>, "pad_mode"_a,
                "align_to_window"_a);
  define_framed("istft", &over_frames<fft::istft, std::optional<std::int64_t>, bool>,
                "length"_a.none(), "return_complex"_a);
}

}  // namespace ndloom::python
