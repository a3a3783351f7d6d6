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
  LinAlg,
};
inline constexpr std::size_t kErrorKindCount = 11;

/// The one exception type of the library. Its message starts with the operation's name.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

/// Receives warnings that a result may be inaccurate, on the thread that made the call. It may
/// throw to make that call fail. The default prints to standard error.
using WarningHandler = void (*)(const std::string& message);
void set_warning_handler(WarningHandler handler);

}  // namespace ndloom
