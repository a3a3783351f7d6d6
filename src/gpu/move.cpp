// One thread for each packed element. For a scatter the offsets are sorted first, and one thread
// serves each run of equal ones in the list's order, so no result depends on timing.

#include "core/fail.h"
#include "core/geometry.h"
#include "gpu/generator.h"

namespace ndloom::gpu {
namespace {

using kernel::Direction;

constexpr std::string_view kMoveSetUp = R"(  typedef u64 INDEX;
  const i64 item = (i64)GROUP * THREADS + THREAD, count = W[1], inner = W[2];
  if (item >= W[0]) return;
  i64 entry = item / inner % count;
  packed += W[3] + item - entry * inner;
#define LISTED(entry) (W[4] ? order[entry] : entry)
  const i64 offset = offsets[LISTED(entry)];
)";
constexpr std::string_view kGather = "  packed[entry * inner] = *target;\n";
constexpr std::string_view kScatter = R"(
  if (W[4] && entry + 1 < count && offsets[order[entry + 1]] == offset) return;
  *target = packed[LISTED(entry) * inner];
)";
constexpr std::string_view kScatterAdd = R"(
  if (W[4] && entry > 0 && offsets[order[entry - 1]] == offset) return;
  T total = *target;
  do {
    total = ADD(total, packed[LISTED(entry) * inner]);
  } while (W[4] && ++entry < count && offsets[order[entry]] == offset);
  *target = total;
)";

}  // namespace

void run_move(Queue& queue, const kernel::MoveCall& call) {
  const bool sorted = call.direction != Direction::Gather && !call.distinct;
  const Queue::Scratch order(queue, sorted ? call.count * sizeof(std::int64_t) : 1);
  if (sorted) {
    run_sort(queue,
             {{.positions = true},
              DType::Int64,
              {call.offsets, 0, 1, call.count, 1},
              call.count,
              nullptr},
             order.buffer());
  }
  const std::int64_t inner = product(call.inner);
  const std::int64_t size = product(call.outer) * call.count * inner;
  Launch launch{ceil_div(size, kThreads),
                {call.packed->data(), call.strided->data(), call.offsets->data(), order.buffer()},
                {size, call.count, inner, call.packed_offset, sorted ? 1 : 0}};
  const std::size_t lengths_word = launch.words.size();
  const std::size_t rank = call.outer.size() + call.inner.size();
  const auto add_words = [&](const Dims& first, const Dims& second) {
    for (const Dims* dims : {&first, &second}) {
      for (const std::int64_t word : *dims) launch.words.push_back(word);
    }
  };
  add_words(call.outer, call.inner);
  launch.words.push_back(call.strided_offset);
  add_words(call.outer_strides, call.inner_strides);

  const auto source = [&]() -> Queue::Source {
    Functions functions;
    std::string names = text("typedef {} T;\n", type_name(call.dtype));
    if (call.direction == Direction::ScatterAdd) {
      names += text("#define ADD {}\n", functions.operation(kernel::Op::Add, call.dtype));
    }
    return {
        functions.text() + names,
        "GLOBAL T* packed, GLOBAL T* strided, GLOBAL const i64* offsets, GLOBAL const i64* order, ",
        text("{}  {}\n  GLOBAL T* target = strided + offset + {};\n{}", kMoveSetUp,
             Generator::coordinates("at", "item / inner / count * inner + item % inner", rank,
                                    lengths_word),
             Generator::strided_offset("at", rank, lengths_word + rank),
             std::array{kGather, kScatter, kScatterAdd}[static_cast<std::size_t>(call.direction)])};
  };
  queue.run(text("v{} {} {}", static_cast<int>(call.direction), call.dtype, rank), source, launch);
}

}  // namespace ndloom::gpu
