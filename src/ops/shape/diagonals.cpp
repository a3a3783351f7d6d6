// Diagonal and triangular matrices.

#include <algorithm>
#include <limits>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/statistics.h"
#include "ops/support/submit.h"

namespace ndloom {
namespace {

Tensor triangle(const Tensor& x, std::int64_t k, bool lower, std::string_view operation) {
  if (x.ndim() < 2) fail(ErrorKind::Shape, "{}: shape {} is no matrix", operation, x.shape());
  const auto positions = [&](std::int64_t count) {
    return arange(0, count, 1, DType::Int64, x.device());
  };
  const Tensor above = positions(x.shape(-1)) - positions(x.shape(-2))(Slice{}, newaxis);
  return where(lower ? above <= k : above >= k, x, false);
}

Tensor triangle_indices(std::int64_t rows, std::int64_t columns, std::int64_t k, bool lower,
                        Device device, std::string_view operation) {
  if (checked_size({rows, columns}, operation) == 0) return empty({2, 0}, DType::Int64, device);
  const Tensor each_row = arange(0, rows, 1, {}, device);
  const Tensor border = clamp(each_row + (std::clamp(k, -rows, columns) + lower), 0, columns);
  const Tensor counts = lower ? border : columns - border;
  // A row's last place lies just before the border, or before the matrix's edge.
  const Tensor shifts = (lower ? border : full_like(border, columns)) - cumulative_sum(counts);
  const Tensor row = repeat(each_row, counts);
  return stack({row, arange(0, row.size(), 1, {}, device) + take(shifts, row)});
}

Tensor on_diagonal(const Tensor& x, std::int64_t k, const Dims& axes, std::string_view operation) {
  constexpr std::int64_t kBeyondMemory = std::int64_t{1} << 40;
  const std::int64_t side = x.shape(-1) + std::abs(std::clamp(k, -kBeyondMemory, kBeyondMemory));
  Shape shape(x.shape().size() + 1, side);
  const AxisSet plane = normalize_axes(axes, shape.size(), operation);
  for (std::size_t axis = 0, taken = 0; axis < shape.size(); ++axis) {
    if (!contains(plane, axis)) shape[axis] = x.shape()[taken++];
  }
  Tensor result = zeros(shape, x.dtype(), x.device());
  diagonal(moveaxis(result, axes, {-2, -1}), k).assign(x);
  return result;
}

}  // namespace

Tensor diag(const Tensor& x, std::int64_t k) {
  if (x.ndim() == 2) return copy(diagonal(x, k));
  if (x.ndim() != 1)
    fail(ErrorKind::Shape, "diag: shape {} is neither a vector nor a matrix", x.shape());
  return on_diagonal(x, k, {0, 1}, "diag");
}

Tensor diag_embed(const Tensor& x, std::int64_t k, const Dims& axes) {
  if (x.ndim() == 0) fail(ErrorKind::Axis, "diag_embed: a tensor with no axes holds no diagonal");
  if (axes.size() != 2) fail(ErrorKind::Axis, "diag_embed: expected two axes, not {}", axes);
  return on_diagonal(x, k, axes, "diag_embed");
}

Tensor block_diag(const std::vector<Tensor>& blocks) {
  if (blocks.empty()) fail(ErrorKind::Value, "block_diag: there must be at least one block");
  const auto height = [](const Tensor& block) { return block.ndim() == 2 ? block.shape(0) : 1; };
  const auto width = [](const Tensor& block) { return block.ndim() > 0 ? block.shape(-1) : 1; };
  std::int64_t columns = 0;
  DType dtype = blocks[0].dtype();
  for (const Tensor& block : blocks) {
    if (block.ndim() > 2)
      fail(ErrorKind::Shape, "block_diag: shape {} has more than two axes", block.shape());
    ops::check_same_device(blocks[0].device(), block.device(), "block_diag");
    dtype = promote(dtype, block.dtype(), "block_diag");
    columns += width(block);
  }
  // Joined rather than written in turn, since the gradient of each write would cost the whole.
  std::vector<Tensor> bands;
  std::int64_t left = 0;
  for (const Tensor& block : blocks) {
    const std::int64_t right = columns - left - width(block);
    bands.push_back(
        pad(block.reshape({height(block), width(block)}).astype(dtype), {{0, 0}, {left, right}}));
    left += width(block);
  }
  return concat(bands);
}

Tensor tril(const Tensor& x, std::int64_t k) { return triangle(x, k, true, "tril"); }

Tensor triu(const Tensor& x, std::int64_t k) { return triangle(x, k, false, "triu"); }

Tensor band_part(const Tensor& x, std::int64_t lower, std::int64_t upper) {
  constexpr std::int64_t kAll = std::numeric_limits<std::int64_t>::max();
  const Tensor above = triangle(x, lower < 0 ? -kAll : -lower, false, "band_part");
  return triangle(above, upper < 0 ? kAll : upper, true, "band_part");
}

Tensor tril_indices(std::int64_t rows, std::int64_t columns, std::int64_t k, Device device) {
  return triangle_indices(rows, columns, k, true, device, "tril_indices");
}

Tensor triu_indices(std::int64_t rows, std::int64_t columns, std::int64_t k, Device device) {
  return triangle_indices(rows, columns, k, false, device, "triu_indices");
}

}  // namespace ndloom
