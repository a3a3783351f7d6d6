#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ndloom::io {

/// Continues the CRC-32 of what came before, which is zero for nothing.
std::uint32_t extend_crc(std::uint32_t crc, std::span<const std::byte> bytes);
/// The CRC-32 of two ranges in a row.
std::uint32_t join_crcs(std::uint32_t first, std::uint32_t second, std::int64_t second_length);

}  // namespace ndloom::io
