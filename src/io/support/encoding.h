#pragma once

#include <bit>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// Text and numbers as bytes.
namespace ndloom::io {

static_assert(std::endian::native == std::endian::little, "files are read as the host's numbers");

/// Appends a number in little-endian order.
template <class T>
void append(std::string& bytes, T number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

/// Nothing unless the whole of `digits` is a number that T can hold. The base is optional.
template <class T>
std::optional<T> parse_number(std::string_view digits, std::integral auto... base) {
  T number{};
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(std::to_address(digits.begin()), end, number, base...);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return number;
}

inline constexpr char32_t kLastCodePoint = 0x10ffff;

/// Removes the first character. Lone surrogates pass, since Python's strings may hold them.
std::optional<char32_t> take_code_point(std::string_view& utf8);
void append_code_point(std::string& utf8, char32_t code);
bool is_utf8(std::string_view bytes);
/// Returns `bytes`, or rejects the file if they are not UTF-8.
std::string checked_utf8(std::string bytes);

/// From UTF-32, without the zeros that NumPy pads a string with.
std::string utf32_to_utf8(std::string_view bytes);
std::string utf8_to_utf32(std::string_view utf8);
/// Each byte as the character of that number, and back.
std::string latin1_to_utf8(std::string_view bytes);
std::string utf8_to_latin1(std::string_view utf8);

std::string lower_case(std::string_view ascii);
/// Text from a file, made fit for a message: quoted, short and printable.
std::string quote(std::string_view bytes);

}  // namespace ndloom::io
