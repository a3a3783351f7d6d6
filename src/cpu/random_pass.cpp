#include <algorithm>
#include <array>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/passes.h"

namespace ndloom::cpu {
namespace {

constexpr std::int64_t kGrain = 16 * kDrawBlock;

/// Scales a 128-bit fraction, which leaves no bias that could ever be seen.
void fill_integers(const kernel::RandomCall& call, std::int64_t begin, std::int64_t end) {
  __extension__ using Wide = unsigned __int128;
  std::array<std::uint32_t, 4 * kDrawBlock> words;
  for (std::int64_t start = begin; start < end; start += kDrawBlock) {
    const std::int64_t count = std::min(kDrawBlock, end - start);
    kernels().philox(words.data(), call.seed, call.counter + start, round_up(count, kGroup));
    std::uint64_t* out = static_cast<std::uint64_t*>(call.out->data()) + start;
    for (std::int64_t i = 0; i < count; ++i) {
      const std::uint64_t high = (std::uint64_t{words[4 * i]} << 32) | words[4 * i + 1];
      const std::uint64_t low = (std::uint64_t{words[4 * i + 2]} << 32) | words[4 * i + 3];
      const Wide scaled = Wide{high} * call.range + ((Wide{low} * call.range) >> 64);
      out[i] = call.range == 0 ? high : static_cast<std::uint64_t>(scaled >> 64);
    }
  }
}

}  // namespace

void run_random(const kernel::RandomCall& call) {
  parallel_for(call.size, kGrain, [&](std::int64_t begin, std::int64_t end) {
    if (call.distribution == kernel::Distribution::Integer) {
      fill_integers(call, begin, end);
    } else {
      kernels().draw[call.dtype](call, begin, end);
    }
  });
}

}  // namespace ndloom::cpu
