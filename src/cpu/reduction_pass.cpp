#include <algorithm>
#include <memory>
#include <span>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/passes.h"
#include "cpu/scratch.h"
#include "cpu/squares.h"

namespace ndloom::cpu {
namespace {

using kernel::ReduceOp;

/// A long axis is cut into chunks of about this many elements, whose results merge pairwise.
constexpr std::int64_t kChunk = 32 * kBlock;
/// Chunks of wide rows are this tall at least, which bounds the memory of partial results.
constexpr std::int64_t kLeastChunkRows = 64;
/// The most results that one piece of work accumulates.
constexpr std::int64_t kStrip = 4 * kBlock;

/// Work for one thread on elements in memory: enough for a reducer to read it as distant streams.
constexpr std::int64_t kBareGrain = 4 * kChunk;

Accumulators thread_accumulators() {
  std::byte* area = scratch(ScratchUse::Accumulators, kStrip * (kWidestElement + 8));
  return {area, reinterpret_cast<std::int64_t*>(area + kStrip * kWidestElement)};
}

/// Turns the totals of a mean or a norm into its results.
void complete(ReduceOp op, Accumulators sums, std::int64_t bytes, std::int64_t length) {
  const std::span parts(reinterpret_cast<double*>(sums.values), bytes / sizeof(double));
  if (op == ReduceOp::Mean) {
    for (double& part : parts) part /= static_cast<double>(length);
  } else if (op == ReduceOp::Norm) {
    for (double& part : parts) part = squares::root(part);
  }
}

/// The elements, if the program only reads them and they lie in its order.
const std::byte* bare_elements(const Routine& routine) {
  const kernel::Program& program = routine.program();
  const bool bare = program.steps.size() == 1 && program.inputs.size() == 1 &&
                    program.outputs.empty() && routine.input(0).in_memory() &&
                    routine.input(0).is_contiguous();
  return bare ? routine.input(0).address(0) : nullptr;
}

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
        slab_(reduced.length * reduced.inner),
        bare_(bare_elements(routine)) {}

  void run() const {
    if (bare_ != nullptr && reduced_.inner == 1 && reduced_.length <= kChunk) {
      run_bare_rows();
    } else if (slab_ <= kBlock) {
      run_small_slabs();
    } else {
      run_chunks();
    }
  }

 private:
  Accumulators at(Accumulators accumulators, std::int64_t index) const {
    return {accumulators.values + index * itemsize(accumulated_), accumulators.positions + index};
  }

  const void* bare_at(std::int64_t position) const { return bare_ + position * itemsize(dtype_); }

  const void* evaluate(Machine& machine, std::int64_t start, std::int64_t count) const {
    machine.run(start, count);
    return machine.elements(reduced_.value, count);
  }

