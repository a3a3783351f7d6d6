#pragma once

#include <string>
#include <string_view>

#include "ndloom/io/value.h"

// How a pickle spells numbers and strings.
namespace ndloom::io::pickle {

/// From little-endian two's complement.
Value integer_from_bytes(std::string bytes);

/// The rest are for the text of protocol 0. This one may give a bool.
Value integer_from_line(std::string_view line);
double float_from_line(std::string_view line);
/// From the quoted form of a Python 2 string.
std::string bytes_from_line(std::string_view line);
/// From Latin-1 with `\u` escapes.
std::string string_from_line(std::string_view line);

}  // namespace ndloom::io::pickle
