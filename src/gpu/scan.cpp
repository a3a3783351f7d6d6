// Each thread scans one chunk of one line. The chunks' totals are scanned the same way first, so
// that each chunk knows where to start.

#include <algorithm>

#include "core/fail.h"
#include "core/geometry.h"
#include "gpu/queue.h"
#include "gpu/source.h"

namespace ndloom::gpu {
namespace {

constexpr std::int64_t kChunk = 32;
/// With this many lines side by side, the device is busy without chunks.
constexpr std::int64_t kEnoughLines = 1 << 16;

enum Stage : std::int8_t { kTotals, kWhole, kFromTotals };

constexpr std::string_view kScanBody = R"(  const i64 item = (i64)GROUP * THREADS + THREAD;
  const i64 length = W[2], inner = W[3], rows = W[4], chunks = W[5], stage = W[6];
  if (item >= W[0]) return;
  const i64 chunk = item / inner % chunks;
  const i64 count = length - chunk * rows < rows ? length - chunk * rows : rows;
  i64 at = (item / inner / chunks * length + chunk * rows) * inner + item % inner;
  Total total = WIDEN(in[W[1] + at]);
  if (stage == 2 && chunk > 0) total = COMBINE(totals[item - inner], total);
  for (i64 row = 1; ; ++row) {
    if (stage != 0) out[at] = NARROW(total);
    if (row == count) break;
    at += inner;
    total = COMBINE(total, WIDEN(in[W[1] + at]));
  }
  if (stage == 0) totals[item] = total;
)";

kernel::Op combining(kernel::ReduceOp op) {
  if (op == kernel::ReduceOp::Max) return kernel::Op::Maximum;
  return op == kernel::ReduceOp::Sum ? kernel::Op::Add : kernel::Op::Multiply;
}

/// `out` may be `in`.
void scan(Queue& queue, kernel::ReduceOp op, DType dtype, const kernel::Slabs& slabs, void* in,
          void* out) {
  const DType total = kernel::accumulator_dtype(op, dtype);
  const std::int64_t rows = slabs.inner >= kEnoughLines ? slabs.length : kChunk;
  const std::int64_t chunks = ceil_div(slabs.length, rows);
  const std::int64_t items = slabs.outer * chunks * slabs.inner;
  const Queue::Scratch totals(queue, chunks == 1 ? 1 : items * itemsize(total));
  const auto source = [&]() -> Queue::Source {
    Functions functions;
    const std::string names = text(
        "typedef {} T;\ntypedef {} Total;\n#define WIDEN {}\n#define NARROW {}\n#define COMBINE "
        "{}\n",
        type_name(dtype), type_name(total), functions.cast(dtype, total),
        functions.cast(total, dtype), functions.operation(combining(op), total));
    return {functions.text() + names, "GLOBAL const T* in, GLOBAL T* out, GLOBAL Total* totals, ",
            std::string(kScanBody)};
  };
  const auto run = [&](Stage stage) {
    queue.run(text("s{} {}", to_string(op), dtype), source,
              {ceil_div(items, kThreads),
               {in, out, totals.buffer()},
               {items, slabs.offset, slabs.length, slabs.inner, rows, chunks, stage}});
  };
  if (chunks > 1) {
    run(kTotals);
    scan(queue, op, total, {nullptr, 0, slabs.outer, chunks, slabs.inner}, totals.buffer(),
         totals.buffer());
  }
  run(chunks > 1 ? kFromTotals : kWhole);
}

}  // namespace

void run_scan(Queue& queue, const kernel::Scan& call, const kernel::Operands& operands) {
  const Array& in = operands.input();
  scan(queue, call.op, in.dtype, kernel::slabs_of(in, call.axis), in.storage->data(),
       operands.output().storage->data());
}

}  // namespace ndloom::gpu
