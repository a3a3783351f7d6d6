// A correlation's weight: products whose rows are taps and whose depth is the positions of a box.
// Where the weight has few blocks, the boxes are summed in shares that depend on the shapes alone.

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/primitives/correlation_kernels.h"
#include "cpu/scratch.h"

namespace ndloom::cpu {
namespace {

/// Positions that are added up in registers, and boxes that are added up in a tile.
constexpr std::int64_t kWeightBoxPositions = 256;
constexpr std::int64_t kMostBoxesInShare = 64;
/// Taps times channels in one block of the weight.
constexpr std::int64_t kWeightBlockRows = 576;
constexpr std::int64_t kWantedWeightTasks = 16;

/// Adds up `shares` arrays of `count` elements, `pitch` apart, into the first.
template <class T>
void add_weight_shares(T* sums, std::int64_t count, std::int64_t shares, std::int64_t pitch) {
  constexpr std::int64_t kStep = 16;
  for (std::int64_t first = 0; first < count; first += kStep) {
    std::array<double, kStep> totals{};
    for (std::int64_t share = 0; share < shares; ++share) {
      for (std::int64_t i = 0; i < kStep; ++i) totals[i] += sums[share * pitch + first + i];
    }
    for (std::int64_t i = 0; i < kStep; ++i) sums[first + i] = static_cast<T>(totals[i]);
  }
}

class WeightCorrelator {
 public:
  explicit WeightCorrelator(const Correlation& correlation)
      : correlation_(correlation),
        dtype_(correlation.weight->dtype),
        size_(itemsize(dtype_)),
        loops_(convolution_loops(dtype_)),
        panel_(std::min(loops_.panel, round_up(correlation.made, loops_.lanes))),
        panels_(ceil_div(correlation.made, panel_)),
        slices_(std::min(correlation.taken,
                         ceil_div(correlation.taken * correlation.taps(), kWeightBlockRows))),
        channels_(ceil_div(correlation.taken, slices_)),
        tile_pitch_(spread_pitch(panel_, dtype_)),
        tile_size_(round_up(channels_ * correlation.taps() * tile_pitch_, 16)),
        boxes_(correlation.whole().count, kWeightBoxPositions),
        patch_(correlation, boxes_.largest().count, correlation.is_depthwise ? panel_ : channels_,
               correlation.is_depthwise) {
    slices_ = ceil_div(correlation.taken, channels_);
  }

  void run() const {
    const std::int64_t blocks = correlation_.groups * slices_ * panels_;
    const std::int64_t work = correlation_.whole().size() * (tile_size_ + 16 * panel_);
    const std::int64_t busy =
        std::min({ceil_div(kWantedWeightTasks, blocks), work / kCorrelationGrain, boxes_.size()});
    const std::int64_t shares = std::max(busy, ceil_div(boxes_.size(), kMostBoxesInShare));
    const std::int64_t tile_bytes = tile_size_ * size_;
    const auto sums =
        std::make_unique_for_overwrite<std::byte[]>(shares > 1 ? blocks * shares * tile_bytes : 0);
    const auto sum_shares = [&](std::int64_t begin, std::int64_t end) {
      std::byte* tile = scratch(ScratchUse::Tiles, tile_bytes);
      for (std::int64_t task = begin; task < end; ++task) {
        const Block block = block_at(task % blocks);
        const std::int64_t share = task / blocks;
        if (shares > 1) std::memset(tile, 0, tile_bytes);
        sum_boxes(tile, block, boxes_.size() * share / shares,
                  boxes_.size() * (share + 1) / shares);
        if (shares > 1) {
          std::memcpy(sums.get() + task * tile_bytes, tile, tile_bytes);
        } else {
          store(tile, block);
        }
      }
    };
    parallel_for(blocks * shares, ceil_div(kCorrelationGrain * shares, work), sum_shares);
    if (shares == 1) return;
    const auto add_shares = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t index = begin; index < end; ++index) {
        std::byte* tile = sums.get() + index * tile_bytes;
        const std::int64_t pitch = blocks * tile_size_;
        if (dtype_ == DType::Float32) {
          add_weight_shares(reinterpret_cast<float*>(tile), tile_size_, shares, pitch);
        } else {
          add_weight_shares(reinterpret_cast<double*>(tile), tile_size_, shares, pitch);
        }
        store(tile, block_at(index));
      }
    };
    parallel_for(blocks, ceil_div(kCorrelationGrain / 8, shares * tile_size_), add_shares);
  }

