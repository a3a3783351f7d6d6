#include <algorithm>
#include <array>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/kernels.h"
#include "cpu/primitives/registration.h"
#include "kernel/primitives/random.h"

namespace ndloom::cpu {
namespace {

constexpr std::int64_t kGrain = 16 * kDrawBlock;

/// Scales a 128-bit fraction, which leaves no bias that could ever be seen.
void fill_integers(const kernel::Random& call, void* results, std::int64_t begin,
                   std::int64_t end) {
  __extension__ using Wide = unsigned __int128;
  std::array<std::uint32_t, 4 * kDrawBlock> words;
  for (std::int64_t start = begin; start < end; start += kDrawBlock) {
    const std::int64_t count = std::min(kDrawBlock, end - start);
    kernels().philox(words.data(), call.seed, call.counter + start, round_up(count, kGroup));
    std::uint64_t* out = static_cast<std::uint64_t*>(results) + start;
    for (std::int64_t i = 0; i < count; ++i) {
      const std::uint64_t high = (std::uint64_t{words[4 * i]} << 32) | words[4 * i + 1];
      const std::uint64_t low = (std::uint64_t{words[4 * i + 2]} << 32) | words[4 * i + 3];
      const Wide scaled = Wide{high} * call.range + ((Wide{low} * call.range) >> 64);
      out[i] = call.range == 0 ? high : static_cast<std::uint64_t>(scaled >> 64);
    }
  }
}

void run_random(const kernel::Random& call, const kernel::Operands& operands) {
  const Array& out = operands.output();
  parallel_for(out.size, kGrain, [&](std::int64_t begin, std::int64_t end) {
    if (call.distribution == kernel::Distribution::Integer) {
      fill_integers(call, out.data(), begin, end);
    } else {
      kernels().draw[out.dtype](call, out.data(), begin, end);
    }
  });
}

}  // namespace

void add_random(kernel::Backend& backend) { backend.add_kernel<kernel::Random>(run_random); }

}  // namespace ndloom::cpu
