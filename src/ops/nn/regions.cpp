// Pooling of regions. Each is read one axis at a time, from the pixels that it touches.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/detection.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/sorting.h"

namespace ndloom {
namespace {

/// Limits the work that a wild box can ask for.
constexpr double kFarthestCoordinate = 1 << 24;

/// A region along one axis of its image, and the number of its cells there.
struct RegionSide {
  double start;
  double end;
  std::int64_t cells;
  std::int64_t pixels;
};

/// Stacks `pool(image, rows, columns)` of each region.
template <class Pool>
Tensor pool_regions(const Tensor& x, const Tensor& regions, const Dims& size, double scale,
                    std::string_view operation, const Pool& pool) {
  if (x.ndim() != 4 || x.size() == 0 || regions.ndim() != 2 || regions.shape(1) != 5) {
    fail(ErrorKind::Shape, "{}: expected images of 4 axes and rows of 5, not shapes {} and {}",
         operation, x.shape(), regions.shape());
  }
  if (!is_float(x.dtype())) fail(ErrorKind::DType, "{}: not defined for {}", operation, x.dtype());
  if (size.empty() || size.size() > 2 || std::ranges::min(size) < 1) {
    fail(ErrorKind::Value, "{}: the size must be one or two positive lengths, not {}", operation,
         size);
  }
  if (regions.size() == 0)
    return zeros({0, x.shape(1), size[0], size.back()}, x.dtype(), x.device());
  const auto numbers = regions.to_vector<double>();
  std::vector<Tensor> pooled;
  for (std::size_t at = 0; at < numbers.size(); at += 5) {
    std::array<double, 4> box{};
    std::ranges::transform(&numbers[at + 1], &numbers[at + 4] + 1, box.begin(),
                           [&](double value) { return value * scale; });
    const double image = numbers[at];
    if (!(image >= 0 && image < static_cast<double>(x.shape(0))) ||
        !std::ranges::all_of(box, [](double v) { return std::abs(v) <= kFarthestCoordinate; })) {
      fail(ErrorKind::Value, "{}: region {} names image {} of {}, or has a coordinate beyond {}",
           operation, at / 5, image, x.shape(0), kFarthestCoordinate);
    }
    pooled.push_back(pool(x[static_cast<std::int64_t>(image)],
                          RegionSide{box[1], box[3], size[0], x.shape(2)},
                          RegionSide{box[0], box[2], size.back(), x.shape(3)}));
  }
  return stack(pooled);
}

/// Published models were trained with cells whose edges are found in float32.
std::vector<Slice> whole_pixel_cells(const RegionSide& side) {
  const auto first = static_cast<float>(std::round(side.start));
  const float length = std::max(static_cast<float>(std::round(side.end)) - first + 1, 1.0F);
  const float step = length / static_cast<float>(side.cells);
  const auto within = [&](float edge) {
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(first + edge), 0, side.pixels);
  };
  std::vector<Slice> cells;
  cells.reserve(side.cells);
  for (std::int64_t cell = 0; cell < side.cells; ++cell) {
    cells.push_back({within(std::floor(static_cast<float>(cell) * step)),
                     within(std::ceil(static_cast<float>(cell + 1) * step))});
  }
  return cells;
}

/// Takes `(channel, a, b)` to `(channel, cell, a)`.
Tensor maxima_of_cells(const Tensor& x, const std::vector<Slice>& cells, std::int64_t origin) {
  std::vector<Tensor> maxima;
  maxima.reserve(cells.size());
  for (const Slice& cell : cells) {
    const Tensor part =
        x(ellipsis, Slice{cell.start.value_or(0) - origin, cell.stop.value_or(0) - origin});
    maxima.push_back(part.shape(2) == 0 ? zeros({x.shape(0), x.shape(1)}, x.dtype(), x.device())
                                        : max_with_indices(part, 2).values);
  }
  return stack(maxima, 1);
}

/// Each cell's weight on each of the pixels in `span`.
struct CellWeights {
  Slice span;
  Tensor weights;
};

CellWeights bilinear_cells(const RegionSide& side, std::optional<std::int64_t> samples,
                           bool aligned, const Tensor& image) {
  const double start = side.start - (aligned ? 0.5 : 0);
  const double length = aligned ? side.end - side.start : std::max(side.end - side.start, 1.0);
  const double step = length / static_cast<double>(side.cells);
  const double count = samples ? static_cast<double>(*samples) : std::ceil(step);
  const auto last = static_cast<double>(side.pixels - 1);
  const auto low =
      static_cast<std::int64_t>(std::clamp(std::min(start, start + length), 0.0, last));
  const auto high =
      static_cast<std::int64_t>(std::clamp(std::ceil(std::max(start, start + length)), 0.0, last));
  const std::int64_t width = high - low + 1;
  std::vector<double> weights(side.cells * width);
  for (std::int64_t cell = 0; cell < side.cells; ++cell) {
    for (std::int64_t i = 0; static_cast<double>(i) < count; ++i) {
      const double place =
          start + step * (static_cast<double>(cell) + (static_cast<double>(i) + 0.5) / count);
      if (place < -1 || place > last + 1) continue;
      const double offset =
          std::clamp(place - static_cast<double>(low), 0.0, static_cast<double>(width - 1));
      const auto before = static_cast<std::int64_t>(offset);
      const double share = offset - static_cast<double>(before);
      weights[cell * width + before] += (1 - share) / count;
      if (share > 0) weights[cell * width + before + 1] += share / count;
    }
  }
  return {{low, high + 1},
          tensor(weights).reshape({side.cells, width}).astype(image.dtype()).to(image.device())};
}

}  // namespace

Tensor roi_max_pool(const Tensor& x, const Tensor& regions, const Dims& size, double scale) {
  const auto pool = [](const Tensor& image, const RegionSide& down, const RegionSide& across) {
    const auto rows = whole_pixel_cells(down);
    const Tensor band = image(Slice{}, Slice{rows.front().start, rows.back().stop});
    const Tensor by_columns = maxima_of_cells(band, whole_pixel_cells(across), 0);
    return maxima_of_cells(by_columns, rows, rows.front().start.value_or(0));
  };
  return pool_regions(x, regions, size, scale, "roi_max_pool", pool);
}

Tensor roi_align(const Tensor& x, const Tensor& regions, const Dims& size, double scale,
                 std::optional<std::int64_t> samples, bool aligned) {
  if (samples && *samples < 1) {
    fail(ErrorKind::Value, "roi_align: samples must be positive, not {}", *samples);
  }
  const auto pool = [&](const Tensor& image, const RegionSide& down, const RegionSide& across) {
    const CellWeights rows = bilinear_cells(down, samples, aligned, image);
    const CellWeights columns = bilinear_cells(across, samples, aligned, image);
    return matmul(rows.weights,
                  matmul(image(Slice{}, rows.span, columns.span), columns.weights.T()));
  };
  return pool_regions(x, regions, size, scale, "roi_align", pool);
}

}  // namespace ndloom
