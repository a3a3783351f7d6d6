// A group of threads serves a few results, with several threads along each. A long axis is cut
// into chunks whose partial results the same kernel then reduces. The split depends on the shape
// alone, so fusion does not change the order of accumulation.

#include <algorithm>
#include <bit>

#include "core/fail.h"
#include "core/geometry.h"
#include "gpu/generator.h"

namespace ndloom::gpu {
namespace {

using kernel::ReduceOp;

/// Enough groups to fill a large card.
constexpr std::int64_t kWantedGroups = 2048;
/// Elements that make a thread worth its share of the final tree.
constexpr std::int64_t kLeastPerThread = 8;
/// Neighbouring results that make a whole memory transaction.
constexpr std::int64_t kLeastAcross = 32;

/// The launch's first words, in the order that `kReductionSetUp` reads them.
struct Split {
  std::int64_t results;
  std::int64_t length;
  std::int64_t inner;
  /// Threads for each result: a power of two.
  std::int64_t along;
  std::int64_t chunks;
  std::int64_t chunk_length;
  std::int64_t reads_partials;

  std::int64_t groups() const { return ceil_div(results, kThreads / along) * chunks; }
};
constexpr std::size_t kSplitWords = sizeof(Split) / sizeof(std::int64_t);

std::int64_t power_above(std::int64_t value) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(value)));
}

Split choose_split(std::int64_t results, std::int64_t length, std::int64_t inner, bool may_chunk) {
  const std::int64_t across = std::min(power_above(inner), kLeastAcross);
  const std::int64_t along =
      std::min(kThreads / across, power_above(ceil_div(length, kLeastPerThread)));
  const std::int64_t most_chunks = may_chunk ? ceil_div(length, 2 * along * kLeastPerThread) : 1;
  const std::int64_t wanted = ceil_div(kWantedGroups, ceil_div(results, kThreads / along));
  const std::int64_t chunk_length =
      round_up(ceil_div(length, std::min(wanted, most_chunks)), along);
  return {results,      length,           inner, along, ceil_div(length, chunk_length),
          chunk_length, may_chunk ? 0 : 1};
}

constexpr std::string_view kReductionSetUp = R"(  SHARED Total totals[THREADS];
  const INDEX results = W[0], length = W[1], inner = W[2], chunks = W[4], chunk_length = W[5];
  const int along = W[3], across = THREADS / along;
  const int lane = inner == 1 ? THREAD % along : THREAD / across, gap = inner == 1 ? 1 : across;
  const INDEX blocks = (results + across - 1) / across, chunk = (INDEX)GROUP / blocks;
  const INDEX result = (INDEX)GROUP % blocks * across + (inner == 1 ? THREAD / along : THREAD % across);
  const INDEX origin = result / inner * length * inner + result % inner;
  const INDEX begin = chunk * chunk_length + lane, last = (chunk + 1) * chunk_length;
  const INDEX end = result >= results ? 0 : last < length ? last : length;
  Total total = nothing();
  if (W[6]) {
    for (INDEX k = begin; k < end; k += along) total = merge(total, partials[origin + k]);
  } else for (INDEX k = begin; k < end; k += along * UNROLL) {
)";

constexpr std::string_view kTree = R"(  }
  totals[THREAD] = total;
  for (int half_way = along / 2; half_way > 0; half_way /= 2) {
    BARRIER;
    if (lane < half_way) totals[THREAD] = merge(totals[THREAD], totals[THREAD + half_way * gap]);
  }
  BARRIER;
  total = totals[THREAD];
  if (lane == 0 && result < results && chunks > 1) partials[result * chunks + chunk] = total;
  if (lane == 0 && result < results && chunks == 1) {
)";

/// `Total`, and the functions `nothing`, `single`, `merge` and `finish` over it.
std::string accumulating_rules(Functions& functions, const kernel::ReducedOutput& reduced,
                               DType dtype) {
  const DType total = kernel::accumulator_dtype(reduced.op, dtype);
  const bool multiplies = reduced.op == ReduceOp::Prod;
  const std::string widened = functions.cast(dtype, total) + "(a)";
  std::string finished = reduced.op == ReduceOp::Norm ? "sqrt(a)" : "a";
  if (reduced.op == ReduceOp::Mean) {
    finished = is_complex(total) ? "make_c128(a.x / count, a.y / count)" : "a / count";
  }
  return text(
      "typedef {} Total;\n"
      "FUNCTION Total nothing() {{ return {}({}); }}\n"
      "FUNCTION Total single({} a, i64 position) {{ return {}; }}\n"
      "FUNCTION Total merge(Total a, Total b) {{ return {}(a, b); }}\n"
      "FUNCTION {} finish(Total a, f64 count) {{ return {}({}); }}\n",
      type_name(total), functions.cast(DType::Bool, total), multiplies ? 1 : 0, type_name(dtype),
      reduced.op == ReduceOp::Norm ? widened + " * " + widened : widened,
      functions.operation(multiplies ? kernel::Op::Multiply : kernel::Op::Add, total),
      type_name(reduced.access.dtype), functions.cast(total, reduced.access.dtype), finished);
}

