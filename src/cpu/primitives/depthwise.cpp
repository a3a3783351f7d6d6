// Depthwise convolution of row-major planes, with neighbouring positions in the lanes. A band of a
// plane is copied with its padding; for a transpose, with zeros between its elements too.

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/primitives/correlation_kernels.h"
#include "cpu/scratch.h"

namespace ndloom::cpu {
namespace {

using kernel::ConvolutionPart;

/// The padded elements in a band, and the results that are finished together.
constexpr std::int64_t kBandElements = 6144;
constexpr std::int64_t kFinishedElements = 4096;

/// Along one axis, source element `i` lies at `origin + i * gap` in the padded plane.
struct PlaneAxis {
  std::int64_t length;
  std::int64_t count;
  std::int64_t taps;
  std::int64_t origin;
  std::int64_t gap;

  /// The source elements among `span` padded ones from `first`.
  std::pair<std::int64_t, std::int64_t> within(std::int64_t first, std::int64_t span) const {
    const auto reaching = [&](std::int64_t place) {
      return std::min(length, ceil_div(std::max<std::int64_t>(place - origin, 0), gap));
    };
    return {reaching(first), reaching(first + span)};
  }
};

class Planes {
 public:
  Planes(const kernel::ConvolutionWindow& window, const std::array<const Array*, 3>& parts,
         bool transposed)
      : source_(*parts[transposed ? 2 : 0]),
        weight_(*parts[1]),
        result_(*parts[transposed ? 0 : 2]),
        transposed_(transposed),
        stride_(transposed ? 1 : window.stride[0]),
        y_(axis(window, 0)),
        x_(axis(window, 1)),
        pitch_(round_up(span(x_, x_.count) + 1, 16)),
        bands_(std::clamp<std::int64_t>(span(y_, y_.count) * pitch_ / kBandElements, 1,
                                        std::max<std::int64_t>(y_.count / kFilterRows, 1))) {}

  /// Null unless they suit the loops.
  const PlaneLoops* loops() const {
    if (y_.count < kFilterRows || x_.taps > kWidestFilter) return nullptr;
    for (const PlaneLoops& each : kernels().convolution->planes) {
      if (each.taps == y_.taps && each.stride == stride_ && each.lanes <= x_.count) return &each;
    }
    return nullptr;
  }

  void make_result(const PlaneLoops& loops, const Epilogue& epilogue) const {
    const std::int64_t plane = y_.count * x_.count;
    const std::int64_t planes = result_.size / plane;
    const std::int64_t grain = ceil_div(kCorrelationGrain / 16, plane / bands_);
    parallel_for(planes * bands_, grain, [&](std::int64_t begin, std::int64_t end) {
      float* padded = cleared_band();
      std::array<float, kWidestFilter * kWidestFilter> taps{};
      std::int64_t finished = start_of(begin);
      for (std::int64_t band = begin; band < end; ++band) {
        const float* given = elements(weight_) + band / bands_ % channels() * taps_in_plane();
        std::copy_n(given, taps_in_plane(), taps.begin());
        if (transposed_) std::reverse(taps.begin(), taps.begin() + taps_in_plane());
        loops.filter(fill(padded, band), taps.data());
        const std::int64_t made = start_of(band + 1);
        if (made - finished < kFinishedElements && band + 1 < end) continue;
        epilogue.finish(result_.offset + finished, made - finished);
        finished = made;
      }
    });
  }

  void make_weight(const PlaneLoops& loops) const {
    const std::int64_t grain = ceil_div(kCorrelationGrain / 16, result_.size / channels());
    parallel_for(channels(), grain, [&](std::int64_t begin, std::int64_t end) {
      float* padded = cleared_band();
      for (std::int64_t channel = begin; channel < end; ++channel) {
        std::array<double, kWidestFilter * kWidestFilter> totals{};
        for (std::int64_t image = 0; image < result_.shape[0]; ++image) {
          for (std::int64_t band = 0; band < bands_; ++band) {
            loops.correlate(fill(padded, (image * channels() + channel) * bands_ + band),
                            totals.data());
          }
        }
        std::copy_n(totals.begin(), taps_in_plane(), elements(weight_) + channel * taps_in_plane());
      }
    });
  }

