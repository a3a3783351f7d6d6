#include "io/containers/pickle/literals.h"

#include <cstring>

#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io::pickle {
namespace {

[[noreturn]] void reject_line(std::string_view line) {
  corrupt("its pickle has the malformed literal {}", quote(line));
}

/// Removes `count` hexadecimal digits.
std::uint32_t take_hexadecimal(std::string_view& rest, std::size_t count) {
  const auto number = parse_number<std::uint32_t>(rest.substr(0, count), 16);
  if (rest.size() < count || !number) reject_line(rest);
  rest.remove_prefix(count);
  return *number;
}

char take_character(std::string_view& rest) {
  if (rest.empty()) reject_line(rest);
  const char first = rest.front();
  rest.remove_prefix(1);
  return first;
}

}  // namespace

Value integer_from_bytes(std::string bytes) {
  const auto sign_of = [](char byte) { return (byte & 0x80) != 0 ? '\xff' : '\0'; };
  while (bytes.size() > 1 && bytes.back() == sign_of(bytes[bytes.size() - 2])) bytes.pop_back();
  std::int64_t number = 0;
  if (bytes.size() > sizeof number) return BigInteger{std::move(bytes)};
  bytes.resize(sizeof number, bytes.empty() ? '\0' : sign_of(bytes.back()));
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

Value integer_from_line(std::string_view line) {
  // Python's own limit: the conversion takes quadratic time.
  constexpr std::size_t kMostDigits = 4300;
  if (line == "00" || line == "01") return line == "01";
  const bool negative = line.starts_with('-');
  std::string_view digits = line.substr(negative ? 1 : 0);
  if (digits.ends_with('L')) digits.remove_suffix(1);
  if (digits.empty() || digits.size() > kMostDigits) reject_line(line);
  std::string bytes(digits.size() / 2 + 2, '\0');
  for (const char digit : digits) {
    if (digit < '0' || digit > '9') reject_line(line);
    int carry = negative ? '0' - digit : digit - '0';
    for (char& byte : bytes) {
      carry += static_cast<std::uint8_t>(byte) * 10;
      byte = static_cast<char>(carry);
      carry >>= 8;
    }
  }
  return integer_from_bytes(std::move(bytes));
}

double float_from_line(std::string_view line) {
  const std::optional<double> number = parse_number<double>(line);
  if (!number) reject_line(line);
  return *number;
}

std::string bytes_from_line(std::string_view line) {
  if (line.size() < 2 || line.front() != line.back() || (line[0] != '\'' && line[0] != '"')) {
    reject_line(line);
  }
  std::string bytes;
  for (std::string_view rest = line.substr(1, line.size() - 2); !rest.empty();) {
    const char first = take_character(rest);
    if (first != '\\') {
      bytes += first;
      continue;
    }
    switch (const char escaped = take_character(rest)) {
      case 'x': bytes += static_cast<char>(take_hexadecimal(rest, 2)); break;
      case 'n': bytes += '\n'; break;
      case 'r': bytes += '\r'; break;
      case 't': bytes += '\t'; break;
      case '\\':
      case '\'':
      case '"': bytes += escaped; break;
      default: reject_line(line);
    }
  }
  return bytes;
}

std::string string_from_line(std::string_view line) {
  std::string utf8;
  while (!line.empty()) {
    const auto first = static_cast<std::uint8_t>(take_character(line));
    if (first == '\\' && (line.starts_with('u') || line.starts_with('U'))) {
      const std::size_t digits = take_character(line) == 'u' ? 4 : 8;
      append_code_point(utf8, take_hexadecimal(line, digits));
    } else {
      append_code_point(utf8, first);
    }
  }
  return utf8;
}

}  // namespace ndloom::io::pickle
