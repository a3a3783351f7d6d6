#include <algorithm>
#include <cmath>
#include <memory>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/passes.h"
#include "cpu/scratch.h"

namespace ndloom::cpu {
namespace {

using kernel::ReduceOp;

/// A long axis is cut into chunks of about this many elements, whose results merge pairwise.
constexpr std::int64_t kChunk = 32 * kBlock;
/// Chunks of wide rows are this tall at least, which bounds the memory of partial results.
constexpr std::int64_t kLeastChunkRows = 64;
/// The most results that one piece of work accumulates.
constexpr std::int64_t kStrip = 4 * kBlock;

/// Splits a reduction into pieces by its shape alone, so that the order of accumulation depends
/// neither on the threads nor on what was fused in front of it.
class ReductionPass {
 public:
  ReductionPass(const Routine& routine, const kernel::ReducedOutput& reduced)
      : routine_(routine),
        reduced_(reduced),
        out_(reduced.shape, reduced.access, routine.table()),
        dtype_(routine.program().steps[reduced.value].dtype),
        accumulated_(kernel::accumulator_dtype(reduced.op, dtype_)),
        reducer_(routine.table().reducers[static_cast<std::size_t>(reduced.op)][dtype_]),
        slab_(reduced.length * reduced.inner) {}

  void run() const {
    if (slab_ <= kBlock) {
      run_small_slabs();
    } else {
      run_chunks();
    }
  }

 private:
  Accumulators at(Accumulators accumulators, std::int64_t index) const {
    return {accumulators.values + index * itemsize(accumulated_), accumulators.positions + index};
  }

  static Accumulators thread_accumulators() {
    std::byte* area = scratch(ScratchUse::Accumulators, kStrip * (kWidestElement + 8));
    return {area, reinterpret_cast<std::int64_t*>(area + kStrip * kWidestElement)};
  }

  const void* evaluate(Machine& machine, std::int64_t start, std::int64_t count) const {
    machine.run(start, count);
    return machine.elements(reduced_.value, count);
  }

  /// Each block holds everything for one or more values of the outer index.
  void run_small_slabs() const {
    const std::int64_t per_block = kBlock / std::max<std::int64_t>(slab_, 1);
    const std::int64_t inner = reduced_.inner;
    const std::int64_t grain = per_block * (routine_.grain() / kBlock);
    parallel_for(reduced_.outer, grain, [&](std::int64_t begin, std::int64_t end) {
      Machine machine(routine_);
      const Accumulators sums = thread_accumulators();
      for (std::int64_t outer = begin; outer < end; outer += per_block) {
        const std::int64_t slabs = std::min(per_block, end - outer);
        reducer_.clear(sums, slabs * inner);
        if (slab_ > 0) fold_slabs(sums, evaluate(machine, outer * slab_, slabs * slab_), slabs);
        finish(sums, outer * inner, slabs * inner);
      }
    });
  }

  void fold_slabs(Accumulators sums, const void* values, std::int64_t slabs) const {
    if (reduced_.inner == 1) {
      reducer_.rows(sums, values, slabs, reduced_.length, 0);
      return;
    }
    for (std::int64_t i = 0; i < slabs; ++i) {
      reducer_.columns(at(sums, i * reduced_.inner),
                       static_cast<const std::byte*>(values) + i * slab_ * itemsize(dtype_),
                       reduced_.length, reduced_.inner, 0);
    }
  }

  /// A piece is one outer index, one strip of inner indices and one chunk of the reduced axis.
  void run_chunks() const {
    const std::int64_t inner = reduced_.inner;
    const std::int64_t strip = std::min(inner, kStrip);
    const std::int64_t strips = ceil_div(inner, strip);
    const std::int64_t rows = std::min(reduced_.length, std::max(kLeastChunkRows, kChunk / strip));
    const std::int64_t chunks = ceil_div(reduced_.length, rows);
    const std::int64_t results = reduced_.outer * inner;

    const std::int64_t partial_count = chunks == 1 ? 0 : chunks * results;
    const auto partial_values =
        std::make_unique_for_overwrite<std::byte[]>(partial_count * itemsize(accumulated_));
    const auto partial_positions = std::make_unique_for_overwrite<std::int64_t[]>(partial_count);
    const Accumulators partials{partial_values.get(), partial_positions.get()};

    const auto run_pieces = [&](std::int64_t begin, std::int64_t end) {
      Machine machine(routine_);
      const Accumulators sums = thread_accumulators();
      for (std::int64_t piece = begin; piece < end; ++piece) {
        const std::int64_t column = piece % strips * strip;
        const std::int64_t chunk = piece / strips % chunks;
        const std::int64_t outer = piece / strips / chunks;
        const std::int64_t width = std::min(strip, inner - column);
        fold_chunk(machine, sums, outer * slab_ + column, width, chunk * rows,
                   std::min(reduced_.length, (chunk + 1) * rows));
        if (chunks == 1) {
          finish(sums, outer * inner + column, width);
          continue;
        }
        const Accumulators kept = at(partials, chunk * results + outer * inner + column);
        std::copy_n(sums.values, width * itemsize(accumulated_), kept.values);
        if (finds_position(reduced_.op)) std::copy_n(sums.positions, width, kept.positions);
      }
    };
    parallel_for(reduced_.outer * chunks * strips, ceil_div(routine_.grain(), rows * strip),
                 run_pieces);
    if (chunks == 1) return;
    parallel_for(results, kBlock, [&](std::int64_t begin, std::int64_t end) {
      merge_pairwise(at(partials, begin), chunks, results, end - begin);
      finish(at(partials, begin), begin, end - begin);
    });
  }

