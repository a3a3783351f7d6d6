#include "io/support/encoding.h"

#include <array>
#include <cstring>

#include "io/support/reject.h"

namespace ndloom::io {
namespace {

/// The least code point that needs each number of continuation bytes.
constexpr std::array<char32_t, 4> kLeastCodePoint{0, 0x80, 0x800, 0x10000};

char32_t take_checked(std::string_view& utf8) {
  const std::optional<char32_t> code = take_code_point(utf8);
  if (!code) corrupt("a string is not UTF-8");
  return *code;
}

}  // namespace

std::optional<char32_t> take_code_point(std::string_view& utf8) {
  const auto lead = static_cast<std::uint8_t>(utf8.front());
  utf8.remove_prefix(1);
  if (lead < 0x80) return lead;
  const auto following = static_cast<std::size_t>(std::countl_one(lead) - 1);
  if (following == 0 || following > 3 || following > utf8.size()) return std::nullopt;
  char32_t code = lead & (0x3fU >> following);
  for (const char next : utf8.substr(0, following)) {
    if ((next & 0xc0) != 0x80) return std::nullopt;
    code = code << 6 | (next & 0x3f);
  }
  if (code < kLeastCodePoint[following] || code > kLastCodePoint) return std::nullopt;
  utf8.remove_prefix(following);
  return code;
}

void append_code_point(std::string& utf8, char32_t code) {
  if (code > kLastCodePoint) corrupt("a string holds {}, which is no character", unsigned{code});
  std::size_t following = 3;
  while (code < kLeastCodePoint[following]) --following;
  const unsigned marker = following == 0 ? 0 : 0xff80U >> following;
  utf8 += static_cast<char>(marker | code >> (6 * following));
  while (following-- > 0) utf8 += static_cast<char>(0x80 | (code >> (6 * following) & 0x3f));
}

bool is_utf8(std::string_view bytes) {
  while (!bytes.empty()) {
    if (!take_code_point(bytes)) return false;
  }
  return true;
}

std::string checked_utf8(std::string bytes) {
  if (!is_utf8(bytes)) corrupt("the string {} is not UTF-8", quote(bytes));
  return bytes;
}

std::string utf32_to_utf8(std::string_view bytes) {
  if (bytes.size() % sizeof(char32_t) != 0) corrupt("a UTF-32 string has {} bytes", bytes.size());
  std::string utf8;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(char32_t)) {
    char32_t code = 0;
    std::memcpy(&code, &bytes[at], sizeof code);
    append_code_point(utf8, code);
  }
  utf8.erase(utf8.find_last_not_of('\0') + 1);
  return utf8;
}

std::string utf8_to_utf32(std::string_view utf8) {
  std::string bytes;
  while (!utf8.empty()) append(bytes, take_checked(utf8));
  return bytes;
}

std::string latin1_to_utf8(std::string_view bytes) {
  std::string utf8;
  for (const char byte : bytes) append_code_point(utf8, static_cast<std::uint8_t>(byte));
  return utf8;
}

std::string utf8_to_latin1(std::string_view utf8) {
  std::string bytes;
  while (!utf8.empty()) {
    const char32_t code = take_checked(utf8);
    if (code > 0xff) corrupt("a string that stands for bytes is not Latin-1");
    bytes += static_cast<char>(code);
  }
  return bytes;
}

std::string lower_case(std::string_view ascii) {
  std::string lowered(ascii);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lowered;
}

std::string quote(std::string_view bytes) {
  constexpr std::size_t kLongest = 200;
  std::string shown = "'";
  while (!bytes.empty() && shown.size() < kLongest) {
    const char32_t code = take_code_point(bytes).value_or(0);
    const bool is_control = code < ' ' || (code >= 0x7f && code < 0xa0);
    const bool is_surrogate = code >= 0xd800 && code < 0xe000;
    append_code_point(shown, is_control || is_surrogate ? U'?' : code);
  }
  return shown + (bytes.empty() ? "'" : "...'");
}

}  // namespace ndloom::io
