#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ndloom/tensor.h"

/// Discrete Fourier transforms of any length. They compute in float64 for float64 and complex128,
/// and otherwise in float32, which is then the precision of the result too.
///
/// `norm` names the direction that is divided by the length: `backward` or `forward`; or it is
/// `ortho`, and both are divided by its square root.
namespace ndloom::fft {

/// `axis` is first cut, or padded with zeros, to the length `n`.
Tensor fft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t axis = -1,
           std::string_view norm = "backward");
Tensor ifft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t axis = -1,
            std::string_view norm = "backward");
/// The `n / 2 + 1` lowest frequencies of a real signal; the others are their conjugates.
Tensor rfft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t axis = -1,
            std::string_view norm = "backward");
/// The real signal of length `n` that has these frequencies. By default `n` is even.
Tensor irfft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t axis = -1,
             std::string_view norm = "backward");
/// The real spectrum, of length `n`, of a Hermitian signal of which `x` is the first half.
Tensor hfft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t axis = -1,
            std::string_view norm = "backward");
Tensor ihfft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t axis = -1,
             std::string_view norm = "backward");

/// The same along several axes, of which only the last is halved. `lengths` has an `n` for each,
/// or -1 to leave it out. Without `axes`, they are the last as many, or all.
Tensor fftn(const Tensor& x, const std::optional<Dims>& lengths = {}, const Axes& axes = {},
            std::string_view norm = "backward");
Tensor ifftn(const Tensor& x, const std::optional<Dims>& lengths = {}, const Axes& axes = {},
             std::string_view norm = "backward");
Tensor rfftn(const Tensor& x, const std::optional<Dims>& lengths = {}, const Axes& axes = {},
             std::string_view norm = "backward");
Tensor irfftn(const Tensor& x, const std::optional<Dims>& lengths = {}, const Axes& axes = {},
              std::string_view norm = "backward");
Tensor hfftn(const Tensor& x, const std::optional<Dims>& lengths = {}, const Axes& axes = {},
             std::string_view norm = "backward");
Tensor ihfftn(const Tensor& x, const std::optional<Dims>& lengths = {}, const Axes& axes = {},
              std::string_view norm = "backward");

#define NDLOOM_PLANAR(name)                                                                \
  inline Tensor name##2(const Tensor& x, const std::optional<Dims>& lengths = {},          \
                        const Axes& axes = {-2, -1}, std::string_view norm = "backward") { \
    return name##n(x, lengths, axes, norm);                                                \
  }
/// `fft2` and the like are the same, by default along the last two axes.
NDLOOM_PLANAR(fft)
NDLOOM_PLANAR(ifft)
NDLOOM_PLANAR(rfft)
NDLOOM_PLANAR(irfft)
NDLOOM_PLANAR(hfft)
NDLOOM_PLANAR(ihfft)
#undef NDLOOM_PLANAR

/// The frequency of each element of `fft`'s, and of `rfft`'s, result for `n` samples that lie
/// `spacing` apart.
Tensor fftfreq(std::int64_t n, double spacing = 1, DType dtype = DType::Float32,
               Device device = {});
Tensor rfftfreq(std::int64_t n, double spacing = 1, DType dtype = DType::Float32,
                Device device = {});
/// A copy with frequency zero in the middle of `axes`, and the reverse.
Tensor fftshift(const Tensor& x, const Axes& axes = {});
Tensor ifftshift(const Tensor& x, const Axes& axes = {});

/// How a signal is cut into frames.
struct Framing {
  /// The length of each transform.
  std::int64_t n_fft = 0;
  /// From one frame to the next; by default a quarter of `n_fft`.
  std::optional<std::int64_t> hop_length = std::nullopt;
  /// By default `n_fft`. A shorter window lies in the middle of its frame.
  std::optional<std::int64_t> win_length = std::nullopt;
  /// A vector of `win_length` weights; by default ones.
  std::optional<Tensor> window = std::nullopt;
  /// Pads the signal by `n_fft / 2` at both ends, so that frames are centred on multiples of the
  /// hop.
  bool center = true;
  /// Divides the spectra by the square root of `n_fft`.
  bool normalized = false;
  /// Whether only the `n_fft / 2 + 1` lowest frequencies are kept. By default they are if the
  /// signal and the window are real.
  std::optional<bool> onesided = std::nullopt;
};

/// The spectra of the frames along the last axis, as `(..., frequencies, frames)`. `pad_mode` is
/// one of `pad`'s, or PyTorch's `replicate` or `circular`. With `align_to_window`, which excludes
/// `center`, it is the first window rather than the first frame that starts with the signal.
Tensor stft(const Tensor& x, const Framing& framing, std::string_view pad_mode = "reflect",
            bool align_to_window = false);
/// The signal whose `stft` is nearest to `spectra`, cut or padded with zeros to `length`. It is
/// real unless `return_complex`. Throws if the windows leave a sample without weight.
Tensor istft(const Tensor& spectra, const Framing& framing, std::optional<std::int64_t> length = {},
             bool return_complex = false);

}  // namespace ndloom::fft
