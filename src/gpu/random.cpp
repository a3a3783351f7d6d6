// One thread for each Philox counter, with the same arithmetic as on the CPU.

#include <bit>

#include "core/fail.h"
#include "core/geometry.h"
#include "gpu/queue.h"
#include "gpu/source.h"

namespace ndloom::gpu {
namespace {

constexpr std::string_view kPhilox = R"(  const i64 item = (i64)GROUP * THREADS + THREAD;
  const u64 counter = (u64)W[2] + item;
  u32 bits[4] = {(u32)counter, (u32)(counter >> 32), 0, 0};
  u32 key0 = (u32)W[1], key1 = (u32)(W[1] >> 32);
  for (int step = 0; step < 10; ++step, key0 += 0x9E3779B9u, key1 += 0xBB67AE85u) {
    const u32 first = bits[0], third = bits[2];
    bits[0] = mul_hi(third, 0xCD9E8D57u) ^ bits[1] ^ key0;
    bits[1] = third * 0xCD9E8D57u;
    bits[2] = mul_hi(first, 0xD2511F53u) ^ bits[3] ^ key1;
    bits[3] = first * 0xD2511F53u;
  }
)";

constexpr std::string_view kIntegers = R"(
  const u64 high = (u64)bits[0] << 32 | bits[1], low = (u64)bits[2] << 32 | bits[3], range = W[7];
  const u64 carry = high * range + mul_hi64(low, range) < high * range ? 1 : 0;
  if (item < W[0]) out[item] = range == 0 ? high : mul_hi64(high, range) + carry;
)";

constexpr std::string_view kReals = R"(
  const T scale = (T)as_double(W[4]), shift = (T)as_double(W[5]), limit = (T)as_double(W[6]);
#pragma unroll
  for (int i = 0; i < DRAWS; i += 2) {
    T first = UNIT(i), second = UNIT(i + 1);
    if (W[3]) {
      const T radius = sqrt(-2 * log(1 - first)), angle = second * (T)6.283185307179586;
      first = radius * cos(angle);
      second = radius * sin(angle);
    }
    const i64 at = item * DRAWS + i;
    if (at < W[0]) out[at] = fmin(first * scale + shift, limit);
    if (at + 1 < W[0]) out[at + 1] = fmin(second * scale + shift, limit);
  }
)";

constexpr std::string_view kSingle = R"(
typedef f32 T;
#define DRAWS 4
#define UNIT(i) ((T)(bits[i] >> 8) * 0x1p-24f)
)";
constexpr std::string_view kDouble = R"(
typedef f64 T;
#define DRAWS 2
#define UNIT(i) ((T)(((u64)bits[2 * (i)] << 32 | bits[2 * (i) + 1]) >> 11) * 0x1p-53)
)";

}  // namespace

void run_random(Queue& queue, const kernel::Random& call, const Array& out) {
  const auto word = [](auto value) { return std::bit_cast<std::int64_t>(value); };
  const Launch launch{ceil_div(call.counters(out), kThreads),
                      {out.storage->data()},
                      {out.size, word(call.seed), word(call.counter),
                       call.distribution == kernel::Distribution::Normal ? 1 : 0, word(call.scale),
                       word(call.shift), word(call.limit), word(call.range)}};
  const auto source = [&]() -> Queue::Source {
    if (call.distribution == kernel::Distribution::Integer) {
      return {std::string(prelude_source()), "GLOBAL u64* out, ", text("{}{}", kPhilox, kIntegers)};
    }
    return {text("{}{}", prelude_source(), out.dtype == DType::Float32 ? kSingle : kDouble),
            "GLOBAL T* out, ", text("{}{}", kPhilox, kReals)};
  };
  queue.run(text("p{}", out.dtype), source, launch);
}

}  // namespace ndloom::gpu
