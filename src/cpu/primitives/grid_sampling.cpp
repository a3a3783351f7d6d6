// Reading images at the points of a grid, and both gradients. The taps of a block of points are
// found once, and serve every channel.

#include <algorithm>
#include <array>
#include <span>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/primitives/image_tiles.h"
#include "cpu/primitives/pooling_loops.h"
#include "cpu/primitives/registration.h"
#include "kernel/primitives/resampling.h"

namespace ndloom::cpu {
namespace {

using kernel::GridSample;

/// `kTaps` is the number that a point reads, or zero if that is left to the call.
template <class T, int kTaps>
class GridSampler {
 public:
  GridSampler(const GridSample& how, const kernel::Operands& operands)
      : how_(how),
        operands_(operands),
        shape_(
            (how.output == GridSample::Output::ImageGradient ? operands.output() : operands.input())
                .shape),
        rank_(std::ssize(shape_) - 2),
        channels_(shape_[1]),
        pixels_(product({shape_.begin() + 2, shape_.end()})),
        points_(operands.input(1).size / (shape_[0] * rank_)),
        taps_(std::int64_t{how.taps} * how.taps * (rank_ == 3 ? how.taps : 1)) {}

  /// No sum is shared between tasks, so the split does not change a result.
  void run() const {
    const std::int64_t batch = shape_[0];
    const bool scatters = how_.output == GridSample::Output::ImageGradient;
    const std::int64_t shares = ceil_div(ThreadPool::instance().size(), batch);
    const std::int64_t channels = scatters ? ceil_div(channels_, shares) : channels_;
    const std::int64_t points =
        scatters ? points_ : kGridBlock * std::max<std::int64_t>(ceil_div(32, channels), 8);
    const std::int64_t parts = ceil_div(channels_, channels) * ceil_div(points_, points);
    const std::int64_t grain = ceil_div(kImageTile, std::min(points, points_) * channels * taps_);
    parallel_for(batch * parts, grain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t task = begin; task < end; ++task) {
        const std::int64_t channel = scatters ? task % parts * channels : 0;
        const std::int64_t point = scatters ? 0 : task % parts * points;
        run_part(task / parts, channel, std::min(channel + channels, channels_), point,
                 std::min(point + points, points_));
      }
    });
  }

 private:
  struct Block {
    GridTapTables<T> taps;
    /// Of the first, counting through the batch.
    std::int64_t image;
    std::int64_t point;
    std::int64_t count;
  };

  static T* elements(const Array& array) { return reinterpret_cast<T*>(array.data()); }
  std::int64_t taps() const { return kTaps > 0 ? kTaps : taps_; }

  void run_part(std::int64_t image, std::int64_t first_channel, std::int64_t end_channel,
                std::int64_t first_point, std::int64_t end_point) const {
    const bool slopes = how_.output == GridSample::Output::GridGradient;
    const std::int64_t table = taps() * kGridBlock;
    TileMemory<T> memory((2 + rank_) * table);
    Block block{{reinterpret_cast<std::int32_t*>(memory.take(table)), memory.take(table),
                 slopes ? memory.take(rank_ * table) : nullptr},
                image};
    if (how_.output == GridSample::Output::ImageGradient) {
      std::fill_n(elements(operands_.output()) + (image * channels_ + first_channel) * pixels_,
                  (end_channel - first_channel) * pixels_, T{0});
    }
    for (block.point = first_point; block.point < end_point; block.point += kGridBlock) {
      block.count = std::min(kGridBlock, end_point - block.point);
      const std::int64_t offset = (image * points_ + block.point) * rank_;
      pooling_loops<T>().grid_taps(block.taps, elements(operands_.input(1)) + offset, block.count,
                                   std::span(shape_.data() + 2, rank_), how_);
      // The grid's gradient first gathers each tap's share of the result's, where the weights were.
      if (slopes) std::fill_n(block.taps.weights, table, T{0});
      std::int64_t channel = first_channel;
      for (; channel + 4 <= end_channel; channel += 4) visit<4>(block, channel);
      if (end_channel - channel == 3) visit<3>(block, channel);
      if (end_channel - channel == 2) visit<2>(block, channel);
      if (end_channel - channel == 1) visit<1>(block, channel);
      if (slopes) sum_slopes(block, elements(operands_.output()) + offset);
    }
  }

