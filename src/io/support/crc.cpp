#include "io/support/crc.h"

#include <zlib.h>

#ifdef __x86_64__
#include <wmmintrin.h>
#endif

#include <cstring>

namespace ndloom::io {
namespace {

std::uint32_t zlib_crc(std::uint32_t crc, std::span<const std::byte> bytes) {
  if (bytes.empty()) return crc;  // zlib takes a null pointer as a request to start over.
  return crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

#ifdef __x86_64__

constexpr std::size_t kLanes = 4;
constexpr std::size_t kCrcBlock = kLanes * sizeof(__m128i);

/// zlib takes longer to sum a file than the system does to read it. This folds whole blocks into
/// one that leaves the same remainder, and gives zlib only that.
[[gnu::target("pclmul")]] std::uint32_t folded_crc(std::uint32_t crc,
                                                   std::span<const std::byte> blocks) {
  // x^480 and x^544 modulo the polynomial, reflected: they move a lane's halves on by one block.
  const __m128i powers = _mm_set_epi64x(0x1c6e41596, 0x154442bd4);
  __m128i lanes[kLanes];
  std::memcpy(lanes, blocks.data(), kCrcBlock);
  lanes[0] ^= _mm_cvtsi32_si128(static_cast<int>(~crc));
  for (std::size_t at = kCrcBlock; at < blocks.size(); at += kCrcBlock) {
    const auto* next = reinterpret_cast<const __m128i*>(&blocks[at]);
    for (__m128i& lane : lanes) {
      lane = _mm_clmulepi64_si128(lane, powers, 0x00) ^ _mm_clmulepi64_si128(lane, powers, 0x11) ^
             _mm_loadu_si128(next++);
    }
  }
  return zlib_crc(~0U, {reinterpret_cast<const std::byte*>(lanes), kCrcBlock});
}

#endif

}  // namespace

std::uint32_t extend_crc(std::uint32_t crc, std::span<const std::byte> bytes) {
#ifdef __x86_64__
  if (bytes.size() >= 2 * kCrcBlock && __builtin_cpu_supports("pclmul")) {
    const std::size_t whole = bytes.size() / kCrcBlock * kCrcBlock;
    return zlib_crc(folded_crc(crc, bytes.first(whole)), bytes.subspan(whole));
  }
#endif
  return zlib_crc(crc, bytes);
}

std::uint32_t join_crcs(std::uint32_t first, std::uint32_t second, std::int64_t second_length) {
  return crc32_combine(first, second, second_length);
}

}  // namespace ndloom::io
