#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace ndloom {

/// What was wrong. Each Python dialect maps these to its own exception types.
enum class ErrorKind : std::uint8_t {
  Shape,
  Axis,
  Index,
  DType,
  Value,
  Overflow,
  ZeroDivision,
  Device,
  OutOfMemory,
  Autograd,
};
inline constexpr std::size_t kErrorKindCount = 10;

/// The one exception type of the library. Its message starts with the operation's name.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace ndloom