  template <int kChannels>
  void visit(const Block& block, std::int64_t channel) const {
    const std::int64_t in_image = (block.image * channels_ + channel) * pixels_;
    const std::int64_t in_result = (block.image * channels_ + channel) * points_ + block.point;
    T* first = elements(operands_.input());
    switch (how_.output) {
      case GridSample::Output::Samples:
        return sample<kChannels>(block, elements(operands_.output()) + in_result, first + in_image);
      case GridSample::Output::ImageGradient:
        return spread<kChannels>(block, elements(operands_.output()) + in_image, first + in_result);
      case GridSample::Output::GridGradient:
        return share<kChannels>(block, first + in_image, elements(operands_.input(2)) + in_result);
    }
  }

  template <int kChannels>
  void sample(const Block block, T* to, const T* image) const {
    for (std::int64_t i = 0; i < block.count; ++i) {
      std::array<T, kChannels> sums;
      // NaN if the point is, even where every tap is outside.
      sums.fill(block.taps.weights[i] - block.taps.weights[i]);
      for (std::int64_t tap = 0; tap < taps(); ++tap) {
        const std::int32_t place = block.taps.places[tap * kGridBlock + i];
        const T weight = block.taps.weights[tap * kGridBlock + i];
        if (place < 0) continue;
        for (int c = 0; c < kChannels; ++c) sums[c] += weight * image[c * pixels_ + place];
      }
      for (int c = 0; c < kChannels; ++c) to[c * points_ + i] = sums[c];
    }
  }

  template <int kChannels>
  void spread(const Block block, T* image, const T* g) const {
    const std::int64_t pixels = pixels_;
    for (std::int64_t i = 0; i < block.count; ++i) {
      std::array<T, kChannels> terms;
      for (int c = 0; c < kChannels; ++c) terms[c] = g[c * points_ + i];
      for (std::int64_t tap = 0; tap < taps(); ++tap) {
        const std::int32_t place = block.taps.places[tap * kGridBlock + i];
        const T weight = block.taps.weights[tap * kGridBlock + i];
        if (place < 0) continue;
        for (int c = 0; c < kChannels; ++c) image[c * pixels + place] += weight * terms[c];
      }
    }
  }

  template <int kChannels>
  void share(const Block block, const T* image, const T* g) const {
    const std::int64_t pixels = pixels_;
    for (std::int64_t i = 0; i < block.count; ++i) {
      std::array<T, kChannels> terms;
      for (int c = 0; c < kChannels; ++c) terms[c] = g[c * points_ + i];
      for (std::int64_t tap = 0; tap < taps(); ++tap) {
        const std::int32_t place = block.taps.places[tap * kGridBlock + i];
        if (place < 0) continue;
        T sum = block.taps.weights[tap * kGridBlock + i];
        for (int c = 0; c < kChannels; ++c) sum += terms[c] * image[c * pixels + place];
        block.taps.weights[tap * kGridBlock + i] = sum;
      }
    }
  }

  void sum_slopes(const Block& block, T* to) const {
    for (std::int64_t by = 0; by < rank_; ++by) {
      std::array<T, kGridBlock> sums{};
      const T* slopes = block.taps.slopes + by * taps() * kGridBlock;
      for (std::int64_t at = 0; at < taps() * kGridBlock; at += kGridBlock) {
        for (std::int64_t i = 0; i < kGridBlock; ++i) {
          sums[i] += block.taps.weights[at + i] * slopes[at + i];
        }
      }
      for (std::int64_t i = 0; i < block.count; ++i) to[i * rank_ + by] = sums[i];
    }
  }

  const GridSample& how_;
  const kernel::Operands& operands_;
  /// The images'.
  const Shape& shape_;
  std::int64_t rank_;
  std::int64_t channels_;
  std::int64_t pixels_;
  std::int64_t points_;
  std::int64_t taps_;
};

void run_grid_sample(const GridSample& how, const kernel::Operands& operands) {
  if (operands.input().dtype == DType::Float64) return GridSampler<double, 0>(how, operands).run();
  const bool is_bilinear = how.taps == 2 && operands.input().shape.size() == 4;
  if (is_bilinear) return GridSampler<float, 4>(how, operands).run();
  GridSampler<float, 0>(how, operands).run();
}

}  // namespace

void add_grid_sampling(kernel::Backend& backend) {
  backend.add_kernel<GridSample>(run_grid_sample);
}

}  // namespace ndloom::cpu