  void run_bare_rows() const {
    const std::int64_t length = reduced_.length;
    parallel_for(reduced_.outer, std::min(kStrip, kBareGrain / length),
                 [&](std::int64_t begin, std::int64_t end) {
                   const Accumulators sums = thread_accumulators();
                   reducer_.clear(sums, end - begin);
                   reducer_.rows(sums, bare_at(begin * length), end - begin, length, 0);
                   finish(sums, begin, end - begin);
                 });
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
                       reduced_.length, reduced_.inner, reduced_.inner, 0);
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
        keep(at(partials, chunk * results + outer * inner + column), sums, width);
      }
    };
    if (bare_ != nullptr && inner == 1) {
      fold_bare_chunks(partials);
    } else {
      parallel_for(reduced_.outer * chunks * strips, ceil_div(routine_.grain(), rows * strip),
                   run_pieces);
    }
    if (chunks == 1) return;
    parallel_for(results, kBlock, [&](std::int64_t begin, std::int64_t end) {
      merge_pairwise(at(partials, begin), chunks, results, end - begin);
      finish(at(partials, begin), begin, end - begin);
    });
  }

  void keep(Accumulators kept, Accumulators sums, std::int64_t count) const {
    std::copy_n(sums.values, count * itemsize(accumulated_), kept.values);
    if (finds_position(reduced_.op)) std::copy_n(sums.positions, count, kept.positions);
  }

  /// Hands the reducer several chunks of a long row at once, as if they were rows.
  void fold_bare_chunks(Accumulators partials) const {
    const std::int64_t length = reduced_.length;
    const std::int64_t groups = ceil_div(length, kBareGrain);
    parallel_for(reduced_.outer * groups, 1, [&](std::int64_t piece, std::int64_t /*end*/) {
      const std::int64_t outer = piece / groups;
      const std::int64_t start = piece % groups * kBareGrain;
      const std::int64_t size = std::min(kBareGrain, length - start);
      const std::int64_t whole = size / kChunk;
      const std::int64_t origin = outer * length + start;
      const Accumulators sums = thread_accumulators();
      reducer_.clear(sums, whole + 1);
      reducer_.rows(sums, bare_at(origin), whole, kChunk, 0);
      reducer_.rows(at(sums, whole), bare_at(origin + whole * kChunk), 1, size % kChunk, 0);
      for (std::int64_t i = 0, chunk = start / kChunk; i * kChunk < size; ++i, ++chunk) {
        if (finds_position(reduced_.op)) sums.positions[i] += chunk * kChunk;
        keep(at(partials, chunk * reduced_.outer + outer), at(sums, i), 1);
      }
    });
  }

  /// Leaves in `sums` the results of `width` columns over the rows `[first, last)`.
  void fold_chunk(Machine& machine, Accumulators sums, std::int64_t origin, std::int64_t width,
                  std::int64_t first, std::int64_t last) const {
    const std::int64_t inner = reduced_.inner;
    if (inner > kBlock) {
      reducer_.clear(sums, width);
      if (bare_ != nullptr) {
        reducer_.columns(sums, bare_at(origin + first * inner), last - first, width, inner, first);
        return;
      }
      for (std::int64_t row = first; row < last; ++row) {
        for (std::int64_t column = 0; column < width; column += kBlock) {
          const std::int64_t count = std::min(kBlock, width - column);
          const void* values = evaluate(machine, origin + row * inner + column, count);
          reducer_.columns(at(sums, column), values, 1, count, count, row);
        }
      }
      return;
    }
    // Narrow rows would leave vectors part empty, so a block counts as one wide row, which is
    // folded afterwards. Positions cannot be found that way.
    const std::int64_t per_block = kBlock / inner;
    const bool widened = inner > 1 && !finds_position(reduced_.op);
    reducer_.clear(sums, widened ? per_block * inner : inner);
    if (bare_ != nullptr) {
      const std::int64_t joined = widened ? per_block : 1;
      const std::int64_t lines = (last - first) / joined;
      reducer_.columns(sums, bare_at(origin + first * inner), lines, joined * inner, joined * inner,
                       first);
      first += lines * joined;
    }
    for (std::int64_t row = first; row < last; row += per_block) {
      const std::int64_t rows = std::min(per_block, last - row);
      const void* values = evaluate(machine, origin + row * inner, rows * inner);
      if (inner == 1) {
        reducer_.rows(sums, values, 1, rows, row);
      } else if (widened) {
        reducer_.columns(sums, values, 1, rows * inner, rows * inner, row);
      } else {
        reducer_.columns(sums, values, rows, inner, inner, row);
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
    complete(reduced_.op, sums, count * itemsize(accumulated_), reduced_.length);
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
  /// Null unless the reducer can read the elements where they are.
  const std::byte* bare_;
};

}  // namespace

bool reduce_directly(const kernel::Operation& operation) {
  const Array& in = *operation.arguments[0].array;
  const Array& out = *operation.out;
  const ReduceOp op = operation.reduction->op;
  if (in.storage == nullptr || !in.row_major || !out.row_major || in.size > kChunk ||
      out.size > kStrip || in.dtype != operation.dtype || is_half(in.dtype) ||
      (accumulates(op) && !is_inexact(in.dtype) && in.dtype != DType::Int64)) {
    return false;
  }
  std::int64_t length = 1;
  std::int64_t inner = 1;
  for (std::size_t axis = 0; axis < in.shape.size(); ++axis) {
    if (in.shape[axis] == 1) continue;
    if (contains(operation.reduction->axes, axis)) {
      if (inner > 1) return false;
      length *= in.shape[axis];
    } else if (length > 1) {
      inner *= in.shape[axis];
    }
  }
  // A pass would add up anything else in another order.
  if (inner > 1 && (in.size > kBlock || out.size > inner)) return false;

  const Kernels& table = kernels();
  const Reducer& reducer = table.reducers[static_cast<std::size_t>(op)][in.dtype];
  const Accumulators sums = thread_accumulators();
  reducer.clear(sums, out.size);
  if (inner == 1) {
    reducer.rows(sums, in.data(), out.size, length, 0);
  } else {
    reducer.columns(sums, in.data(), length, inner, inner, 0);
  }
  const DType dtype = finds_position(op) ? DType::Int64 : kernel::accumulator_dtype(op, in.dtype);
  complete(op, sums, out.size * itemsize(dtype), length);
  const Stream results{finds_position(op) ? static_cast<void*>(sums.positions) : sums.values,
                       Stream::kAdvancing};
  table.cast[dtype][out.dtype](out.data(), &results, out.size);
  return true;
}

void run_reduction(const Routine& routine, const kernel::ReducedOutput& reduced) {
  ReductionPass(routine, reduced).run();
}

}  // namespace ndloom::cpu
