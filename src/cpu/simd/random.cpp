// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), one counter to a lane, and the floats
// made from its words.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <tuple>

#include "core/geometry.h"
#include "cpu/kernels.h"
#include "kernel/primitives/random.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/random.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "cpu/simd/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ndloom::cpu::HWY_NAMESPACE {
namespace {

constexpr std::uint64_t kMultiplier0 = 0xD2511F53;
constexpr std::uint64_t kMultiplier1 = 0xCD9E8D57;
constexpr std::uint32_t kKeyStep0 = 0x9E3779B9;
constexpr std::uint32_t kKeyStep1 = 0xBB67AE85;
constexpr int kRounds = 10;

#if HWY_TARGET != HWY_SCALAR
/// Each 32-bit word lies in the low half of a 64-bit lane, where widening products want it. The
/// high halves hold rubbish that nothing reads.
struct Lanes {
  using Tag = hn::ScalableTag<std::uint64_t>;
  using Words = hn::Vec<Tag>;
  static constexpr std::size_t kCount = hn::MaxLanes(Tag());

  static HWY_INLINE Words all(std::uint64_t value) { return hn::Set(Tag(), value); }
  static HWY_INLINE Words counting(std::uint64_t first) {
    return hn::Add(all(first), hn::Iota(Tag(), 0));
  }
  static HWY_INLINE Words high(Words x) { return hn::ShiftRight<32>(x); }
  static HWY_INLINE Words times(Words x, std::uint64_t factor) {
    const hn::ScalableTag<std::uint32_t> halves;
    return hn::MulEven(hn::BitCast(halves, x), hn::BitCast(halves, all(factor)));
  }
  static HWY_INLINE Words pair(Words low, Words upper) {
    return hn::Or(hn::And(low, all(0xffffffff)), hn::ShiftLeft<32>(upper));
  }
  static HWY_INLINE void store(Words first, Words second, std::uint32_t* out) {
    hn::StoreInterleaved2(first, second, Tag(), reinterpret_cast<std::uint64_t*>(out));
  }
};
#else
struct Lanes {
  using Words = std::uint64_t;
  static constexpr std::size_t kCount = 1;

  static Words all(std::uint64_t value) { return value; }
  static Words counting(std::uint64_t first) { return first; }
  static Words high(Words x) { return x >> 32; }
  static Words times(Words x, std::uint64_t factor) { return (x & 0xffffffff) * factor; }
  static Words pair(Words low, Words upper) { return (low & 0xffffffff) | (upper << 32); }
  static void store(Words first, Words second, std::uint32_t* out) {
    const std::array both{first, second};
    std::memcpy(out, both.data(), sizeof(both));
  }
};
#endif

void philox(std::uint32_t* words, std::uint64_t key, std::uint64_t counter, std::size_t count) {
  for (std::size_t i = 0; i < count; i += Lanes::kCount) {
    auto word0 = Lanes::counting(counter + i);
    auto word1 = Lanes::high(word0);
    auto word2 = Lanes::all(0);
    auto word3 = word2;
    auto key0 = static_cast<std::uint32_t>(key);
    auto key1 = static_cast<std::uint32_t>(key >> 32);
    for (int round = 0; round < kRounds; ++round, key0 += kKeyStep0, key1 += kKeyStep1) {
      const auto product0 = Lanes::times(word0, kMultiplier0);
      const auto product1 = Lanes::times(word2, kMultiplier1);
      word0 = Lanes::high(product1) ^ word1 ^ Lanes::all(key0);
      word1 = product1;
      word2 = Lanes::high(product0) ^ word3 ^ Lanes::all(key1);
      word3 = product0;
    }
    Lanes::store(Lanes::pair(word0, word1), Lanes::pair(word2, word3), words + 4 * i);
  }
}

/// Evenly spaced values in [0, 1), as many as the significand can tell apart.
template <class T>
HWY_INLINE T unit_interval(const std::uint32_t* words, std::int64_t index) {
  if constexpr (std::is_same_v<T, float>) {
    return static_cast<float>(static_cast<std::int32_t>(words[index] >> 8)) * 0x1p-24F;
  } else {
    const std::uint64_t bits = (std::uint64_t{words[2 * index]} << 32) | words[2 * index + 1];
    return static_cast<double>(static_cast<std::int64_t>(bits >> 11)) * 0x1p-53;
  }
}

/// The sine and cosine of a whole number of quarter turns plus at most an eighth, whose Taylor
/// series are short. An angle in turns splits that way exactly, unlike one in radians.
HWY_INLINE std::pair<float, float> sine_and_cosine(float turns) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and either neighbour will do.
  const auto quarters = static_cast<std::int32_t>(turns * 4 + 0.5F);
  const float x = (turns * 4 - static_cast<float>(quarters)) * (std::numbers::pi_v<float> / 2);
  const float y = x * x;
  const float sine =
      x + x * y * (-1.0F / 6 + y * (1.0F / 120 + y * (-1.0F / 5040 + y * (1.0F / 362880))));
  const float cosine = 1 + y * (-0.5F + y * (1.0F / 24 + y * (-1.0F / 720 + y * (1.0F / 40320))));
  const auto negated_in_second_half = [](float value, std::uint32_t quarter) {
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) ^ (quarter >> 1 << 31));
  };
  const bool odd = (quarters & 1) != 0;
  return {negated_in_second_half(odd ? cosine : sine, quarters),
          negated_in_second_half(odd ? sine : cosine, quarters + 1)};
}

