// The short-time Fourier transform and its inverse.

#include <algorithm>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/fft.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/support/axes.h"
#include "ops/support/submit.h"
#include "ops/support/widening.h"
#include "tensor/node.h"

namespace ndloom::fft {
namespace {

/// Windows that overlap to less than this cannot be divided out.
constexpr double kLeastWindowEnergy = 1e-11;

Tensor cut_in_time(const Tensor& x, const Slice& kept) {
  return ops::along(x, x.shape().size() - 1, kept);
}

Tensor padded_in_time(const Tensor& x, std::int64_t before, std::int64_t after,
                      std::string_view mode = "constant") {
  if (before + after == 0) return x;
  std::vector<std::pair<std::int64_t, std::int64_t>> widths(x.ndim());
  widths.back() = {before, after};
  const std::int64_t reach = std::max(before, after) + 1;
  if (mode == "constant" || x.shape(-1) <= 2 * reach) return pad(x, widths, mode);
  // The other modes gather all that they are given, and only the ends matter.
  const Tensor ends = pad(
      concat({cut_in_time(x, {0, reach}), cut_in_time(x, {.start = -reach})}, -1), widths, mode);
  return concat(
      {cut_in_time(ends, {0, before}), x, cut_in_time(ends, {.start = before + 2 * reach})}, -1);
}

/// A `Framing` that is checked, and has its defaults filled in.
struct CheckedFraming {
  CheckedFraming(const Framing& framing, const Tensor& x, std::string_view operation)
      : hop(framing.hop_length.value_or(framing.n_fft / 4)),
        width(framing.win_length.value_or(framing.n_fft)),
        norm(framing.normalized ? "ortho" : "backward") {
    if (width < 1 || width > framing.n_fft || hop < 1) {
      fail(ErrorKind::Value,
           "{}: hop_length {} must be positive, and win_length {} from 1 to n_fft, which is {}",
           operation, hop, width, framing.n_fft);
    }
    DType dtype = compute_dtype(ops::float_dtype(x.dtype()));
    if (framing.window) {
      if (framing.window->shape() != Shape{width}) {
        fail(ErrorKind::Shape, "{}: a window of shape {} does not match win_length {}", operation,
             framing.window->shape(), width);
      }
      ops::check_same_device(x.device(), framing.window->device(), operation);
      dtype = promote(dtype, compute_dtype(ops::float_dtype(framing.window->dtype())), operation);
    }
    const Tensor weights =
        framing.window ? *framing.window : ones({width}, DType::Bool, x.device());
    const std::int64_t slack = framing.n_fft - width;
    window = padded_in_time(weights.astype(is_complex(weights.dtype()) ? dtype : real_dtype(dtype)),
                            slack / 2, slack - slack / 2);
  }

