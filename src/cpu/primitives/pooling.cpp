// Max pooling and its gradient. Vectors run along channels, so row-major images are transposed a
// tile at a time.

#include "kernel/primitives/pooling.h"

#include <algorithm>
#include <span>
#include <vector>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/primitives/image_tiles.h"
#include "cpu/primitives/pooling_loops.h"
#include "cpu/primitives/registration.h"

namespace ndloom::cpu {
namespace {

/// A plane is one channel of a row-major image, or the whole of a channels-last one. A tile is a
/// band of the first axis of space, in a group of planes.
template <class T>
class MaxPooler {
 public:
  MaxPooler(const kernel::MaxPool& pool, const kernel::Operands& operands)
      : operands_(operands),
        axes_(*pool.axes),
        shape_(operands.input().shape),
        channels_(pool.channels_last ? shape_[1] : 1),
        planes_(shape_[0] * shape_[1] / channels_),
        slice_(product({shape_.begin() + 3, shape_.end()})),
        results_(std::ssize(axes_[0].spans)),
        result_slice_(operands.output().size / (planes_ * channels_ * results_)) {}

  void run() const {
    const std::int64_t plane = std::max(shape_[2] * slice_, results_ * result_slice_) * channels_;
    const std::int64_t wanted = std::clamp<std::int64_t>(kImageTile / plane / 16 * 16, 16, 64);
    const std::int64_t group = channels_ > 1 || planes_ < 4 ? 1 : std::min(wanted, planes_);
    // Rows that two bands share are transposed or converted twice.
    const bool stages = group > 1 || operands_.input().dtype != dtype_of<T>();
    const std::int64_t reach = (axes_[0].widest() - 1) * axes_[0].step;
    const std::int64_t least = stages ? 4 * std::min(reach, shape_[2]) * results_ / shape_[2] : 1;
    const EvenParts bands(results_, std::max(least, results_ * kImageTile / (plane * group)));
    const std::int64_t grain = ceil_div(kImageTile * bands.count, plane * group);
    parallel_for(ceil_div(planes_, group) * bands.count, grain,
                 [&](std::int64_t begin, std::int64_t end) {
                   std::vector<std::int64_t> lines;
                   for (std::int64_t tile = begin; tile < end; ++tile) {
                     const std::int64_t first = tile / bands.count * group;
                     const std::int64_t band = tile % bands.count;
                     pool_tile(first, std::min(group, planes_ - first), bands.start(band),
                               bands.size(band), lines);
                   }
                 });
  }

 private:
  using Index = PixelIndex<T>;
  using Spans = std::span<const kernel::AxisWindows::Span>;

  void pool_tile(std::int64_t plane, std::int64_t planes, std::int64_t start, std::int64_t count,
                 std::vector<std::int64_t>& lines) const {
    const Spans band = Spans(axes_[0].spans).subspan(start, count);
    std::int64_t low = shape_[2];
    std::int64_t high = 0;
    for (const auto& [first, taps] : band) {
      if (taps == 0) continue;
      low = std::min(low, first);
      high = std::max(high, first + (taps - 1) * axes_[0].step + 1);
    }
    low = std::min(low, high);
    const std::int64_t read = (high - low) * slice_ * channels_;
    const std::int64_t made = count * result_slice_ * channels_;
    const std::int64_t turned = planes > 1 ? planes : 0;
    const std::int64_t converted = operands_.input().dtype != dtype_of<T>() ? planes : 0;
    TileMemory<T> memory((turned + converted) * read + 2 * (turned + planes) * made);

    const StagedRows<T> input(operands_.input(), (plane * shape_[2] + low) * slice_ * channels_,
                              planes, read, shape_[2] * slice_ * channels_,
                              memory.take(converted * read));
    const std::int64_t offset = (plane * results_ + start) * result_slice_ * channels_;
    const std::int64_t pitch = results_ * result_slice_ * channels_;
    const StagedRows<T> values(operands_.output(), offset, planes, made, pitch,
                               memory.take(planes * made));
    const bool indexed = operands_.outputs.size() > 1;
    const StagedRows<Index> indices(*operands_.outputs.back(), offset, planes, made, pitch,
                                    memory.template take<Index>(planes * made));
    input.load();
    MaximaRow<T> row{.pixels = input.data(),
                     .origin = low * slice_,
                     .width = planes * channels_,
                     .step = axes_.back().step,
                     .values = values.data(),
                     .indices = indexed ? indices.data() : nullptr};
    if (planes > 1) {
      T* pixels = memory.take(planes * read);
      loops_.transpose(pixels, planes, input.data(), input.pitch(), read, planes);
      row.pixels = pixels;
      row.values = memory.take(planes * made);
      if (indexed) row.indices = memory.template take<Index>(planes * made);
    }
    pool_rows(row, band, lines);
    if (planes > 1) {
      loops_.transpose(values.data(), values.pitch(), row.values, planes, planes, made);
      if (indexed) {
        loops_.transpose(reinterpret_cast<T*>(indices.data()), indices.pitch(),
                         reinterpret_cast<T*>(row.indices), planes, planes, made);
      }
    }
    values.store();
    if (indexed) indices.store();
  }

