// The product for devices, dtypes and layouts that no library serves. A group computes a tile of
// 64 x 64, and each of its threads 4 x 4 of that.

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "gpu/generator.h"

namespace ndloom::gpu {
namespace {

constexpr std::int64_t kTile = 64;

constexpr std::string_view kMatmulSetUp = R"(  typedef u64 INDEX;
  SHARED T left[8][65];
  SHARED T right[8][65];
  const i64 m = W[0], n = W[1], depth = W[2];
  const i64 a_row = W[3], a_column = W[4], b_row = W[5], b_column = W[6];
  const i64 across = (n + 63) / 64, down = (m + 63) / 64, group = GROUP;
  const i64 column = group % across * 64, row = group / across % down * 64;
  const i64 matrix = group / across / down;
)";

// Sums move to a second level now and then, which keeps long products accurate.
constexpr std::string_view kLoops = R"(
  const int x = THREAD % 16, y = THREAD / 16;
  T totals[16], sums[16];
  for (int e = 0; e < 16; ++e) totals[e] = sums[e] = ZERO;
  for (i64 start = 0; start < depth; start += 8) {
    for (int e = THREAD; e < 8 * 64; e += THREADS) {
      const int i = a_column == 1 ? e / 8 : e % 64, p = a_column == 1 ? e % 8 : e / 64;
      const int j = b_row == 1 ? e / 8 : e % 64, q = b_row == 1 ? e % 8 : e / 64;
      T from_a = ZERO, from_b = ZERO;
      if (row + i < m && start + p < depth) from_a = FROM_A(a[(row + i) * a_row + (start + p) * a_column]);
      if (column + j < n && start + q < depth) from_b = FROM_B(b[(start + q) * b_row + (column + j) * b_column]);
      left[p][i] = from_a;
      right[q][j] = from_b;
    }
    BARRIER;
    for (int p = 0; p < 8; ++p) {
#pragma unroll
      for (int e = 0; e < 16; ++e) {
        sums[e] = ADD(sums[e], MULTIPLY(left[p][y + e / 4 * 16], right[p][x + e % 4 * 16]));
      }
    }
    if (start % 256 == 248) {
#pragma unroll
      for (int e = 0; e < 16; ++e) { totals[e] = ADD(totals[e], sums[e]); sums[e] = ZERO; }
    }
    BARRIER;
  }
#pragma unroll
  for (int e = 0; e < 16; ++e) {
    const i64 i = row + y + e / 4 * 16, j = column + x + e % 4 * 16;
    if (i < m && j < n) c[(matrix * m + i) * n + j] = TO_C(ADD(totals[e], sums[e]));
  }
)";

}  // namespace

void run_matmul(Queue& queue, const kernel::MatmulCall& call) {
  Launch launch{product(call.batch) * ceil_div(call.m, kTile) * ceil_div(call.n, kTile),
                {call.a.storage->data(), call.b.storage->data(), call.out->data()},
                {call.m, call.n, call.k, call.a.row_stride, call.a.column_stride, call.b.row_stride,
                 call.b.column_stride}};
  const std::size_t lengths_word = launch.words.size();
  const std::size_t rank = call.batch.size();
  for (const std::int64_t length : call.batch) launch.words.push_back(length);
  for (const kernel::Matrices* matrices : {&call.a, &call.b}) {
    launch.words.push_back(matrices->offset);
    for (const std::int64_t stride : matrices->batch_strides) launch.words.push_back(stride);
  }
  const auto source = [&]() -> Queue::Source {
    Functions functions;
    const DType wide = compute_dtype(call.dtype);
    const std::string names = text(
        "typedef {} T;\n#define ZERO {}(0)\n#define ADD {}\n#define MULTIPLY {}\n"
        "#define FROM_A {}\n#define FROM_B {}\n#define TO_C {}\n",
        type_name(wide), functions.cast(DType::Bool, wide),
        functions.operation(kernel::Op::Add, wide), functions.operation(kernel::Op::Multiply, wide),
        functions.cast(call.a.dtype, wide), functions.cast(call.b.dtype, wide),
        functions.cast(wide, call.dtype));
    return {functions.text() + names,
            text("GLOBAL const {}* a, GLOBAL const {}* b, GLOBAL {}* c, ", type_name(call.a.dtype),
                 type_name(call.b.dtype), type_name(call.dtype)),
            text("{}  {}\n  a += {};\n  b += {};{}", kMatmulSetUp,
                 Generator::coordinates("at", "matrix", rank, lengths_word),
                 Generator::strided_offset("at", rank, lengths_word + rank),
                 Generator::strided_offset("at", rank, lengths_word + 2 * rank + 1), kLoops)};
  };
  queue.run(text("m{} {} {} {}", call.a.dtype, call.b.dtype, call.dtype, rank), source, launch);
}

}  // namespace ndloom::gpu
