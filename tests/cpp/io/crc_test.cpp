#include "io/support/crc.h"

#include <gtest/gtest.h>

#include <vector>

namespace ndloom::io {
namespace {

TEST(Crc, MatchesItsDefinitionAtEveryLengthAndSplit) {
  std::vector<std::byte> bytes;
  std::uint32_t remainder = ~0U;
  for (std::uint32_t length = 1; length < 1000; ++length) {
    const std::uint32_t next = length * 2654435761U >> 24;
    bytes.push_back(static_cast<std::byte>(next));
    remainder ^= next;
    for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1) * 0xedb88320;

    const auto head = std::span(bytes).first(length / 3);
    const auto tail = std::span(bytes).subspan(length / 3);
    ASSERT_EQ(extend_crc(0, bytes), ~remainder);
    ASSERT_EQ(extend_crc(extend_crc(0, head), tail), ~remainder);
    ASSERT_EQ(join_crcs(extend_crc(0, head), extend_crc(0, tail), std::ssize(tail)), ~remainder);
  }
}

}  // namespace
}  // namespace ndloom::io
