// A correlation's weight: products whose rows are taps and whose depth is the positions of a box,
// or Winograd's products, whose depth is its squares.
// Where the weight has few blocks, the boxes are summed in shares that depend on the shapes alone.

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/primitives/correlation_kernels.h"
#include "cpu/scratch.h"

namespace ndloom::cpu {
namespace {

/// Positions that are added up in registers, and boxes that are added up in a tile.
constexpr std::int64_t kWeightBoxPositions = 256;
constexpr std::int64_t kMostBoxesInShare = 64;
/// One block of the weight: its taps times channels, and the channels that it makes.
constexpr std::int64_t kWeightBlockRows = 576;
constexpr std::int64_t kWeightBlockColumns = 64;
constexpr std::int64_t kLeastChannelsByTap = 12;
constexpr std::int64_t kWantedWeightTasks = 16;

constexpr std::int64_t kSquareSide = 4;
constexpr std::int64_t kSquarePoints = 36;
constexpr std::int64_t kBoxSquares = 48;
constexpr std::int64_t kLeastWeightSquares = 16;

/// `count` cut into equal parts of at most `most`, as far as whole units allow.
std::int64_t even_part(std::int64_t count, std::int64_t most, std::int64_t unit = 1) {
  return round_up(ceil_div(count, ceil_div(count, most)), unit);
}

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
        by_squares_(correlation.suits_winograd(kSquareSide, kLeastWeightSquares)),
        reading_(correlation.by_squares(by_squares_ ? kSquareSide : 1)),
        columns_(correlation.is_depthwise
                     ? std::min(loops_.panel, round_up(correlation.made, loops_.lanes))
                     : even_part(correlation.made, kWeightBlockColumns,
                                 correlation.made > loops_.panel ? loops_.panel : loops_.lanes)),
        strips_(ceil_div(correlation.made, columns_)),
        channels_(even_part(correlation.taken, ceil_div(kWeightBlockRows, correlation.taps()))),
        slices_(ceil_div(correlation.taken, channels_)),
        tile_pitch_(spread_pitch(columns_, dtype_)),
        tile_size_(round_up(channels_ * correlation.taps() * tile_pitch_, 16)),
        boxes_(reading_.whole().count, by_squares_ ? kBoxSquares : kWeightBoxPositions),
        patch_(reading_, boxes_.largest().count, correlation.is_depthwise ? columns_ : channels_,
               correlation.is_depthwise || by_squares_) {}