 private:
  /// The weights between some of the channels that a group takes and a panel of those it makes.
  struct Block {
    std::int64_t group;
    std::int64_t channel;
    std::int64_t channels;
    std::int64_t column;
    std::int64_t columns;
  };

  Block block_at(std::int64_t index) const {
    const std::int64_t channel = index % slices_ * channels_;
    const std::int64_t column = index / slices_ % panels_ * panel_;
    return {index / slices_ / panels_, channel, std::min(channels_, correlation_.taken - channel),
            column, std::min(panel_, correlation_.made - column)};
  }

  void sum_boxes(std::byte* tile, const Block& block, std::int64_t begin, std::int64_t end) const {
    const Array& result = *correlation_.result;
    const std::int64_t width = round_up(block.columns, loops_.lanes);
    const std::int64_t panel_bytes = boxes_.largest().size() * width * size_;
    std::byte* patch = scratch(ScratchUse::Layer, patch_.bytes() + panel_bytes);
    std::byte* panel = patch + patch_.bytes();
    if (block.columns < width) std::memset(panel, 0, panel_bytes);
    const Offsets rows = correlation_.depth_offsets(block.channels, 1, patch_.tap_steps());
    const std::int64_t first = (block.group * correlation_.made + block.column) * result.strides[1];
    for (std::int64_t index = begin; index < end; ++index) {
      const Box box = boxes_[index];
      if (correlation_.is_depthwise) {
        patch_.fill(patch, box, block.column, block.columns);
      } else {
        patch_.fill(patch, box, block.group * correlation_.taken + block.channel, block.channels);
      }
      correlation_.for_each_run(box, box.count, [&](const Correlation::Run& run) {
        loops_.copy(panel + run.position * width * size_,
                    result.data() + (first + run.offset) * size_,
                    {run.count, block.columns, width, 1, run.step, result.strides[1]});
      });
      (correlation_.is_depthwise ? loops_.multiply_lanewise : loops_.multiply)(
          {patch, rows, std::span(patch_.positions()).first(box.size()), panel, width, tile,
           tile_pitch_, index > begin});
    }
  }

  void store(const std::byte* tile, const Block& block) const {
    const Offsets offsets = correlation_.weight_offsets(block.channels);
    const std::int64_t first = correlation_.weight_at(block.group, block.column) +
                               block.channel * correlation_.taken_stride;
    for_each_stretch(offsets, [&](std::int64_t row, std::int64_t count) {
      loops_.copy(correlation_.weight->data() + (first + offsets[row]) * size_,
                  tile + row * tile_pitch_ * size_,
                  {count, block.columns, 1, correlation_.made_stride, tile_pitch_, 1});
    });
  }

  const Correlation& correlation_;
  DType dtype_;
  std::int64_t size_;
  const ConvolutionLoops& loops_;
  std::int64_t panel_;
  std::int64_t panels_;
  /// The channels that a group takes are cut into `slices_` of `channels_`.
  std::int64_t slices_;
  std::int64_t channels_;
  std::int64_t tile_pitch_;
  std::int64_t tile_size_;
  Boxes boxes_;
  Patch patch_;
};

}  // namespace

void correlate_for_weight(const Correlation& correlation) { WeightCorrelator(correlation).run(); }

}  // namespace ndloom::cpu