  void pool_rows(MaximaRow<T> row, Spans band, std::vector<std::int64_t>& lines) const {
    static constexpr kernel::AxisWindows::Span kAbsent{0, 1};
    const std::size_t rank = axes_.size();
    const Spans outer = rank > 1 ? band : Spans(&kAbsent, 1);
    const Spans middle = rank > 2 ? Spans(axes_[1].spans) : Spans(&kAbsent, 1);
    const std::int64_t middle_step = rank > 2 ? axes_[1].step : 0;
    row.spans = rank > 1 ? Spans(axes_.back().spans) : band;
    for (const auto& slices : outer) {
      for (const auto& rows : middle) {
        lines.clear();
        for (std::int64_t i = 0; i < slices.count; ++i) {
          for (std::int64_t j = 0; j < rows.count; ++j) {
            lines.push_back((slices.first + i * axes_[0].step) * slice_ +
                            (rows.first + j * middle_step) * shape_.back());
          }
        }
        row.lines = lines;
        loops_.maxima(row);
        row.values += std::ssize(row.spans) * row.width;
        if (row.indices != nullptr) row.indices += std::ssize(row.spans) * row.width;
      }
    }
  }

  const PoolingLoops<T>& loops_ = pooling_loops<T>();
  const kernel::Operands& operands_;
  const std::vector<kernel::AxisWindows>& axes_;
  const Shape& shape_;
  std::int64_t channels_;
  std::int64_t planes_;
  /// Pixels at one position of the first axis.
  std::int64_t slice_;
  std::int64_t results_;
  std::int64_t result_slice_;
};

void run_max_pool(const kernel::MaxPool& pool, const kernel::Operands& operands) {
  if (operands.input().dtype == DType::Float64) return MaxPooler<double>(pool, operands).run();
  MaxPooler<float>(pool, operands).run();
}

/// Each channel adds up its own terms in order, however the channels are shared out.
template <class T, class Index>
void scatter_to_maxima(bool channels_last, const kernel::Operands& operands) {
  const Shape& shape = operands.output().shape;
  const std::int64_t channels = channels_last ? shape[1] : 1;
  const std::int64_t planes = shape[0] * shape[1] / channels;
  const std::int64_t pixels = operands.output().size / (planes * channels);
  const std::int64_t terms = operands.input().size / planes;
  const std::int64_t shares = ceil_div(ThreadPool::instance().size(), planes);
  const std::int64_t width = std::min(round_up(ceil_div(channels, shares), 16), channels);
  const std::int64_t parts = ceil_div(channels, width);
  const auto scatter = [&](std::int64_t plane, std::int64_t first, std::int64_t count) {
    T* sums = reinterpret_cast<T*>(operands.output().data()) + plane * pixels * channels + first;
    const T* g = reinterpret_cast<const T*>(operands.input(0).data()) + plane * terms + first;
    const Index* at =
        reinterpret_cast<const Index*>(operands.input(1).data()) + plane * terms + first;
    const std::int64_t together = count == channels ? pixels : 1;
    for (std::int64_t pixel = 0; pixel < pixels; pixel += together) {
      std::fill_n(sums + pixel * channels, together * count, T{0});
    }
    const auto is_inside = [&](Index index) { return index >= 0 && index < pixels; };
    for (std::int64_t i = 0; channels == 1 && i < terms; ++i) {
      if (is_inside(at[i])) sums[at[i]] += g[i];
    }
    for (std::int64_t i = 0; channels > 1 && i < terms; i += channels) {
      for (std::int64_t c = 0; c < count; ++c) {
        if (is_inside(at[i + c])) sums[at[i + c] * channels + c] += g[i + c];
      }
    }
  };
  parallel_for(planes * parts, ceil_div(kImageTile, pixels * width),
               [&](std::int64_t begin, std::int64_t end) {
                 for (std::int64_t part = begin; part < end; ++part) {
                   const std::int64_t first = part % parts * width;
                   scatter(part / parts, first, std::min(width, channels - first));
                 }
               });
}

void run_max_pool_gradient(const kernel::MaxPoolGradient& pool, const kernel::Operands& operands) {
  const bool narrow = operands.input(1).dtype == DType::Int32;
  const auto scatter = operands.input().dtype == DType::Float64
                           ? (narrow ? scatter_to_maxima<double, std::int32_t>
                                     : scatter_to_maxima<double, std::int64_t>)
                           : (narrow ? scatter_to_maxima<float, std::int32_t>
                                     : scatter_to_maxima<float, std::int64_t>);
  scatter(pool.channels_last, operands);
}

}  // namespace

void add_pooling(kernel::Backend& backend) {
  backend.add_kernel<kernel::MaxPool>(run_max_pool);
  backend.add_kernel<kernel::MaxPoolGradient>(run_max_pool_gradient);
}

}  // namespace ndloom::cpu