  /// Leaves in `sums` the results of `width` columns over the rows `[first, last)`.
  void fold_chunk(Machine& machine, Accumulators sums, std::int64_t origin, std::int64_t width,
                  std::int64_t first, std::int64_t last) const {
    const std::int64_t inner = reduced_.inner;
    if (inner > kBlock) {
      reducer_.clear(sums, width);
      for (std::int64_t row = first; row < last; ++row) {
        for (std::int64_t column = 0; column < width; column += kBlock) {
          const std::int64_t count = std::min(kBlock, width - column);
          const void* values = evaluate(machine, origin + row * inner + column, count);
          reducer_.columns(at(sums, column), values, 1, count, row);
        }
      }
      return;
    }
    // Narrow rows would leave vectors part empty, so a block counts as one wide row, which is
    // folded afterwards. Positions cannot be found that way.
    const std::int64_t per_block = kBlock / inner;
    const bool widened = inner > 1 && !finds_position(reduced_.op);
    reducer_.clear(sums, widened ? per_block * inner : inner);
    for (std::int64_t row = first; row < last; row += per_block) {
      const std::int64_t rows = std::min(per_block, last - row);
      const void* values = evaluate(machine, origin + row * inner, rows * inner);
      if (inner == 1) {
        reducer_.rows(sums, values, 1, rows, row);
      } else if (widened) {
        reducer_.columns(sums, values, 1, rows * inner, row);
      } else {
        reducer_.columns(sums, values, rows, inner, row);
      }
    }
    for (std::int64_t rows = widened ? per_block : 1; rows > 1; rows = ceil_div(rows, 2)) {
      reducer_.merge(sums, at(sums, ceil_div(rows, 2) * inner), rows / 2 * inner);
    }
  }

  /// Merges neighbours, the later into the earlier, so that the first of equal extremes wins.
  void merge_pairwise(Accumulators partials, std::int64_t count, std::int64_t pitch,
                      std::int64_t width) const {
    for (std::int64_t gap = 1; gap < count; gap *= 2) {
      for (std::int64_t i = 0; i + gap < count; i += 2 * gap) {
        reducer_.merge(at(partials, i * pitch), at(partials, (i + gap) * pitch), width);
      }
    }
  }

  void finish(Accumulators sums, std::int64_t first, std::int64_t count) const {
    if (finds_position(reduced_.op)) {
      out_.scatter(sums.positions, first, count);
      return;
    }
    auto* parts = reinterpret_cast<double*>(sums.values);
    const std::int64_t part_count = count * itemsize(accumulated_) / 8;
    if (reduced_.op == ReduceOp::Mean) {
      const auto length = static_cast<double>(reduced_.length);
      for (std::int64_t i = 0; i < part_count; ++i) parts[i] /= length;
    } else if (reduced_.op == ReduceOp::Norm) {
      for (std::int64_t i = 0; i < part_count; ++i) parts[i] = std::sqrt(parts[i]);
    }
    const DType dtype = reduced_.access.dtype;
    const Stream stream{sums.values, Stream::kAdvancing};
    const Loop cast = routine_.table().cast[accumulated_][dtype];
    if (out_.is_contiguous()) {
      cast(out_.address(first), &stream, count);
      return;
    }
    std::byte* converted = scratch(ScratchUse::Tiles, count * itemsize(dtype));
    cast(converted, &stream, count);
    out_.scatter(converted, first, count);
  }

  const Routine& routine_;
  const kernel::ReducedOutput& reduced_;
  Walker out_;
  DType dtype_;
  DType accumulated_;
  const Reducer& reducer_;
  /// Positions for each value of the outer index.
  std::int64_t slab_;
};

}  // namespace

void run_reduction(const Routine& routine, const kernel::ReducedOutput& reduced) {
  ReductionPass(routine, reduced).run();
}

}  // namespace ndloom::cpu