/// The squares of doubles span twice their range, so huge and tiny elements are scaled first, and a
/// total says by which factor. Powers of two change no digits.
std::string double_norm_rules(Functions& functions, const kernel::ReducedOutput& reduced,
                              DType dtype) {
  return text(
      "typedef struct {{ f64 sum; f64 scale; }} Total;\n"
      "FUNCTION Total single(f64 a, i64 position) {{\n"
      "  Total t; t.scale = fabs(a) > {0} ? {3} : fabs(a) < {1} ? {2} : 1.0;\n"
      "  t.sum = (a * t.scale) * (a * t.scale); return t;\n}}\n"
      "FUNCTION Total nothing() {{ return single(0.0, 0); }}\n"
      "FUNCTION f64 rescaled(Total a, f64 scale) {{\n"
      "  return a.scale == scale ? a.sum : a.sum * {3} * {3};\n}}\n"
      "FUNCTION Total merge(Total a, Total b) {{\n"
      "  Total t; t.scale = a.scale < b.scale ? a.scale : b.scale;\n"
      "  t.sum = rescaled(a, t.scale) + rescaled(b, t.scale); return t;\n}}\n"
      "FUNCTION {4} finish(Total a, f64 count) {{ return {5}(sqrt(a.sum) / a.scale); }}\n",
      0x1p400, 0x1p-400, 0x1p600, 0x1p-600, type_name(reduced.access.dtype),
      functions.cast(dtype, reduced.access.dtype));
}

/// A position of -1 marks the identity. NaN beats every number, and the earlier of equals wins.
std::string ordering_rules(Functions& functions, const kernel::ReducedOutput& reduced,
                           DType dtype) {
  const bool largest = reduced.op == ReduceOp::Max || reduced.op == ReduceOp::ArgMax;
  const bool position = finds_position(reduced.op);
  return text(
      "typedef struct {{ i64 position; {0} value; }} Total;\n"
      "FUNCTION Total single({0} a, i64 position) {{\n"
      "  Total t; t.position = position; t.value = a; return t;\n}}\n"
      "FUNCTION Total nothing() {{ return single(0, -1); }}\n"
      "FUNCTION bool beats({0} a, {0} b) {{ return b == b && !(a {1} b); }}\n"
      "FUNCTION Total merge(Total a, Total b) {{\n"
      "  const bool wins = b.position >= 0 && (a.position < 0 || beats(b.value, a.value) ||\n"
      "                    (b.position < a.position && !beats(a.value, b.value)));\n"
      "  return single(wins ? b.value : a.value, wins ? b.position : a.position);\n}}\n"
      "FUNCTION {2} finish(Total a, f64 count) {{ return {3}(a.{4}); }}\n",
      type_name(dtype), largest ? "<=" : ">=", type_name(reduced.access.dtype),
      functions.cast(position ? DType::Int64 : dtype, reduced.access.dtype),
      position ? "position" : "value");
}

}  // namespace

void run_reduction(Queue& queue, const kernel::Program& program,
                   const kernel::ReducedOutput& reduced) {
  constexpr std::int64_t kWidestTotal = 16;
  Launch launch;
  launch.words.resize(kSplitWords);
  launch.words.push_back(reduced.length);
  const std::size_t lengths_word = launch.words.size();
  const std::size_t rank = reduced.shape.size();
  for (const std::int64_t length : reduced.shape) launch.words.push_back(length);
  launch.words.push_back(reduced.access.offset);
  for (const std::int64_t stride : reduced.access.strides) launch.words.push_back(stride);
  const Generator generator(program, launch);

  const Split split =
      choose_split(reduced.outer * reduced.inner, reduced.length, reduced.inner, true);
  const Queue::Scratch partials(
      queue, split.chunks == 1 ? 1 : split.results * split.chunks * kWidestTotal);
  launch.buffers.push_back(reduced.access.storage->data());
  launch.buffers.push_back(partials.buffer());

  const auto source = [&]() -> Queue::Source {
    Functions functions;
    const DType dtype = program.steps[reduced.value].dtype;
    auto* write_rules = accumulates(reduced.op) ? accumulating_rules : ordering_rules;
    if (reduced.op == ReduceOp::Norm && dtype == DType::Float64) write_rules = double_norm_rules;
    const std::string rules = write_rules(functions, reduced, dtype);
    std::string body = generator.declarations(functions);
    body += kReductionSetUp;
    body += generator.unrolled(
        functions, "k + u * along < end", "origin + (k + u * along) * inner",
        text("total = merge(total, single(v{}, k + u * along));", reduced.value));
    body += kTree;
    body += text("    {}\n    reduced[{}] = finish(total, (f64)W[{}]);\n  }}\n",
                 Generator::coordinates("place", "result", rank, lengths_word),
                 Generator::strided_offset("place", rank, lengths_word + rank), kSplitWords);
    return {functions.text() + rules,
            text("{}GLOBAL {}* reduced, GLOBAL Total* partials, ", generator.parameters(),
                 type_name(reduced.access.dtype)),
            body};
  };
  const std::string key =
      text("r{} {} {} ", to_string(reduced.op), reduced.value, reduced.access.dtype) +
      generator.key();
  const auto run = [&](const Split& stage) {
    std::ranges::copy(std::bit_cast<std::array<std::int64_t, kSplitWords>>(stage),
                      launch.words.begin());
    launch.groups = stage.groups();
    queue.run(key, source, launch);
  };
  run(split);
  if (split.chunks > 1) run(choose_split(split.results, split.chunks, 1, false));
}

}  // namespace ndloom::gpu