  std::int64_t hop;
  std::int64_t width;
  std::string_view norm;
  /// As long as a frame, and in the precision of the result.
  Tensor window;
};

std::string_view native_pad_mode(std::string_view mode) {
  if (mode == "replicate") return "edge";
  if (mode == "circular") return "wrap";
  for (const std::string_view known : {"constant", "edge", "reflect", "symmetric", "wrap"}) {
    if (mode == known) return mode;
  }
  fail(ErrorKind::Value,
       "stft: pad_mode '{}' is not 'constant', 'reflect', 'symmetric', 'edge' (or 'replicate') or "
       "'wrap' (or 'circular')",
       mode);
}

/// The sum of frames that start `hop` apart. Each step adds one hop's worth of all of them.
Tensor overlap_add(const Tensor& frames, std::int64_t hop) {
  const std::int64_t count = frames.shape(-2);
  const std::int64_t length = frames.shape(-1);
  Shape shape = frames.shape();
  shape[shape.size() - 2] += ceil_div(length, hop) - 1;
  shape.back() = hop;
  const Tensor sums = zeros(shape, frames.dtype(), frames.device());
  for (std::int64_t step = 0; step * hop < length; ++step) {
    const Tensor part = cut_in_time(frames, {step * hop, (step + 1) * hop});
    const Tensor into = cut_in_time(ops::along(sums, shape.size() - 2, Slice{step, step + count}),
                                    {0, part.shape(-1)});
    add(into, part, into);
  }
  shape.pop_back();
  shape.back() *= hop;
  return cut_in_time(reshape(sums, shape), {0, length + hop * (count - 1)});
}

/// `sliding_windows`, whose own gradient would find the place of every element.
Tensor frames_of(const Tensor& signal, std::int64_t n_fft, std::int64_t hop) {
  Tensor frames = sliding_windows(signal.detach(), n_fft, hop).detach();
  if (!is_tracked(signal)) return frames;
  record("stft", frames, {&signal},
         [hop, length = signal.shape(-1)](Node&, std::size_t, const Tensor& g) {
           const Tensor sums = overlap_add(g, std::min(hop, length));
           return padded_in_time(sums, 0, length - sums.shape(-1));
         });
  return frames;
}

}  // namespace

Tensor stft(const Tensor& x, const Framing& framing, std::string_view pad_mode,
            bool align_to_window) {
  const std::int64_t n_fft = framing.n_fft;
  const CheckedFraming checked(framing, x, "stft");
  const std::string_view mode = native_pad_mode(pad_mode);
  if (align_to_window && framing.center) {
    fail(ErrorKind::Value, "stft: align_to_window needs center to be false");
  }
  const bool complex = is_complex(x.dtype()) || is_complex(checked.window.dtype());
  const bool onesided = framing.onesided.value_or(!complex);
  if (onesided && complex) {
    fail(ErrorKind::DType, "stft: a signal of {} with a window of {} has no onesided spectrum",
         x.dtype(), checked.window.dtype());
  }
  std::int64_t margins = align_to_window ? n_fft - checked.width : 0;
  if (framing.center) margins = n_fft / 2 * 2;
  if (x.ndim() == 0 || x.shape(-1) == 0 || x.shape(-1) + margins < n_fft) {
    fail(ErrorKind::Shape, "stft: a signal of shape {} is too short for n_fft {}", x.shape(),
         n_fft);
  }
  const Tensor signal = padded_in_time(x.astype(compute_dtype(x.dtype())), margins / 2,
                                       margins - margins / 2, framing.center ? mode : "constant");
  const Tensor frames = frames_of(signal, n_fft, checked.hop) * checked.window;
  return matrix_transpose((onesided ? rfft : fft)(frames, {}, -1, checked.norm));
}

Tensor istft(const Tensor& spectra, const Framing& framing, std::optional<std::int64_t> length,
             bool return_complex) {
  const std::int64_t n_fft = framing.n_fft;
  const CheckedFraming checked(framing, spectra, "istft");
  if (!is_complex(spectra.dtype())) {
    fail(ErrorKind::DType, "istft: takes complex spectra, not {}", spectra.dtype());
  }
  const std::int64_t frequencies = spectra.ndim() < 2 ? 0 : spectra.shape(-2);
  const bool onesided = framing.onesided.value_or(frequencies != n_fft);
  const std::int64_t expected = onesided ? n_fft / 2 + 1 : n_fft;
  if (frequencies != expected || spectra.shape(-1) == 0) {
    fail(ErrorKind::Shape, "istft: shape {} must end in the {} frequencies of n_fft {}, and frames",
         spectra.shape(), expected, n_fft);
  }
  if (return_complex ? onesided : is_complex(checked.window.dtype())) {
    fail(ErrorKind::Value,
         "istft: a complex window needs return_complex, and that needs all {} frequencies", n_fft);
  }
  if (checked.hop > checked.width) {
    fail(ErrorKind::Value, "istft: hop_length {} leaves gaps between windows of {}", checked.hop,
         checked.width);
  }
  if (length && *length < 1)
    fail(ErrorKind::Value, "istft: the length {} is not positive", *length);

  const std::int64_t margin = framing.center ? n_fft / 2 : 0;
  const std::int64_t covered = n_fft + checked.hop * (spectra.shape(-1) - 1) - margin;
  const std::int64_t wanted = length.value_or(covered - margin);
  const Slice kept{margin, margin + std::min(wanted, covered)};
  const Tensor energy = overlap_add(
      broadcast_to(square(checked.window), {spectra.shape(-1), n_fft}), checked.hop)[kept];
  if (any(abs(energy.detach()) < kLeastWindowEnergy).item<bool>()) {
    fail(ErrorKind::Value, "istft: windows of {} that start {} apart leave a sample without weight",
         checked.width, checked.hop);
  }
  const DType dtype = promote(spectra.dtype(), checked.window.dtype(), "istft");
  const Tensor frames = (return_complex ? ifft : irfft)(matrix_transpose(spectra.astype(dtype)),
                                                        n_fft, -1, checked.norm);
  const Tensor sums = cut_in_time(overlap_add(frames * checked.window, checked.hop), kept);
  return padded_in_time(sums / energy, 0, wanted - energy.size());
}

}  // namespace ndloom::fft
