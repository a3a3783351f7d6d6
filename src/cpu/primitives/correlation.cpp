#include "cpu/primitives/correlation.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/geometry.h"

namespace ndloom::cpu {
namespace {

/// With fewer, the transforms would take longer than the products that they save.
constexpr std::int64_t kLeastWinogradChannels = 32;

/// The indices below `count` at which `origin + index * step` is inside `length`.
std::pair<std::int64_t, std::int64_t> steps_inside(std::int64_t origin, std::int64_t step,
                                                   std::int64_t count, std::int64_t length) {
  const auto reaching = [&](std::int64_t place) {
    const std::int64_t distance = std::max<std::int64_t>(place - origin, 0);
    return std::min(count, step == 1 ? distance : ceil_div(distance, step));
  };
  return {reaching(0), reaching(length)};
}

/// Splits the transpose along one axis. The taps that meet one remainder of the stride are evenly
/// spaced, and walk back through the source.
void add_remainders(std::vector<Correlation>& to, const Correlation& whole, std::size_t index) {
  const CorrelationAxis& given = whole.axes[index];
  const std::int64_t common = std::gcd(given.stride, given.dilation);
  const std::int64_t period = given.stride / common;
  for (std::int64_t tap = 0; tap < std::min(given.taps, period); ++tap) {
    const std::int64_t taps = ceil_div(given.taps - tap, period);
    const std::int64_t last = tap + (taps - 1) * period;
    const std::int64_t reached = given.start + last * given.dilation;
    const std::int64_t remainder = (reached % given.stride + given.stride) % given.stride;
    if (remainder >= given.count) continue;
    Correlation& part = to.emplace_back(whole);
    part.result_offset += remainder * given.result_stride;
    part.weight_offset += last * given.weight_stride;
    part.axes[index] = {.length = given.length,
                        .count = ceil_div(given.count - remainder, given.stride),
                        .taps = taps,
                        .start = (remainder - reached) / given.stride,
                        .dilation = given.dilation / common,
                        .source_stride = given.source_stride,
                        .result_stride = given.result_stride * given.stride,
                        .weight_stride = -given.weight_stride * period};
  }
}

/// Drops the taps that meet only padding, and joins axes so that lines are long. False if no tap
/// is left.
bool simplify(Correlation& correlation) {
  const auto given = std::exchange(correlation.axes, {});
  std::size_t next = kCorrelationAxes;
  for (std::size_t index = kCorrelationAxes; index-- > 0;) {
    CorrelationAxis axis = given[index];
    const std::int64_t travel = (axis.count - 1) * axis.stride;
    const auto [first, end] =
        steps_inside(axis.start + travel, axis.dilation, axis.taps, axis.length + travel);
    if (first == end) return false;
    correlation.weight_offset += first * axis.weight_stride;
    axis.start += first * axis.dilation;
    axis.taps = end - first;
    if (axis.count == 1 && axis.taps == 1) {
      correlation.source_offset += axis.start * axis.source_stride;
      continue;
    }
    if (next < kCorrelationAxes) {
      CorrelationAxis& inner = correlation.axes[next];
      if (axis.is_pointwise() && inner.is_pointwise() &&
          axis.source_stride == inner.source_stride * inner.count &&
          axis.result_stride == inner.result_stride * inner.count) {
        inner.length = inner.count *= axis.count;
        continue;
      }
    }
    correlation.axes[--next] = axis;
  }
  return true;
}

}  // namespace

std::vector<Correlation> correlations_of(const kernel::ConvolutionWindow& window,
                                         const std::array<const Array*, 3>& parts,
                                         bool transposed) {
  const Array& source = *parts[transposed ? 2 : 0];
  const Array& weight = *parts[1];
  const Array& result = *parts[transposed ? 0 : 2];
  Correlation whole{.source = &source,
                    .weight = &weight,
                    .result = &result,
                    .groups = window.groups,
                    .taken = source.shape[1] / window.groups,
                    .made = result.shape[1] / window.groups,
                    .group_stride = weight.shape[0] / window.groups * weight.strides[0],
                    .taken_stride = weight.strides[transposed ? 0 : 1],
                    .made_stride = weight.strides[transposed ? 1 : 0]};
  if (whole.taken == 1 && whole.made == 1 && whole.groups > 1) {
    whole.is_depthwise = true;
    whole.made = std::exchange(whole.groups, 1);
    whole.made_stride = whole.group_stride;
  }
  whole.axes[0] = {.length = source.shape[0],
                   .count = source.shape[0],
                   .source_stride = source.strides[0],
                   .result_stride = result.strides[0]};
  const std::size_t rank = window.stride.size();
  for (std::size_t i = 0; i < rank; ++i) {
    whole.axes[i + 1] = {source.shape[i + 2],   result.shape[i + 2],   weight.shape[i + 2],
                         -window.before[i],     window.stride[i],      window.dilation[i],
                         source.strides[i + 2], result.strides[i + 2], weight.strides[i + 2]};
  }
  std::vector<Correlation> all{whole};
  for (std::size_t axis = 1; transposed && axis <= rank; ++axis) {
    for (const Correlation& part : std::exchange(all, {})) add_remainders(all, part, axis);
  }
  std::vector<Correlation> kept;
  for (Correlation& part : all) {
    if (simplify(part)) kept.push_back(part);
  }
  return kept;
}

Box Correlation::whole() const {
  return {{}, {axes[0].count, axes[1].count, axes[2].count, axes[3].count}};
}

bool Correlation::suits_winograd(std::int64_t side, std::int64_t least) const {
  const auto is_plain = [](const CorrelationAxis& axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  const auto& [first, second, y, x] = axes;
  const std::int64_t squares = ceil_div(y.count, side) * ceil_div(x.count, side);
  return weight->dtype == DType::Float32 && taps() == 9 && is_plain(y) && is_plain(x) &&
         std::min(taken, made) >= kLeastWinogradChannels &&
         first.count * second.count * squares >= least &&
         3 * squares * (side + 2) * (side + 2) <= 2 * y.count * x.count * 9;
}

Correlation Correlation::by_squares(std::int64_t side) const {
  Correlation squares = *this;
  for (CorrelationAxis& axis : std::span(squares.axes).last(2)) {
    axis.count = ceil_div(axis.count, side);
    axis.taps += side - 1;
    axis.stride *= side;
  }
  return squares;
}

Correlation Correlation::of_result() const {
  Correlation back = *this;
  std::swap(back.source, back.result);
  std::swap(back.source_offset, back.result_offset);
  std::swap(back.taken, back.made);
  std::swap(back.taken_stride, back.made_stride);
  for (CorrelationAxis& axis : back.axes) {
    axis = {.length = axis.count,
            .count = axis.count,
            .source_stride = axis.result_stride,
            .result_stride = axis.source_stride};
  }
  return back;
}

Offsets Correlation::depth_offsets(std::int64_t channels, std::int64_t channel_step,
                                   const PerAxis& tap_steps) const {
  Dims counts;
  Dims steps;
  std::int64_t first = 0;
  bool channels_last = false;
  for (std::size_t i = 0; i < kCorrelationAxes; ++i) {
    if (axes[i].taps == 1) continue;
    const bool backwards = axes[i].weight_stride < 0;
    if (backwards) first += (axes[i].taps - 1) * tap_steps[i];
    counts.push_back(axes[i].taps);
    steps.push_back(backwards ? -tap_steps[i] : tap_steps[i]);
    channels_last = taken_stride == 1;
  }
  counts.push_back(channels);
  steps.push_back(channel_step);
  if (!channels_last) {
    for (Dims* each : {&counts, &steps}) std::rotate(each->begin(), each->end() - 1, each->end());
  }
  return lattice({counts.data(), counts.size()}, {steps.data(), steps.size()}, first);
}

Offsets Correlation::weight_offsets(std::int64_t channels) const {
  PerAxis steps{};
  std::ranges::transform(axes, steps.begin(), &CorrelationAxis::weight_stride);
  return depth_offsets(channels, taken_stride, steps);
}

void Correlation::for_each_run(const Box& box, const PerAxis& extents,
                               FunctionRef<void(const Run&)> visit) const {
  Run run{0, result_offset, 1, axes[3].result_stride};
  PerAxis counts = box.count;
  PerAxis pitches{};
  std::int64_t pitch = 1;
  for (std::size_t i = kCorrelationAxes; i-- > 0; pitch *= extents[i]) {
    pitches[i] = pitch;
    run.offset += box.first[i] * axes[i].result_stride;
    if (pitch == run.count && axes[i].result_stride == run.count * run.step) {
      run.count *= std::exchange(counts[i], 1);
    }
  }
  for (std::int64_t i = 0; i < counts[0]; ++i) {
    for (std::int64_t j = 0; j < counts[1]; ++j) {
      for (std::int64_t k = 0; k < counts[2]; ++k) {
        visit({i * pitches[0] + j * pitches[1] + k * pitches[2],
               run.offset + i * axes[0].result_stride + j * axes[1].result_stride +
                   k * axes[2].result_stride,
               run.count, run.step});
      }
    }
  }
}

Offsets lattice(std::span<const std::int64_t> counts, std::span<const std::int64_t> steps,
                std::int64_t first) {
  Offsets offsets(std::reduce(counts.begin(), counts.end(), std::int64_t{1}, std::multiplies()));
  offsets[0] = first;
  std::int64_t filled = 1;
  for (std::size_t axis = counts.size(); axis-- > 0; filled *= counts[axis]) {
    for (std::int64_t i = 1; i < counts[axis]; ++i) {
      const std::int64_t shift = i * steps[axis];
      for (std::int64_t j = 0; j < filled; ++j) offsets[i * filled + j] = offsets[j] + shift;
    }
  }
  return offsets;
}

void for_each_stretch(const Offsets& offsets, FunctionRef<void(std::int64_t, std::int64_t)> visit) {
  std::int64_t first = 0;
  for (std::int64_t end = 1; end <= std::ssize(offsets); ++end) {
    if (end < std::ssize(offsets) && offsets[end] == offsets[end - 1] + 1) continue;
    visit(first, end - first);
    first = end;
  }
}

std::int64_t spread_pitch(std::int64_t count, DType dtype) {
  const std::int64_t line = 64 / itemsize(dtype);
  return count % (4 * line) == 0 ? count + line : count;
}

Boxes::Boxes(const PerAxis& counts, std::int64_t most) : counts_(counts) {
  for (std::size_t i = kCorrelationAxes; i-- > 0;) {
    largest_.count[i] = ceil_div(counts[i], ceil_div(counts[i], std::max<std::int64_t>(most, 1)));
    pieces_.count[i] = ceil_div(counts[i], largest_.count[i]);
    most /= counts[i];
  }
}

Box Boxes::operator[](std::int64_t index) const {
  Box box{};
  for (std::size_t i = kCorrelationAxes; i-- > 0; index /= pieces_.count[i]) {
    box.first[i] = index % pieces_.count[i] * largest_.count[i];
    box.count[i] = std::min(largest_.count[i], counts_[i] - box.first[i]);
  }
  return box;
}

Patch::Patch(const Correlation& correlation, const PerAxis& extents, std::int64_t channels,
             bool in_vectors)
    : correlation_(correlation),
      loops_(convolution_loops(correlation.source->dtype)),
      element_size_(itemsize(correlation.source->dtype)),
      in_vectors_(in_vectors) {
  std::int64_t pitch =
      spread_pitch(round_up(channels, in_vectors ? loops_.lanes : 1), correlation.source->dtype);
  PerAxis steps{};
  for (std::size_t i = kCorrelationAxes; i-- > 0;) {
    const CorrelationAxis& axis = correlation.axes[i];
    const std::int64_t span = (extents[i] - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
    unfolded_[i] = axis.taps * extents[i] < span;
    pitches_[i] = pitch;
    steps[i] = pitch * (unfolded_[i] ? 1 : axis.stride);
    tap_steps_[i] = pitch * (unfolded_[i] ? extents[i] : axis.dilation);
    pitch *= std::min(span, axis.taps * extents[i]);
  }
  bytes_ = round_up(pitch * element_size_, 64);
  positions_ = lattice(extents, steps);
}

void Patch::fill(std::byte* to, const Box& box, std::int64_t first_channel,
                 std::int64_t channels) const {
  // The spare lanes are never stored, but subnormal leftovers in them would be slow.
  if (in_vectors_ && channels % loops_.lanes != 0) std::memset(to, 0, bytes_);
  const Array& source = *correlation_.source;
  const std::int64_t offset = correlation_.source_offset + first_channel * source.strides[1];
  fill_axis(to, source.data() + offset * element_size_, box, channels, 0);
}

void Patch::fill_axis(std::byte* to, const std::byte* from, const Box& box, std::int64_t channels,
                      std::size_t index) const {
  const CorrelationAxis& axis = correlation_.axes[index];
  const bool unfolded = unfolded_[index];
  const std::int64_t pitch = pitches_[index] * element_size_;
  const std::int64_t step = unfolded ? axis.stride : 1;
  const std::int64_t count =
      unfolded ? box.count[index]
               : (box.count[index] - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
  for (std::int64_t tap = 0; tap < (unfolded ? axis.taps : 1); ++tap) {
    const std::int64_t origin = axis.start + box.first[index] * axis.stride + tap * axis.dilation;
    const auto [first, end] = steps_inside(origin, step, count, axis.length);
    std::byte* line = to + tap * tap_steps_[index] * element_size_;
    const auto source_at = [&](std::int64_t i) {
      return from + (origin + i * step) * axis.source_stride * element_size_;
    };
    if (first > 0) std::memset(line, 0, first * pitch);
    if (index + 1 < kCorrelationAxes) {
      for (std::int64_t i = first; i < end; ++i) {
        fill_axis(line + i * pitch, source_at(i), box, channels, index + 1);
      }
    } else if (first < end) {
      loops_.copy(line + first * pitch, source_at(first),
                  {end - first, channels, pitches_[index], 1, step * axis.source_stride,
                   correlation_.source->strides[1]});
    }
    if (end < count) std::memset(line + end * pitch, 0, (count - end) * pitch);
  }
}

}  // namespace ndloom::cpu
