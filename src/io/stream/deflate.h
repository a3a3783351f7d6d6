#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/function_ref.h"
#include "io/stream/source.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming)

namespace ndloom::io {

/// Reads a range of raw deflate data in order. Any thread may use one if the source allows.
class Inflater {
 public:
  Inflater(const Source& source, std::int64_t offset, std::int64_t length);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  /// Fills the buffer, or rejects the file.
  void read(std::span<std::byte> buffer);
  /// Of everything read so far.
  std::uint32_t crc() const { return crc_; }

 private:
  const Source& source_;
  std::int64_t offset_;
  std::int64_t end_;
  std::uint32_t crc_ = 0;
  std::string input_;
  std::unique_ptr<z_stream_s> state_;
};

/// Writes raw deflate data.
class Deflater {
 public:
  using Output = FunctionRef<void(std::span<const std::byte>)>;

  Deflater();
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater();

  /// Takes at most `kLargestPiece` bytes.
  void write(std::span<const std::byte> bytes, Output output);
  void finish(Output output);

 private:
  void run(int flush, Output output);

  std::string buffer_;
  std::unique_ptr<z_stream_s> state_;
};

}  // namespace ndloom::io
