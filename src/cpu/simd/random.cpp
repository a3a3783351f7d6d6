// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), one counter to a lane.

#include <array>
#include <cstdint>

#include "cpu/kernels.h"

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

}  // namespace

void add_random(Kernels& table) { table.philox = philox; }

}  // namespace ndloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndloom::cpu {
HWY_EXPORT(add_random);
void add_random_kernels(Kernels& table) { HWY_DYNAMIC_DISPATCH(add_random)(table); }
}  // namespace ndloom::cpu
#endif