  void run() const {
    const std::int64_t blocks = correlation_.groups * slices_ * strips_;
    const std::int64_t work = correlation_.whole().size() * (tile_size_ + 16 * columns_);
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
        (this->*(by_squares_ ? &WeightCorrelator::sum_squares : &WeightCorrelator::sum_boxes))(
            tile, block, boxes_.size() * share / shares, boxes_.size() * (share + 1) / shares);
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
  /// The weights between some of the channels that a group takes and some of those it makes.
  struct Block {
    std::int64_t group;
    std::int64_t channel;
    std::int64_t channels;
    std::int64_t column;
    std::int64_t columns;
  };

  Block block_at(std::int64_t index) const {
    const std::int64_t channel = index % slices_ * channels_;
    const std::int64_t column = index / slices_ % strips_ * columns_;
    return {index / slices_ / strips_, channel, std::min(channels_, correlation_.taken - channel),
            column, std::min(columns_, correlation_.made - column)};
  }

  std::int64_t first_taken(const Block& block) const {
    return correlation_.is_depthwise ? block.column
                                     : block.group * correlation_.taken + block.channel;
  }
  std::int64_t first_made(const Block& block) const {
    return block.group * correlation_.made + block.column;
  }
  std::int64_t panel_width(const Block& block, std::int64_t column) const {
    return round_up(std::min(loops_.panel, block.columns - column), loops_.lanes);
  }

  void sum_boxes(std::byte* tile, const Block& block, std::int64_t begin, std::int64_t end) const {
    const Array& source = *correlation_.source;
    const Array& result = *correlation_.result;
    const Box& largest = boxes_.largest();
    // With no padding to add, channels that are planes are read where they lie.
    const bool in_place =
        correlation_.is_pointwise() && !correlation_.is_depthwise && source.strides[1] != 1;
    PerAxis steps{};
    std::ranges::transform(correlation_.axes, steps.begin(), &CorrelationAxis::source_stride);
    const Offsets positions = in_place ? lattice(largest.count, steps) : patch_.positions();
    const Offsets rows = correlation_.depth_offsets(
        block.channels, in_place ? source.strides[1] : 1, patch_.tap_steps());
    // Neighbouring channels share the patch's cache lines, so a product takes one tap of each.
    const bool by_taps = block.channels >= kLeastChannelsByTap && correlation_.taken_stride != 1;
    const std::int64_t products = by_taps ? correlation_.taps() : 1;
    Offsets own_rows;
    for (std::size_t row = 0; row < rows.size(); row += products)
      own_rows.push_back(rows[row] - rows[0]);
    const std::int64_t panel_bytes = round_up(largest.size() * loops_.panel * size_, 64);
    std::byte* panel = scratch(ScratchUse::Layer, panel_bytes + (in_place ? 0 : patch_.bytes()));
    std::byte* patch = panel + panel_bytes;
    if (block.columns % loops_.lanes != 0) std::memset(panel, 0, panel_bytes);
    for (std::int64_t index = begin; index < end; ++index) {
      const Box box = boxes_[index];
      const std::int64_t corner =
          std::inner_product(steps.begin(), steps.end(), box.first.begin(),
                             correlation_.source_offset + first_taken(block) * source.strides[1]);
      if (!in_place) {
        patch_.fill(patch, box, first_taken(block),
                    correlation_.is_depthwise ? block.columns : block.channels);
      }
      for (std::int64_t column = 0; column < block.columns; column += loops_.panel) {
        const std::int64_t width = panel_width(block, column);
        const std::int64_t first = (first_made(block) + column) * result.strides[1];
        correlation_.for_each_run(box, box.count, [&](const Correlation::Run& run) {
          loops_.copy(panel + run.position * width * size_,
                      result.data() + (first + run.offset) * size_,
                      {run.count, std::min(width, block.columns - column), width, 1, run.step,
                       result.strides[1]});
        });
        const std::byte* read = in_place ? source.data() + corner * size_ : patch;
        for (std::int64_t tap = 0; tap < products; ++tap) {
          (correlation_.is_depthwise ? loops_.multiply_lanewise : loops_.multiply)(
              {read + rows[tap] * size_, own_rows, std::span(positions).first(box.size()), panel,
               width, tile + (tap * tile_pitch_ + column) * size_, products * tile_pitch_,
               index > begin});
        }
      }
    }
  }

  /// Each point of a square has a product of its own, and the taps follow from all their sums.
  void sum_squares(std::byte* tile, const Block& block, std::int64_t begin,
                   std::int64_t end) const {
    const ConvolutionKernels& all = *kernels().convolution;
    const Correlation of_result = correlation_.of_result().by_squares(kSquareSide);
    const Patch results(of_result, boxes_.largest().count, block.columns, true);
    const std::int64_t squares = boxes_.largest().size();
    const std::int64_t taken = round_up(block.channels, loops_.lanes);
    const std::int64_t made = round_up(block.columns, loops_.lanes);
    const std::int64_t input_pitch = spread_pitch(taken, dtype_);
    const std::int64_t input_point = spread_pitch(squares * input_pitch, dtype_);
    const std::int64_t result_point = spread_pitch(squares * made, dtype_);
    const std::int64_t sum_point = spread_pitch(block.channels * made, dtype_);
    auto* inputs = reinterpret_cast<float*>(scratch(
        ScratchUse::Layer, kSquarePoints * (input_point + result_point + sum_point) * size_ +
                               std::max(patch_.bytes(), results.bytes())));
    float* panels = inputs + kSquarePoints * input_point;
    float* sums = panels + kSquarePoints * result_point;
    float* patch = sums + kSquarePoints * sum_point;
    const Offsets rows = lattice(std::array{block.channels}, std::array{std::int64_t{1}});
    const Offsets depth = lattice(std::array{squares}, std::array{input_pitch});
    for (std::int64_t index = begin; index < end; ++index) {
      const Box box = boxes_[index];
      patch_.fill(reinterpret_cast<std::byte*>(patch), box, first_taken(block), block.channels);
      for (std::int64_t i = 0; i < box.size(); ++i) {
        all.winograd[0].inputs(inputs + depth[i], input_point, patch + patch_.positions()[i],
                               patch_.tap_steps()[2], patch_.tap_steps()[3], taken);
      }
      results.fill(reinterpret_cast<std::byte*>(patch), box, first_made(block), block.columns);
      for (std::int64_t column = 0; column < made; column += loops_.panel) {
        const std::int64_t width = panel_width(block, column);
        for (std::int64_t i = 0; i < box.size(); ++i) {
          all.winograd_gradient.results(panels + column * squares + i * width, result_point,
                                        patch + results.positions()[i] + column,
                                        results.tap_steps()[2], results.tap_steps()[3], width);
        }
      }
      for (std::int64_t point = 0; point < kSquarePoints; ++point) {
        for (std::int64_t column = 0; column < made; column += loops_.panel) {
          const std::int64_t width = panel_width(block, column);
          loops_.multiply({inputs + point * input_point, rows, std::span(depth).first(box.size()),
                           panels + point * result_point + column * squares, width,
                           sums + point * sum_point + column * block.channels, width, index > begin,
                           std::as_bytes(std::span(
                               inputs + (point + 1) * input_point + column * input_point / made,
                               input_point * width / made))});
        }
      }
    }
    const Offsets order = correlation_.depth_offsets(block.channels, 9, {0, 0, 3, 1});
    Offsets places(order.size());
    for (std::int64_t row = 0; row < std::ssize(order); ++row)
      places[order[row]] = row * tile_pitch_;
    for (std::int64_t column = 0; column < made; column += loops_.panel) {
      const std::int64_t width = panel_width(block, column);
      for (std::int64_t channel = 0; channel < block.channels; ++channel) {
        all.winograd_gradient.taps(tile + (places[9 * channel] + column) * size_,
                                   places[3] - places[0], places[1] - places[0],
                                   sums + column * block.channels + channel * width, sum_point,
                                   width);
      }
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
  bool by_squares_;
  Correlation reading_;
  /// The channels that a group makes are cut into `strips_` of `columns_`, and those that it takes
  /// into `slices_` of `channels_`.
  std::int64_t columns_;
  std::int64_t strips_;
  std::int64_t channels_;
  std::int64_t slices_;
  std::int64_t tile_pitch_;
  std::int64_t tile_size_;
  Boxes boxes_;
  Patch patch_;
};

}  // namespace

void correlate_for_weight(Correlation correlation) {
  // Only the result is transposed, so the side with fewer channels takes that part.
  if (correlation.is_pointwise() && !correlation.is_depthwise &&
      correlation.made > correlation.taken) {
    correlation = correlation.of_result();
  }
  WeightCorrelator(correlation).run();
}

}  // namespace ndloom::cpu
