#include <algorithm>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/passes.h"

namespace ndloom::cpu {
namespace {

/// Multiply-adds that are worth handing to another thread.
constexpr std::int64_t kGrainWork = std::int64_t{1} << 19;
/// Tiles for each thread, so that one slow thread leaves little undone.
constexpr std::int64_t kTilesPerThread = 4;
constexpr std::int64_t kTileColumns = 256;
/// Each tile packs its own part of `b`, which short tiles would not repay.
constexpr std::int64_t kLeastBalancingRows = 192;

const std::byte* matrix_at(const kernel::Matrices& matrices, const kernel::MatmulCall& call,
                           std::int64_t index) {
  std::int64_t offset = matrices.offset;
  for (std::size_t axis = call.batch.size(); axis-- > 0;) {
    offset += index % call.batch[axis] * matrices.batch_strides[axis];
    index /= call.batch[axis];
  }
  return static_cast<const std::byte*>(matrices.storage->data()) + offset * itemsize(call.dtype);
}

struct Tiling {
  std::int64_t rows;
  std::int64_t columns;
};

/// Free to depend on the thread count, because no element's result depends on its tile.
Tiling choose_tiling(std::int64_t m, std::int64_t n, std::int64_t work, std::int64_t matrices) {
  if (work < 2 * kGrainWork) return {m, n};
  const std::int64_t threads = ThreadPool::instance().size();
  if (threads == 1 || matrices >= threads * kTilesPerThread) return {m, n};
  const std::int64_t busy = std::min(ceil_div(threads, matrices), work / kGrainWork);
  const std::int64_t balanced = std::min(busy * kTilesPerThread, work / kGrainWork);
  const std::int64_t across =
      m == 1 ? balanced : round_up(ceil_div(n, kTileColumns), n >= 2 * m ? busy : 1);
  const std::int64_t columns = round_up(ceil_div(n, across), kMatmulColumnUnit);
  const std::int64_t strips = ceil_div(n, columns);
  std::int64_t down = std::max(ceil_div(busy, strips),
                               std::min(ceil_div(balanced, strips), m / kLeastBalancingRows));
  while (strips * down % busy != 0 && strips * down < balanced) ++down;
  return {round_up(ceil_div(m, down), kMatmulRowUnit), columns};
}

}  // namespace

void run_matmul(const kernel::MatmulCall& call) {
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

  const Matmul multiply = (m == 1 ? kernels().vector_matmul : kernels().matmul)[call.dtype];
  const std::int64_t size = itemsize(call.dtype);
  const std::int64_t matrices = product(call.batch);
  // Few rows leave the product waiting for memory, so they count as more.
  const std::int64_t work = std::max<std::int64_t>(m, 8) * std::max<std::int64_t>(n, 16) * call.k;
  const Tiling tiling = choose_tiling(m, n, work, matrices);
  const std::int64_t down = ceil_div(m, tiling.rows);
  const std::int64_t across = ceil_div(n, tiling.columns);

  const auto run_tiles = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t tile = begin; tile < end; ++tile) {
      const std::int64_t column = tile % across * tiling.columns;
      const std::int64_t row = tile / across % down * tiling.rows;
      const std::int64_t matrix = tile / across / down;
      multiply(
          {std::min(tiling.rows, m - row), std::min(tiling.columns, n - column), call.k,
           matrix_at(left, call, matrix) + row * a_row * size, a_row, a_column,
           matrix_at(right, call, matrix) + column * b_column * size, b_row, b_column,
           static_cast<std::byte*>(call.out->data()) + ((matrix * m + row) * n + column) * size,
           n});
    }
  };
  parallel_for(matrices * down * across, ceil_div(kGrainWork, work), run_tiles);
}

}  // namespace ndloom::cpu