/// Box and Muller's method: each pair of uniform draws becomes a pair of normal ones.
template <class T>
void make_normal(T* draws, std::int64_t pairs) {
  std::array<T, kDrawBlock / 2> radius;
  std::array<T, kDrawBlock / 2> sine;
  std::array<T, kDrawBlock / 2> cosine;
  const auto apply = [&](kernel::Op op, T* out, const T* in) {
    const Stream stream{in, Stream::kAdvancing};
    kernels().loop(op, dtype_of<T>())(out, &stream, pairs);
  };
  for (std::int64_t i = 0; i < pairs; ++i) {
    radius[i] = 1 - draws[2 * i];
    if constexpr (std::is_same_v<T, float>) {
      std::tie(sine[i], cosine[i]) = sine_and_cosine(draws[2 * i + 1]);
    } else {
      sine[i] = draws[2 * i + 1] * (2 * std::numbers::pi);
    }
  }
  if constexpr (std::is_same_v<T, double>) {
    apply(kernel::Op::Cos, cosine.data(), sine.data());
    apply(kernel::Op::Sin, sine.data(), sine.data());
  }
  apply(kernel::Op::Log, radius.data(), radius.data());
  for (std::int64_t i = 0; i < pairs; ++i) {
    const T length = std::sqrt(-2 * radius[i]);
    draws[2 * i] = length * cosine[i];
    draws[2 * i + 1] = length * sine[i];
  }
}

template <class T>
void fill(const kernel::Random& call, void* results, std::int64_t begin, std::int64_t end) {
  constexpr std::int64_t kPerCounter = 16 / sizeof(T);
  const auto scale = static_cast<T>(call.scale);
  const auto shift = static_cast<T>(call.shift);
  const auto limit = static_cast<T>(call.limit);
  std::array<std::uint32_t, kDrawBlock / kPerCounter * 4> words;
  std::array<T, kDrawBlock> draws;
  for (std::int64_t start = begin; start < end; start += kDrawBlock) {
    const std::int64_t count = std::min(kDrawBlock, end - start);
    const std::int64_t pairs = ceil_div(count, 2);
    philox(words.data(), call.seed, call.counter + start / kPerCounter,
           round_up(ceil_div(count, kPerCounter), kGroup));
    for (std::int64_t i = 0; i < 2 * pairs; ++i) draws[i] = unit_interval<T>(words.data(), i);
    if (call.distribution == kernel::Distribution::Normal) make_normal(draws.data(), pairs);
    T* out = static_cast<T*>(results) + start;
    for (std::int64_t i = 0; i < count; ++i) out[i] = std::min(draws[i] * scale + shift, limit);
  }
}

}  // namespace

void add_random(Kernels& table) {
  table.philox = philox;
  table.draw[DType::Float32] = fill<float>;
  table.draw[DType::Float64] = fill<double>;
}

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_random);
void add_random_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_random)(table); }
}  // namespace ndloom::cpu
#endif
