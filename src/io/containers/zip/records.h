#pragma once

#include <cstdint>

// The numbers that the zip reader and writer share.
namespace ndloom::io::zip {

inline constexpr std::uint32_t kLocalHeader = 0x04034b50;
inline constexpr std::uint32_t kDataDescriptor = 0x08074b50;
inline constexpr std::uint32_t kDirectoryEntry = 0x02014b50;
inline constexpr std::uint32_t kEnd = 0x06054b50;
inline constexpr std::uint32_t kEnd64 = 0x06064b50;
inline constexpr std::uint32_t kEnd64Locator = 0x07064b50;

inline constexpr std::int64_t kLocalHeaderBytes = 30;
inline constexpr std::uint16_t kStored = 0;
inline constexpr std::uint16_t kDeflated = 8;

/// A field with this value has its real one in the extra field of this id.
inline constexpr std::int64_t kSeeZip64 = 0xffffffff;
inline constexpr std::uint16_t kZip64Field = 1;

}  // namespace ndloom::io::zip
