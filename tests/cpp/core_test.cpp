#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "core/allocator.h"
#include "cpu/kernels.h"
#include "ndloom/runtime.h"
#include "ndloom/small_vector.h"

namespace ndloom {
namespace {

TEST(SmallVector, OwnsItsElementsInlineAndBeyond) {
  const auto counted = std::make_shared<int>();
  for (const long size : {1, 2, 9}) {
    SmallVector<std::shared_ptr<int>, 2> original(size, counted);
    auto copied = original;
    const auto moved = std::move(original);
    EXPECT_EQ(counted.use_count(), 1 + 2 * size);
    copied.erase(copied.begin());
    copied.insert(copied.begin(), nullptr);
    EXPECT_EQ(copied[0], nullptr);
    copied = moved;
    EXPECT_EQ(copied, moved);
  }
  EXPECT_EQ(counted.use_count(), 1);
}

TEST(Allocator, BuffersOfAnySizesShareFreedMemoryAndNeverOverlap) {
  constexpr std::size_t kWhole = std::size_t{32} << 20;
  Allocator& allocator = host_allocator();
  allocator.empty_cache();
  void* whole = allocator.allocate(kWhole);
  allocator.release(whole, kWhole);
  std::mt19937 generator(0);  // NOLINT(bugprone-random-generator-seed)
  std::vector<std::span<unsigned char>> held(8);
  for (int step = 0; step < 400; ++step) {
    const auto mark = static_cast<unsigned char>(generator() % held.size());
    std::span<unsigned char>& buffer = held[mark];
    ASSERT_EQ(std::ranges::count(buffer, mark), std::ssize(buffer));
    if (!buffer.empty()) allocator.release(buffer.data(), buffer.size());
    const std::size_t bytes = 1 + generator() % (kWhole / 64);
    buffer = {static_cast<unsigned char*>(allocator.allocate(bytes)), bytes};
    std::ranges::fill(buffer, mark);
  }
  for (const auto buffer : held) allocator.release(buffer.data(), buffer.size());
  EXPECT_EQ(allocator.stats().cached, kWhole);
  EXPECT_EQ(allocator.allocate(kWhole), whole);
  allocator.release(whole, kWhole);
}

// The expected words are the first known answer published with Random123.
TEST(Philox, MatchesTheReferenceOnEveryTarget) {
  const std::string original = get_simd_target();
  for (const std::string& target : simd_targets()) {
    set_simd_target(target);
    std::array<std::uint32_t, 4 * cpu::kGroup> words{};
    cpu::kernels().philox(words.data(), 0, 0, cpu::kGroup);
    EXPECT_EQ((std::array{words[0], words[1], words[2], words[3]}),
              (std::array{0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U}))
        << target;
  }
  set_simd_target(original);
}

}  // namespace
}  // namespace ndloom
