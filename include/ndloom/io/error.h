#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "ndloom/error.h"

namespace ndloom::io {

/// The operating system refused to open, read or write a file.
class FileError : public Error {
 public:
  FileError(const std::string& message, int code, std::string path)
      : Error(ErrorKind::Value, message), code_(code), path_(std::move(path)) {}
  /// The value of `errno`.
  int code() const { return code_; }
  const std::string& path() const { return path_; }

 private:
  int code_;
  std::string path_;
};

/// A file's content cannot be loaded, or a value cannot be saved in the chosen format.
class FormatError : public Error {
 public:
  enum class Cause : std::uint8_t {
    /// Not a tensor file: empty, a Git LFS pointer, a web page, and so on.
    Unrecognized,
    Truncated,
    Corrupt,
    /// The file names a class or function that cannot be a record, or was not allowed to be.
    Refused,
    /// Well formed, but beyond what ndloom or the format can hold.
    Unsupported,
    /// Beyond one of the `Limits`.
    TooLarge,
  };

  FormatError(Cause cause, const std::string& message)
      : Error(ErrorKind::Value, message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

}  // namespace ndloom::io
