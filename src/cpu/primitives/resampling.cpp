// Averages and interpolation: a banded matrix along each axis in turn, a tile at a time.

#include "kernel/primitives/resampling.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/primitives/image_tiles.h"
#include "cpu/primitives/pooling_loops.h"
#include "cpu/primitives/registration.h"

namespace ndloom::cpu {
namespace {

/// Lines of pixels with fewer values than this are transposed, so that vectors run across lines.
constexpr std::int64_t kLeastWidth = 8;
constexpr std::int64_t kTurnedLines = 32;

/// Unchanged axes at the front count as planes, and those at the back as channels. A tile is some
/// whole planes, or a band of the first axis. That is of one plane, unless it is the only axis.
template <class T>
class Resampler {
 public:
  Resampler(const kernel::Resample& resample, const kernel::Operands& operands)
      : input_(operands.input()), output_(operands.output()) {
    channels_ = resample.channels_last ? input_.shape[1] : 1;
    planes_ = input_.shape[0] * input_.shape[1] / channels_;
    std::size_t first = 0;
    std::size_t end = resample.axes.size();
    for (; !resample.axes[first]; ++first) planes_ *= input_.shape[first + 2];
    for (; !resample.axes[end - 1]; --end) channels_ *= input_.shape[end + 1];
    for (std::size_t axis = first; axis < end; ++axis) {
      lengths_.push_back(input_.shape[axis + 2]);
      if (const kernel::AxisWeights* matrix = resample.axes[axis].get()) {
        steps_.push_back({axis - first, matrix, {matrix->weights.begin(), matrix->weights.end()}});
      }
    }
    leading_ = steps_[0].matrix;
    // Shrinking comes first and growing last, and a transposition where the tile is smallest.
    std::ranges::stable_sort(steps_, {}, [&](const Step& step) {
      if (std::ssize(step.matrix->bands) <= step.matrix->length) return 0;
      return step.axis + 1 == lengths_.size() && channels_ < kLeastWidth ? 1 : 2;
    });
  }

  void run() const {
    const std::int64_t length = leading_->length;
    const std::int64_t results = std::ssize(leading_->bands);
    const std::int64_t plane = std::max(input_.size, output_.size) / planes_;
    const bool turns = channels_ < kLeastWidth;
    const std::int64_t least_planes = turns && lengths_.size() == 1 ? kTurnedLines : 1;
    const EvenParts groups(planes_, std::max(least_planes, kImageTile / plane));
    std::int64_t rows = results * kImageTile / (plane * std::min(least_planes, planes_));
    // What is done to rows before the first axis is, two bands that share them both do.
    if (steps_[0].axis > 0 || input_.dtype != dtype_of<T>() || least_planes > 1) {
      rows = std::max(rows, 4 * leading_->widest() * results / length);
    }
    if (turns && lengths_.size() == 2) {
      rows = std::max(rows, steps_[0].axis == 0 ? kTurnedLines : kTurnedLines * results / length);
    }
    const EvenParts bands(results, rows);
    parallel_for(groups.count * bands.count, 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t tile = begin; tile < end; ++tile) {
        const std::int64_t group = tile / bands.count;
        const std::int64_t band = tile % bands.count;
        resample_tile(groups.start(group), groups.size(group), bands.start(band), bands.size(band));
      }
    });
  }

 private:
  struct Step {
    std::size_t axis;
    const kernel::AxisWeights* matrix;
    std::vector<T> weights;
  };

  /// One step on one tile, which it sees as `lines` lines of pixels.
  struct Pass {
    BandSums<T> sums;
    std::int64_t lines;
    /// The values in a line, before and after.
    std::int64_t read;
    std::int64_t made;

    bool turns() const { return sums.width < kLeastWidth && lines >= 4; }
    EvenParts turned() const { return {lines, sums.width == 1 ? kTurnedLines : kTurnedLines / 2}; }
  };

