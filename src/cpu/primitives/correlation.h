#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/function_ref.h"
#include "cpu/primitives/convolution_loops.h"
#include "kernel/primitives/convolution.h"

// The geometry that the kernels of convolutions share. Strides and offsets are in elements.
namespace ndloom::cpu {

/// The batch, then three of space. Those that are not needed come first and have one position.
inline constexpr std::size_t kCorrelationAxes = 4;
using PerAxis = std::array<std::int64_t, kCorrelationAxes>;
using Offsets = std::vector<std::int64_t>;

/// Tap `t` of each of `count` results `r` reads the source at `start + r * stride + t * dilation`,
/// or zero if that is outside `length`.
struct CorrelationAxis {
  std::int64_t length = 1;
  std::int64_t count = 1;
  std::int64_t taps = 1;
  std::int64_t start = 0;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t source_stride = 0;
  std::int64_t result_stride = 0;
  std::int64_t weight_stride = 0;

  /// Whether each result reads just the source at its own position.
  bool is_pointwise() const { return taps == 1 && start == 0 && stride == 1 && count == length; }
};

/// A range of results along each axis.
struct Box {
  PerAxis first;
  PerAxis count;

  std::int64_t size() const { return count[0] * count[1] * count[2] * count[3]; }
};

/// A convolution, or the part of its transpose that lies at one remainder of the stride.
struct Correlation {
  const Array* source;
  const Array* weight;
  const Array* result;
  std::int64_t source_offset = 0;
  std::int64_t weight_offset = 0;
  std::int64_t result_offset = 0;
  std::array<CorrelationAxis, kCorrelationAxes> axes{};
  std::int64_t groups = 1;
  /// The channels that each group takes and makes.
  std::int64_t taken = 1;
  std::int64_t made = 1;
  /// The weight's strides for those three.
  std::int64_t group_stride = 0;
  std::int64_t taken_stride = 0;
  std::int64_t made_stride = 0;
  /// One group, in which each channel is made from the source's channel of that number.
  bool is_depthwise = false;

  Box whole() const;
  std::int64_t taps() const { return axes[0].taps * axes[1].taps * axes[2].taps * axes[3].taps; }
  bool is_pointwise() const { return std::ranges::all_of(axes, &CorrelationAxis::is_pointwise); }
  /// Whether it is a plain 3 by 3 in float32, on which at least `least` squares of results with
  /// this side save enough products.
  bool suits_winograd(std::int64_t side, std::int64_t least) const;
  /// The same reading of the source, by squares of results.
  Correlation by_squares(std::int64_t side) const;
  /// The one that reads this one's result, each element at its own position.
  Correlation of_result() const;
  /// An offset for each tap of `channels` channels, in the order of the weight's memory.
  Offsets depth_offsets(std::int64_t channels, std::int64_t channel_step,
                        const PerAxis& tap_steps) const;
  /// Those in the weight itself, from `weight_at`.
  Offsets weight_offsets(std::int64_t channels) const;
  std::int64_t weight_at(std::int64_t group, std::int64_t column) const {
    return weight_offset + group * group_stride + column * made_stride;
  }

  /// `count` results that are `step` apart from `offset`, and adjacent in a tile from `position`.
  struct Run {
    std::int64_t position;
    std::int64_t offset;
    std::int64_t count;
    std::int64_t step;
  };
  /// Visits a box's results, which a row-major tile of these `extents` holds.
  void for_each_run(const Box& box, const PerAxis& extents,
                    FunctionRef<void(const Run&)> visit) const;
};

/// What makes the output, or the input if `transposed`. Taps that only ever meet padding are left
/// out, and so is a correlation that has no others.
std::vector<Correlation> correlations_of(const kernel::ConvolutionWindow& window,
                                         const std::array<const Array*, 3>& parts, bool transposed);

/// The offsets of a row-major walk over `counts`.
Offsets lattice(std::span<const std::int64_t> counts, std::span<const std::int64_t> steps,
                std::int64_t first = 0);
/// Visits each stretch of consecutive offsets, by its first index and its length.
void for_each_stretch(const Offsets& offsets, FunctionRef<void(std::int64_t, std::int64_t)> visit);
/// A pitch of at least `count` elements, at which rows do not crowd into a few sets of the cache.
std::int64_t spread_pitch(std::int64_t count, DType dtype);

/// The results cut into boxes of at most `most`. Each is the beginning of a box of `extents`.
class Boxes {
 public:
  Boxes(const PerAxis& counts, std::int64_t most);

  std::int64_t size() const { return pieces_.size(); }
  Box operator[](std::int64_t index) const;
  const Box& largest() const { return largest_; }

 private:
  PerAxis counts_;
  Box largest_{};
  Box pieces_{};
};

/// A copy of what one box reads, channels-last and with its padding. Along an axis whose windows
/// leave gaps it holds each tap's elements apart, so it is never larger than the box's windows.
class Patch {
 public:
  /// It has room for `channels`, in whole vectors if the loops will read them so.
  Patch(const Correlation& correlation, const PerAxis& extents, std::int64_t channels,
        bool in_vectors);

  std::int64_t bytes() const { return bytes_; }
  /// Where each result's first tap is.
  const Offsets& positions() const { return positions_; }
  const PerAxis& tap_steps() const { return tap_steps_; }
  void fill(std::byte* to, const Box& box, std::int64_t first_channel, std::int64_t channels) const;

 private:
  void fill_axis(std::byte* to, const std::byte* from, const Box& box, std::int64_t channels,
                 std::size_t axis) const;

  const Correlation& correlation_;
  const ConvolutionLoops& loops_;
  std::int64_t element_size_;
  bool in_vectors_;
  std::array<bool, kCorrelationAxes> unfolded_{};
  PerAxis pitches_{};
  PerAxis tap_steps_{};
  std::int64_t bytes_;
  Offsets positions_;
};

}  // namespace ndloom::cpu
