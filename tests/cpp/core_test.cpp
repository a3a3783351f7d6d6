#include <gtest/gtest.h>

#include <array>
#include <memory>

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
