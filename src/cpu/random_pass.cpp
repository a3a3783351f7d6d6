#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/passes.h"

namespace ndloom::cpu {
namespace {

using kernel::Op;

constexpr std::int64_t kDraws = 1024;
constexpr std::int64_t kGrain = 16 * kDraws;

/// Evenly spaced values in [0, 1), as many as the significand can tell apart.
template <class T>
T unit_interval(const std::uint32_t* words, std::int64_t index) {
  if constexpr (std::is_same_v<T, float>) {
    return static_cast<float>(static_cast<std::int32_t>(words[index] >> 8)) * 0x1p-24F;
  } else {
    const std::uint64_t bits = (std::uint64_t{words[2 * index]} << 32) | words[2 * index + 1];
    return static_cast<double>(static_cast<std::int64_t>(bits >> 11)) * 0x1p-53;
  }
}

/// Box and Muller's method: each pair of uniform draws becomes a pair of normal ones.
template <class T>
void make_normal(T* draws, std::int64_t pairs) {
  std::array<T, kDraws / 2> radius;
  std::array<T, kDraws / 2> angle;
  std::array<T, kDraws / 2> cosine;
  const auto apply = [&](Op op, T* out, const T* in) {
    const Stream stream{in, Stream::kAdvancing};
    kernels().loop(op, dtype_of<T>())(out, &stream, pairs);
  };
  for (std::int64_t i = 0; i < pairs; ++i) {
    radius[i] = 1 - draws[2 * i];
    angle[i] = draws[2 * i + 1] * (2 * std::numbers::pi_v<T>);
  }
  apply(Op::Log, radius.data(), radius.data());
  apply(Op::Cos, cosine.data(), angle.data());
  apply(Op::Sin, angle.data(), angle.data());
  for (std::int64_t i = 0; i < pairs; ++i) {
    const T length = std::sqrt(-2 * radius[i]);
    draws[2 * i] = length * cosine[i];
    draws[2 * i + 1] = length * angle[i];
  }
}

template <class T>
void fill(const kernel::RandomCall& call, std::int64_t begin, std::int64_t end) {
  constexpr std::int64_t kPerCounter = 16 / sizeof(T);
  const auto scale = static_cast<T>(call.scale);
  const auto shift = static_cast<T>(call.shift);
  const auto limit = static_cast<T>(call.limit);
  std::array<std::uint32_t, kDraws / kPerCounter * 4> words;
  std::array<T, kDraws> draws;
  for (std::int64_t start = begin; start < end; start += kDraws) {
    const std::int64_t count = std::min(kDraws, end - start);
    const std::int64_t pairs = ceil_div(count, 2);
    kernels().philox(words.data(), call.seed, call.counter + start / kPerCounter,
                     round_up(ceil_div(count, kPerCounter), kGroup));
    for (std::int64_t i = 0; i < 2 * pairs; ++i) draws[i] = unit_interval<T>(words.data(), i);
    if (call.distribution == kernel::Distribution::Normal) make_normal(draws.data(), pairs);
    T* out = static_cast<T*>(call.out->data()) + start;
    for (std::int64_t i = 0; i < count; ++i) out[i] = std::min(draws[i] * scale + shift, limit);
  }
}

/// Scales a 128-bit fraction, which leaves no bias that could ever be seen.
void fill_integers(const kernel::RandomCall& call, std::int64_t begin, std::int64_t end) {
  __extension__ using Wide = unsigned __int128;
  std::array<std::uint32_t, 4 * kDraws> words;
  for (std::int64_t start = begin; start < end; start += kDraws) {
    const std::int64_t count = std::min(kDraws, end - start);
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
      (call.dtype == DType::Float32 ? fill<float> : fill<double>)(call, begin, end);
    }
  });
}

}  // namespace ndloom::cpu
