// A merge sort. In each round, every element finds its place in the merged run by a binary search
// of the neighbouring run.

#include <utility>

#include "core/fail.h"
#include "core/geometry.h"
#include "gpu/queue.h"
#include "gpu/source.h"

namespace ndloom::gpu {
namespace {

constexpr std::int64_t kEntryBytes = 16;
/// In place of a run's length: the first and the last step.
constexpr std::int64_t kNumber = 0;
constexpr std::int64_t kDeliver = -1;

constexpr std::string_view kDefinitions = R"(
typedef struct { i64 position; T value; } Entry;
FUNCTION bool precedes(T a, T b, bool descending) {
  const T low = descending ? b : a, high = descending ? a : b;
  return low < high || (low == low && high != high);
}
)";

constexpr std::string_view kSortBody = R"(  const i64 item = (i64)GROUP * THREADS + THREAD;
  const i64 length = W[2], run = W[3], first = W[5], count = W[6];
  if (item >= W[0]) return;
  const i64 place = item % length, row = item - place;
  if (run == 0) {
    to[item].position = place;
    to[item].value = in[W[1] + item];
    return;
  }
  const Entry own = from[item];
  if (run < 0) {
    const i64 kept = item / length * count + place - first;
    if (place < first || place >= first + count) return;
    if (W[7]) ((GLOBAL i64*)out)[kept] = own.position; else out[kept] = own.value;
    return;
  }
  const bool later = (place & run) != 0;
  const i64 neighbour = (place ^ run) & ~(run - 1);
  i64 low = 0, high = length - neighbour < run ? length - neighbour : run;
  while (low < high) {
    const i64 middle = (low + high) / 2;
    const T other = from[row + neighbour + middle].value;
    const bool goes_first = later ? !precedes(own.value, other, W[4]) : precedes(other, own.value, W[4]);
    if (goes_first) low = middle + 1; else high = middle;
  }
  to[row + (place & ~run) + low] = own;
)";

}  // namespace

void run_sort(Queue& queue, const kernel::SortCall& call, void* out) {
  const std::int64_t size = call.in.outer * call.in.length;
  const Queue::Scratch one(queue, size * kEntryBytes);
  const Queue::Scratch other(queue, size * kEntryBytes);
  void* from = one.buffer();
  void* to = other.buffer();
  const auto source = [&]() -> Queue::Source {
    return {text("{}typedef {} T;{}", prelude_source(), type_name(call.dtype), kDefinitions),
            "GLOBAL const T* in, GLOBAL const Entry* from, GLOBAL Entry* to, GLOBAL T* out, ",
            std::string(kSortBody)};
  };
  const auto step = [&](std::int64_t run) {
    queue.run(text("o{}", call.dtype), source,
              {ceil_div(size, kThreads),
               {call.in.storage->data(), from, to, out},
               {size, call.in.offset, call.in.length, run, call.descending ? 1 : 0, call.first,
                call.count, call.positions ? 1 : 0}});
    std::swap(from, to);
  };
  step(kNumber);
  for (std::int64_t run = 1; run < call.in.length; run *= 2) step(run);
  step(kDeliver);
}

}  // namespace ndloom::gpu