 private:
  static float* elements(const Array& array) { return reinterpret_cast<float*>(array.data()); }
  std::int64_t channels() const { return result_.shape[1]; }
  std::int64_t taps_in_plane() const { return y_.taps * x_.taps; }
  std::int64_t span(const PlaneAxis& along, std::int64_t count) const {
    return (count - 1) * stride_ + along.taps;
  }

  PlaneAxis axis(const kernel::ConvolutionWindow& window, std::size_t index) const {
    const std::int64_t taps = weight_.shape[index + 2];
    return {source_.shape[index + 2], result_.shape[index + 2], taps,
            transposed_ ? taps - 1 - window.before[index] : window.before[index],
            transposed_ ? window.stride[index] : 1};
  }

  /// Bands are numbered through all the planes.
  std::int64_t first_row(std::int64_t band) const { return y_.count * band / bands_; }
  std::int64_t start_of(std::int64_t band) const { return first_row(band) * x_.count; }

  std::int64_t band_bytes() const {
    return span(y_, ceil_div(y_.count, bands_)) * pitch_ * std::int64_t{sizeof(float)};
  }
  float* cleared_band() const {
    return static_cast<float*>(
        std::memset(scratch(ScratchUse::Layer, band_bytes()), 0, band_bytes()));
  }

  PaddedBand fill(float* padded, std::int64_t band) const {
    const std::int64_t rows = first_row(band + 1) - first_row(band);
    const std::int64_t top = first_row(band % bands_) * stride_;
    const auto [first, end] = y_.within(top, span(y_, rows));
    const auto [left, right] = x_.within(0, span(x_, x_.count));
    // Bands of one plane have their zeros in different rows.
    const std::int64_t first_at = y_.origin + first * y_.gap - top;
    if (bands_ > 1 && (y_.gap > 1 || end - first < span(y_, rows)))
      std::memset(padded, 0, band_bytes());
    if (first < end && left < right) {
      kernels().convolution->float32.copy(
          padded + first_at * pitch_ + x_.origin + left * x_.gap,
          elements(source_) + (band / bands_ * y_.length + first) * x_.length + left,
          {end - first, right - left, y_.gap * pitch_, x_.gap, x_.length, 1});
    }
    return {padded, pitch_, x_.taps, elements(result_) + start_of(band), rows, x_.count};
  }

  const Array& source_;
  const Array& weight_;
  const Array& result_;
  bool transposed_;
  std::int64_t stride_;
  PlaneAxis y_;
  PlaneAxis x_;
  std::int64_t pitch_;
  /// In each plane.
  std::int64_t bands_;
};

}  // namespace

bool convolve_planes(ConvolutionPart made, const kernel::ConvolutionWindow& window,
                     const kernel::Operands& operands) {
  const auto parts = kernel::convolution_parts(made, operands);
  const auto is_plain = [](const Array* part) {
    return part->row_major && part->dtype == DType::Float32;
  };
  if (window.dilation != Dims{1, 1} || window.stride[0] != window.stride[1] ||
      window.stride[0] > 2 || parts[0]->shape[1] != window.groups ||
      parts[2]->shape[1] != window.groups || !std::ranges::all_of(parts, is_plain)) {
    return false;
  }
  const Planes planes(window, parts, made == ConvolutionPart::Input);
  const PlaneLoops* loops = planes.loops();
  if (loops == nullptr) return false;
  if (made == ConvolutionPart::Weight) {
    planes.make_weight(*loops);
  } else {
    planes.make_result(*loops, Epilogue(operands));
  }
  return true;
}

}  // namespace ndloom::cpu
