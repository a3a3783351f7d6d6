#pragma once

#include <cstdint>
#include <optional>

#include "ndloom/tensor.h"

/// Windows that slide over images, whose axes are the batch, the channels, and one or more of
/// space. A list has an entry for each axis of space, or one for them all. Where the channels of an
/// image are its fastest axis in memory, so are those of a pooled one.
namespace ndloom {

struct PoolWindow {
  Dims size;
  /// By default `size`.
  Dims stride = {};
  /// Places before each axis, and after it too unless `padding_after` is given.
  Dims padding = {0};
  Dims padding_after = {};
  /// Adds a last window that overhangs the padding, if it starts before the image ends.
  bool ceil_mode = false;
  /// With `ceil_mode`, adds it wherever it starts.
  bool keep_empty = false;
};

struct PooledMaxima {
  Tensor values;
  /// The int64 row-major position of each within its channel: that of a window's last NaN, else of
  /// its first maximum.
  Tensor indices;
};

/// The greatest of each window, whose elements lie `dilation` apart; NaN if any is. A window of
/// padding alone gives the dtype's least value, and the index -1.
Tensor max_pool(const Tensor& x, const PoolWindow& window, const Dims& dilation = {1});
PooledMaxima max_pool_with_indices(const Tensor& x, const PoolWindow& window,
                                   const Dims& dilation = {1});
/// Images of zeros with the lengths `size`, and each element of `x` at its index. Where an index
/// repeats, the last element stays, and it alone gets a gradient.
Tensor max_unpool(const Tensor& x, const Tensor& indices, const Dims& size);

/// The sum of each window, over `divisor` or else the number of its places. Those of the padding
/// count if `count_padding`, and those beyond it never. A window of padding alone gives zero.
Tensor avg_pool(const Tensor& x, const PoolWindow& window, bool count_padding = true,
                std::optional<std::int64_t> divisor = {});
/// The real `p`-th root of each window's sum of `p`-th powers.
Tensor lp_pool(const Tensor& x, const PoolWindow& window, double p);

/// These choose the windows that give the lengths `size`. Of `n` along a length `m`, window `i`
/// runs from `floor(i * m / n)` up to `ceil((i + 1) * m / n)`.
Tensor adaptive_max_pool(const Tensor& x, const Dims& size);
PooledMaxima adaptive_max_pool_with_indices(const Tensor& x, const Dims& size);
Tensor adaptive_avg_pool(const Tensor& x, const Dims& size);

/// Graham's pooling: windows of `window` at uneven strides, which give the lengths `size`.
/// `phases`, from zero to one and of shape `(batch, channels, axes of space)`, shift where the
/// strides differ.
PooledMaxima fractional_max_pool(const Tensor& x, const Dims& window, const Dims& size,
                                 const Tensor& phases);

struct PatchWindow {
  Dims size;
  Dims stride = {1};
  /// Zeros on both sides of each axis.
  Dims padding = {0};
  Dims dilation = {1};
};

/// A copy with each window as a column: its shape is `(batch, channels * window size, windows)`.
Tensor unfold(const Tensor& x, const PatchWindow& window);
/// Its transpose, which adds such columns into images with the lengths `size`. That list has an
/// entry for each axis of space.
Tensor fold(const Tensor& columns, const Dims& size, const PatchWindow& window);

}  // namespace ndloom
