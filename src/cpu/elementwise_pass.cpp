#include <algorithm>
#include <cstdlib>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/passes.h"
#include "cpu/scratch.h"

namespace ndloom::cpu {
namespace {

/// A tile takes whole cache lines from each column of a transposed input, and fits in L2.
constexpr std::int64_t kTileRows = 32;
constexpr std::int64_t kTileColumns = 512;
/// Keeps a tile's rows from falling in the same cache sets.
constexpr std::int64_t kTilePadding = 16;

void run_linear(const Routine& routine) {
  const std::int64_t size = routine.program().size;
  const std::int64_t run = routine.run_length();
  const std::int64_t grain = routine.grain();
  parallel_for(
      size, run < grain ? round_up(grain, run) : grain,
      [&](std::int64_t begin, std::int64_t end) { Machine(routine).run_span(begin, end - begin); });
}

/// Transposes a tile of each transposed input into cache, then runs the tile row by row.
void run_tiled(const Routine& routine) {
  const kernel::Program& program = routine.program();
  const std::size_t row_axis = program.shape.size() - 2;
  const std::int64_t rows = program.shape[row_axis];
  const std::int64_t columns = program.shape.back();
  const std::int64_t tiles_down = ceil_div(rows, kTileRows);
  const std::int64_t tiles_across = ceil_div(columns, kTileColumns);
  const std::int64_t pitch = std::min(columns, kTileColumns) + kTilePadding;

  struct Staged {
    std::size_t input;
    std::int64_t offset;
  };
  SmallVector<Staged, 4> staged;
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    const Strides& strides = program.inputs[i].strides;
    if (routine.input(i).in_memory() && std::abs(strides[row_axis]) == 1 &&
        std::abs(strides.back()) > 1) {
      staged.push_back({i, bytes});
      bytes += kTileRows * pitch * routine.input(i).element_size();
    }
  }

  const std::int64_t tiles = program.size / (rows * columns) * tiles_down * tiles_across;
  const std::int64_t tile_size = std::min(rows, kTileRows) * std::min(columns, kTileColumns);
  parallel_for(tiles, ceil_div(routine.grain(), tile_size),
               [&](std::int64_t first, std::int64_t last) {
                 Machine machine(routine);
                 std::byte* area = scratch(ScratchUse::Tiles, bytes);
                 for (std::int64_t tile = first; tile < last; ++tile) {
                   const std::int64_t column = tile % tiles_across * kTileColumns;
                   const std::int64_t row = tile / tiles_across % tiles_down * kTileRows;
                   const std::int64_t start =
                       (tile / tiles_across / tiles_down * rows + row) * columns + column;
                   const std::int64_t height = std::min(kTileRows, rows - row);
                   const std::int64_t width = std::min(kTileColumns, columns - column);
                   for (const auto [input, offset] : staged) {
                     const Walker& walker = routine.input(input);
                     const Strides& strides = program.inputs[input].strides;
                     walker.copy()(area + offset, walker.address(start),
                                   {height, width, pitch, 1, strides[row_axis], strides.back()});
                   }
                   for (std::int64_t i = 0; i < height; ++i) {
                     for (const auto [input, offset] : staged) {
                       machine.provide(
                           input, area + offset + i * pitch * routine.input(input).element_size());
                     }
                     machine.run(start + i * columns, width);
                   }
                 }
               });
}

}  // namespace

void run_elementwise(const Routine& routine) {
  const kernel::Program& program = routine.program();
  if (program.size <= kBlock) {
    Machine(routine).run(0, program.size);
  } else if (program.transposes) {
    run_tiled(routine);
  } else {
    run_linear(routine);
  }
}

}  // namespace ndloom::cpu
