#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/stream/deflate.h"
#include "io/support/layout.h"
#include "ndloom/io.h"

namespace ndloom::io {

/// A tensor's elements in host memory and row-major order. They are copied only if they must be.
class HostElements {
 public:
  explicit HostElements(const Tensor& tensor);
  std::span<const std::byte> bytes() const;

 private:
  Tensor packed_;
};

/// What the writers of all formats share. It gathers small writes, and reports progress.
class Sink {
 public:
  Sink(Stream& stream, const SaveOptions& options) : stream_(stream), options_(options) {}

  const SaveOptions& options() const { return options_; }
  void warn(const std::string& message) const;
  /// Bytes in the file so far.
  std::int64_t position() const { return position_; }

  /// Announces the bytes of elements to come. Call it when nothing can be refused any more.
  void start(std::int64_t total);
  void write(std::string_view bytes) { write_piece(readable(bytes)); }
  /// These two count as progress.
  void write_elements(std::span<const std::byte> bytes);
  void write_elements(const Tensor& tensor) { write_elements(HostElements(tensor).bytes()); }
  void flush();

  /// What is written between these calls is summed, and deflated if asked. The second returns the
  /// CRC-32 of the bytes as they were given.
  void begin_section(bool deflated);
  std::uint32_t end_section();

 private:
  void write_piece(std::span<const std::byte> bytes);
  void put(std::span<const std::byte> bytes);

  Stream& stream_;
  const SaveOptions& options_;
  std::string buffer_;
  std::int64_t position_ = 0;
  std::int64_t done_ = 0;
  std::int64_t reported_ = 0;
  std::int64_t total_ = 0;
  bool summing_ = false;
  std::uint32_t crc_ = 0;
  std::unique_ptr<Deflater> deflater_;
};

}  // namespace ndloom::io
