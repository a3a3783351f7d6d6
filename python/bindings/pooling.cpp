// Pooling, patches and resampling.

#include "ndloom/pooling.h"

#include <variant>

#include "adapter.h"
#include "module.h"
#include "ndloom/resampling.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

/// Binds a function of images, a window, and `Own` arguments that are named by keyword.
template <auto kPool, class... Own, class... Extra>
void define_pool(nb::module_& module, const char* name, const Extra&... extra) {
  define(
      module, name,
      +[](const Tensor& x, const Dims& size, const Axes& stride, const Dims& padding,
          const Axes& padding_after, bool ceil_mode, bool keep_empty, const Own&... own) {
        return kPool(
            x, {size, stride.listed(), padding, padding_after.listed(), ceil_mode, keep_empty},
            own...);
      },
      "x"_a, "kernel_size"_a, "stride"_a = nb::none(), "padding"_a = 0, nb::kw_only(),
      "padding_after"_a = nb::none(), "ceil_mode"_a = false, "keep_empty"_a = false, extra...);
}

std::vector<Tensor> max_pool_pair(const Tensor& x, const PoolWindow& window, const Dims& dilation) {
  const auto [values, indices] = max_pool_with_indices(x, window, dilation);
  return {values, indices};
}

void bind_pools(nb::module_& module, nb::module_& parts) {
  define_pool<max_pool, Dims>(
      module, "max_pool", "dilation"_a = 1,
      "The greatest of each window of (batch, channel, space...) images; NaN if any is.\n\n"
      "A number stands for each axis of space. `stride` defaults to `kernel_size`, and "
      "`padding_after` to `padding`. `ceil_mode` adds a last window that overhangs, if it starts "
      "before the image ends or if `keep_empty`.");
  define_pool<max_pool_pair, Dims>(parts, "max_pool_with_indices", "dilation"_a = 1,
                                   "`max_pool`, and each value's position within its channel.");
  define_pool<avg_pool, bool, std::optional<std::int64_t>>(
      module, "avg_pool", "count_padding"_a = true, "divisor"_a = nb::none(),
      "The sum of each of `max_pool`'s windows, over `divisor` or else the number of its "
      "places.\n\n"
      "Those of the padding count if `count_padding`, and those beyond it never.");
  define_pool<lp_pool, double>(
      module, "lp_pool", "p"_a = 2.0,
      "The real `p`-th root of the sum of the `p`-th powers in each of `max_pool`'s windows.");
  define(module, "adaptive_max_pool", adaptive_max_pool, "x"_a, "size"_a,
         "The maxima of nearly equal windows, chosen so that the images get the lengths `size`.");
  define(
      parts, "adaptive_max_pool_with_indices",
      +[](const Tensor& x, const Dims& size) -> std::vector<Tensor> {
        const auto [values, indices] = adaptive_max_pool_with_indices(x, size);
        return {values, indices};
      },
      "x"_a, "size"_a, "`adaptive_max_pool`, and each value's position within its channel.");
  define(
      parts, "fractional_max_pool",
      +[](const Tensor& x, const Dims& window, const Dims& size,
          const Tensor& phases) -> std::vector<Tensor> {
        const auto [values, indices] = fractional_max_pool(x, window, size, phases);
        return {values, indices};
      },
      "x"_a, "kernel_size"_a, "size"_a, "phases"_a,
      "The maxima of windows at uneven strides, and their positions.");
  define(module, "adaptive_avg_pool", adaptive_avg_pool, "x"_a, "size"_a,
         "The means of nearly equal windows, chosen so that the images get the lengths `size`.");
  define(module, "max_unpool", max_unpool, "x"_a, "indices"_a, "size"_a,
         "Images of zeros with the lengths `size`, and each element of `x` at its index.");
}

void bind_patches(nb::module_& module) {
  define(
      module, "unfold",
      +[](const Tensor& x, const Dims& size, const Dims& stride, const Dims& padding,
          const Dims& dilation) { return unfold(x, {size, stride, padding, dilation}); },
      "x"_a, "kernel_size"_a, nb::kw_only(), "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1,
      "Each window of images as a column: the shape is (batch, channels * window size, windows).");
  define(
      module, "fold",
      +[](const Tensor& columns, const Dims& lengths, const Dims& size, const Dims& stride,
          const Dims& padding, const Dims& dilation) {
        return fold(columns, lengths, {size, stride, padding, dilation});
      },
      "columns"_a, "size"_a, "kernel_size"_a, nb::kw_only(), "stride"_a = 1, "padding"_a = 0,
      "dilation"_a = 1,
      "Adds the columns of `unfold` into images. `size` has a length for each axis of space.");
}

void bind_resampling(nb::module_& module) {
  using Scales = std::optional<std::variant<double, std::vector<double>>>;
  define(
      module, "interpolate",
      +[](const Tensor& x, const Axes& size, const Scales& scale, std::string_view mode,
          bool align_corners, bool antialias) {
        Resizing resizing{size.listed(), {}, mode, align_corners, antialias};
        if (scale) {
          resizing.scale =
              scale->index() == 0 ? std::vector{std::get<0>(*scale)} : std::get<1>(*scale);
        }
        return interpolate(x, resizing);
      },
      "x"_a, "size"_a = nb::none(), nb::kw_only(), "scale"_a = nb::none(), "mode"_a = "nearest",
      "align_corners"_a = false, "antialias"_a = false,
      "(batch, channel, space...) images with the lengths `size`, magnified `scale` times.\n\n"
      "Either follows from the other. `mode` is 'nearest', 'nearest-exact', 'linear', 'cubic' or "
      "'area'. The first two take any dtype, and the others floats and uint8.");
  define(
      module, "grid_sample",
      +[](const Tensor& x, const Tensor& grid, std::string_view mode, std::string_view padding_mode,
          bool align_corners) { return grid_sample(x, grid, {mode, padding_mode, align_corners}); },
      "x"_a, "grid"_a, nb::kw_only(), "mode"_a = "bilinear", "padding_mode"_a = "zeros",
      "align_corners"_a = false,
      "Images read at the points of `grid`, whose last axis holds (x, y) or (x, y, z) from -1 to 1."
      "\n\n`mode` is 'bilinear', 'nearest' or 'bicubic', and `padding_mode` is 'zeros', 'border' "
      "or 'reflection'.");
  define(
      module, "affine_grid", affine_grid, "theta"_a, "shape"_a, nb::kw_only(),
      "align_corners"_a = false,
      "The grid that applies a batch of 2x3 or 3x4 matrices to the pixels of images of `shape`.");
}

}  // namespace

void bind_pooling(nb::module_& module, nb::module_& parts) {
  bind_pools(module, parts);
  bind_patches(module);
  bind_resampling(module);
}

}  // namespace ndloom::python