  void resample_tile(std::int64_t plane, std::int64_t planes, std::int64_t start,
                     std::int64_t count) const {
    const std::int64_t results = std::ssize(leading_->bands);
    const auto band = std::span(leading_->bands).subspan(start, count);
    const std::int64_t low = count == results ? 0 : band.front().first;
    const std::int64_t high =
        count == results ? lengths_[0] : band.back().first + band.back().count;
    const std::int64_t slice = input_.size / (planes_ * lengths_[0]);
    const std::int64_t result_slice = output_.size / (planes_ * results);

    Dims lengths = lengths_;
    lengths[0] = high - low;
    SmallVector<Pass, 3> passes;
    std::int64_t room = input_.dtype == dtype_of<T>() ? 0 : planes * lengths[0] * slice;
    std::int64_t turning_room = 0;
    for (const Step& step : steps_) {
      const auto here = lengths.begin() + step.axis;
      const auto bands = step.axis == 0 ? band : std::span(step.matrix->bands);
      const std::int64_t width = product({here + 1, lengths.end()}) * channels_;
      const Pass pass{
          {bands, step.weights.data(), step.matrix->weight_step, step.axis == 0 ? low : 0, width},
          planes * product({lengths.begin(), here}),
          *here * width,
          std::ssize(bands) * width};
      passes.push_back(pass);
      *here = std::ssize(bands);
      if (&step != &steps_.back() || output_.dtype != dtype_of<T>()) {
        room = std::max(room, pass.lines * pass.made);
      }
      if (pass.turns()) {
        turning_room =
            std::max(turning_room, pass.turned().size(0) * (round_up(pass.read, 16) + pass.made));
      }
    }

    TileMemory<T> memory(2 * room + turning_room);
    const std::array<T*, 2> spare{memory.take(room), memory.take(room)};
    T* turning = memory.take(turning_room);
    const std::int64_t offset = (plane * lengths_[0] + low) * slice;
    const StagedRows<T> input(input_, offset, planes, (high - low) * slice, lengths_[0] * slice,
                              spare[0]);
    const StagedRows<T> output(output_, (plane * results + start) * result_slice, planes,
                               count * result_slice, results * result_slice,
                               spare[passes.size() % 2]);
    if (lengths_.size() == 1 && input_.dtype == DType::UInt8 && passes[0].turns()) {
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(input_.data()) + offset;
      apply_turned(passes[0], output.data(), output.pitch(), bytes, lengths_[0] * slice, turning);
      return output.store();
    }
    input.load();
    if (lengths_.size() == 1) {
      apply(passes[0], output.data(), output.pitch(), input.data(), input.pitch(), turning);
    }
    for (std::size_t i = 0; lengths_.size() > 1 && i < passes.size(); ++i) {
      apply(passes[i], i + 1 == passes.size() ? output.data() : spare[1 - i % 2], passes[i].made,
            i == 0 ? input.data() : spare[i % 2], passes[i].read, turning);
    }
    output.store();
  }

  void apply(const Pass& pass, T* to, std::int64_t to_pitch, const T* from, std::int64_t from_pitch,
             T* turning) const {
    if (pass.turns()) return apply_turned(pass, to, to_pitch, from, from_pitch, turning);
    for (std::int64_t line = 0; line < pass.lines; ++line) {
      loops_.sums(to + line * to_pitch, from + line * from_pitch, pass.sums);
    }
  }

  template <class From>
  void apply_turned(const Pass& pass, T* to, std::int64_t to_pitch, const From* from,
                    std::int64_t from_pitch, T* turning) const {
    const auto turn =
        std::get<sizeof(From) == 1>(std::pair(loops_.transpose, loops_.transpose_bytes));
    const EvenParts parts = pass.turned();
    for (std::int64_t part = 0; part < parts.count; ++part) {
      const std::int64_t first = parts.start(part);
      const std::int64_t lines = parts.size(part);
      T* turned_sums = turning + lines * round_up(pass.read, 16);
      BandSums<T> across = pass.sums;
      across.width *= lines;
      turn(turning, lines, from + first * from_pitch, from_pitch, pass.read, lines);
      loops_.sums(turned_sums, turning, across);
      loops_.transpose(to + first * to_pitch, to_pitch, turned_sums, lines, lines, pass.made);
    }
  }

  const PoolingLoops<T>& loops_ = pooling_loops<T>();
  const Array& input_;
  const Array& output_;
  std::int64_t planes_;
  std::int64_t channels_;
  Dims lengths_;
  const kernel::AxisWeights* leading_;
  std::vector<Step> steps_;
};

/// Where each channel gives one result: its pixels' weight, if they are adjacent and share one.
std::optional<double> weight_of_totals(const kernel::Resample& resample) {
  double weight = 1;
  for (const auto& axis : resample.axes) {
    if (!axis) continue;
    if (axis->weight_step != 0 || axis->bands[0].count != axis->length) return {};
    weight *= axis->weights[axis->bands[0].start];
  }
  return resample.channels_last ? std::nullopt : std::optional(weight);
}

template <class T>
void add_up_channels(const Array& input, const Array& output, double weight) {
  const std::int64_t length = input.size / output.size;
  parallel_for(
      output.size, ceil_div(kImageTile, length), [&](std::int64_t begin, std::int64_t end) {
        pooling_loops<T>().totals(reinterpret_cast<T*>(output.data()) + begin,
                                  reinterpret_cast<const T*>(input.data()) + begin * length,
                                  end - begin, length, weight);
      });
}

void run_resample(const kernel::Resample& resample, const kernel::Operands& operands) {
  const Array& input = operands.input();
  const Array& output = operands.output();
  const bool is_global = output.size == input.shape[0] * input.shape[1];
  const auto weight =
      is_global && input.size >= 16 * output.size ? weight_of_totals(resample) : std::nullopt;
  if (weight && input.dtype == DType::Float32)
    return add_up_channels<float>(input, output, *weight);
  if (weight && input.dtype == DType::Float64)
    return add_up_channels<double>(input, output, *weight);
  // A running sum in float32 of more terms than this would lose digits.
  constexpr std::int64_t kWidestFloatBand = 256;
  const bool is_wide = std::ranges::any_of(
      resample.axes, [](const auto& axis) { return axis && axis->widest() > kWidestFloatBand; });
  if (is_wide || input.dtype == DType::Float64) {
    return Resampler<double>(resample, operands).run();
  }
  Resampler<float>(resample, operands).run();
}

}  // namespace

void add_resampling(kernel::Backend& backend) {
  backend.add_kernel<kernel::Resample>(run_resample);
}

}  // namespace ndloom::cpu
