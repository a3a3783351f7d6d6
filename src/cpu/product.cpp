#include "cpu/product.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/geometry.h"
#include "core/promotion.h"
#include "core/thread_pool.h"

namespace ndloom::cpu {
namespace {

constexpr std::int64_t kPanelGrainBytes = std::int64_t{256} << 10;

}  // namespace

std::optional<Panels> Panels::find(const Array& matrix) {
  Panels panels(matrix, find_packed);
  return panels.packed_ ? std::optional(std::move(panels)) : std::nullopt;
}

Panels Panels::find_or_make(const Array& matrix) { return {matrix, find_or_pack}; }

Panels::Panels(const Array& matrix, Source source) : dtype_(matrix.dtype), depth_(matrix.shape[0]) {
  const std::int64_t width = kernels().panel_columns[compute_dtype(dtype_)];
  const std::int64_t size = itemsize(dtype_);
  const std::int64_t count = ceil_div(matrix.shape[1], width);
  const std::int64_t panel_bytes = depth_ * width * size;
  const auto pack = [&](std::byte* to) {
    parallel_for(count, ceil_div(kPanelGrainBytes, panel_bytes + 1), [&](auto begin, auto end) {
      for (std::int64_t panel = begin; panel < end; ++panel) {
        const std::int64_t columns = std::min(width, matrix.shape[1] - panel * width);
        if (columns < width) std::memset(to + panel * panel_bytes, 0, panel_bytes);
        kernels().copy[dtype_](to + panel * panel_bytes,
                               matrix.data() + panel * width * matrix.strides[1] * size,
                               {depth_, columns, width, 1, matrix.strides[0], matrix.strides[1]});
      }
    });
  };
  packed_ =
      source(matrix, {"matmul", {width}, static_cast<std::size_t>(count * panel_bytes)}, pack);
}

void Panels::supply(MatmulTile& tile, std::int64_t column) const {
  tile.b = packed_.get() + column * depth_ * itemsize(dtype_);
  tile.b_half = half_type(dtype_);
  tile.b_in_panels = true;
}

}  // namespace ndloom::cpu
