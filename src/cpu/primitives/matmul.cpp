#include <algorithm>
#include <optional>
#include <utility>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/epilogue.h"
#include "cpu/kernels.h"
#include "cpu/primitives/registration.h"
#include "cpu/product.h"
#include "kernel/primitives/matmul.h"

namespace ndloom::cpu {
namespace {

/// Multiply-adds that are worth handing to another thread.
constexpr std::int64_t kGrainWork = std::int64_t{1} << 17;
/// Tiles for each thread, so that one slow thread leaves little undone.
constexpr std::int64_t kTilesPerThread = 4;
/// The least work in each of those extra tiles.
constexpr std::int64_t kBalancingWork = 4 * kGrainWork;
constexpr std::int64_t kTileColumns = 256;
/// Each tile packs its own part of `b`, which short tiles would not repay.
constexpr std::int64_t kLeastBalancingRows = 192;
/// A tile that has an epilogue is no taller than this, so that it is still in cache for that.
constexpr std::int64_t kMostFinishedRows = 384;
/// A smaller `b` is packed sooner than it is found, and more rows repay packing it anew.
constexpr std::int64_t kLeastKeptElements = std::int64_t{1} << 13;
constexpr std::int64_t kMostRowsForKeeping = 1024;

const std::byte* matrix_at(const kernel::Matrices& matrices, const kernel::MatmulCall& call,
                           std::int64_t index) {
  std::int64_t offset = matrices.offset;
  for (std::size_t axis = call.batch.size(); axis-- > 0;) {
    offset += index % call.batch[axis] * matrices.batch_strides[axis];
    index /= call.batch[axis];
  }
  return static_cast<const std::byte*>(matrices.storage->data()) +
         offset * itemsize(matrices.dtype);
}

/// An axis cut as evenly as whole units allow.
class Cuts {
 public:
  Cuts(std::int64_t length, std::int64_t unit, std::int64_t parts)
      : length_(length),
        unit_(unit),
        units_(ceil_div(length, unit)),
        parts_(std::min(parts, units_)) {}

  std::int64_t parts() const { return parts_; }
  std::int64_t start(std::int64_t part) const {
    return part == 0 ? 0 : part == parts_ ? length_ : units_ * part / parts_ * unit_;
  }

 private:
  std::int64_t length_;
  std::int64_t unit_;
  std::int64_t units_;
  std::int64_t parts_;
};

/// How many tiles there are down and across. That is free to depend on the thread count, because
/// no element's result depends on its tile.
std::pair<std::int64_t, std::int64_t> count_tiles(std::int64_t m, std::int64_t n, std::int64_t work,
                                                  std::int64_t matrices) {
  if (work < 3 * kGrainWork) return {1, 1};
  const std::int64_t threads = ThreadPool::instance().size();
  if (threads == 1 || matrices >= threads * kTilesPerThread) return {1, 1};
  const std::int64_t busy = std::min(ceil_div(threads, matrices), work / kGrainWork);
  const std::int64_t balanced = std::clamp(work / kBalancingWork, busy, busy * kTilesPerThread);
  const std::int64_t wanted =
      m == 1 ? balanced : round_up(ceil_div(n, kTileColumns), n >= 2 * m ? busy : 1);
  const std::int64_t across = std::min(wanted, ceil_div(n, kMatmulColumnUnit));
  std::int64_t down = std::max(ceil_div(busy, across),
                               std::min(ceil_div(balanced, across), m / kLeastBalancingRows));
  while (across * down % busy != 0 && across * down < balanced) ++down;
  return {down, across};
}

/// The panels of a `b` that serves the whole batch, if earlier products have left them.
std::optional<Panels> kept_panels(const kernel::MatmulCall& call) {
  const kernel::Matrices& b = call.b;
  if (kind_of(call.dtype) != DTypeKind::Float || call.n < kMatmulColumnUnit ||
      call.m > kMostRowsForKeeping || call.k * call.n < kLeastKeptElements ||
      std::ranges::any_of(b.batch_strides, [](auto stride) { return stride != 0; })) {
    return std::nullopt;
  }
  return Panels::find(
      {b.storage, b.offset, {call.k, call.n}, {b.row_stride, b.column_stride}, b.dtype});
}

void run_matmul(const kernel::MatmulCall& call, const Epilogue& epilogue) {
  // A matrix times a column is computed as that column, transposed, times the matrix's transpose.
  const bool flipped = call.n == 1;
  const kernel::Matrices& left = flipped ? call.b : call.a;
  const kernel::Matrices& right = flipped ? call.a : call.b;
  const std::int64_t m = flipped ? 1 : call.m;
  const std::int64_t n = flipped ? call.m : call.n;
  const std::int64_t a_row = flipped ? left.column_stride : left.row_stride;
  const std::int64_t a_column = flipped ? left.row_stride : left.column_stride;
  const std::int64_t b_row = flipped ? right.column_stride : right.row_stride;
  const std::int64_t b_column = flipped ? right.row_stride : right.column_stride;

  const bool by_dots = m == 1 && b_row == 1;
  const Matmul multiply = (by_dots ? kernels().vector_matmul : kernels().matmul)[call.dtype];
  const std::int64_t size = itemsize(call.dtype);
  const std::int64_t matrices = product(call.batch);
  // Few rows leave the product waiting for memory, so they count as more.
  const std::int64_t work = std::max<std::int64_t>(m, 8) * std::max<std::int64_t>(n, 16) * call.k;
  auto tiles = count_tiles(m, n, work, matrices);
  if (epilogue && m > kMatmulRowUnit && m * n > kMostFinishedRows * kTileColumns) {
    tiles = {std::max(tiles.first, ceil_div(m, kMostFinishedRows)),
             std::max(tiles.second, ceil_div(n, kTileColumns))};
  }
  const Cuts rows(m, kMatmulRowUnit, tiles.first);
  const Cuts columns(n, kMatmulColumnUnit, tiles.second);
  const std::optional<Panels> panels = by_dots ? std::nullopt : kept_panels(call);
  const std::int64_t down = rows.parts();
  const std::int64_t across = columns.parts();

  const auto run_tiles = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t tile = begin; tile < end; ++tile) {
      const std::int64_t column = columns.start(tile % across);
      const std::int64_t row = rows.start(tile / across % down);
      const std::int64_t matrix = tile / across / down;
      const std::int64_t start = (matrix * m + row) * n + column;
      MatmulTile part{rows.start(tile / across % down + 1) - row,
                      columns.start(tile % across + 1) - column,
                      call.k,
                      matrix_at(left, call, matrix) + row * a_row * itemsize(left.dtype),
                      a_row,
                      a_column,
                      matrix_at(right, call, matrix) + column * b_column * itemsize(right.dtype),
                      b_row,
                      b_column,
                      static_cast<std::byte*>(call.out->data()) + start * size,
                      n,
                      half_type(left.dtype),
                      half_type(right.dtype)};
      if (panels) panels->supply(part, column);
      multiply(part);
      epilogue.finish(start, part.n, part.m, n);
    }
  };
  parallel_for(matrices * down * across, ceil_div(kGrainWork, work), run_tiles);
}

}  // namespace

void add_matmul(kernel::Backend& backend) {
  backend.add_kernel<kernel::Matmul>([](const auto& /*matmul*/, const kernel::Operands& operands) {
    run_matmul(kernel::MatmulCall(operands), Epilogue(operands));
  });
}

}  // namespace ndloom::cpu
