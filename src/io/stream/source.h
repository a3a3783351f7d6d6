#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "ndloom/io/stream.h"

namespace ndloom::io {

/// The most that a stream is asked for at once, and the step between reports of progress.
inline constexpr std::int64_t kLargestPiece = std::int64_t{64} << 20;

/// A stream that is being read. It reads ahead, so that a header's fields cost one request.
class Source {
 public:
  explicit Source(Stream& stream) : stream_(stream), size_(stream.size()) {}

  std::int64_t size() const { return size_; }
  bool is_thread_safe() const { return stream_.is_thread_safe(); }
  /// Both fill the buffer, whose range must lie within the size. Only the second is for the pool.
  void read(std::int64_t offset, std::span<std::byte> buffer);
  void read_directly(std::int64_t offset, std::span<std::byte> buffer) const;

 private:
  Stream& stream_;
  std::int64_t size_;
  std::int64_t window_start_ = 0;
  std::string window_;
};

/// Reads a range of a source in order, and rejects the file at any attempt to leave the range.
class Cursor {
 public:
  /// Over the whole source. `what` names the range in errors, and must outlive the cursor.
  Cursor(Source& source, std::string_view what)
      : source_(&source), end_(source.size()), what_(what) {}

  Source& source() const { return *source_; }
  std::int64_t position() const { return position_; }
  std::int64_t remaining() const { return end_ - position_; }
  bool at_end() const { return position_ == end_; }

  /// Rejects the file unless `count` more bytes are there. A negative count is a huge one.
  void require(std::int64_t count) const;
  void skip(std::int64_t count);
  /// Moves past `count` bytes, and returns a cursor over them.
  Cursor take(std::int64_t count, std::string_view what);

  void read(std::span<std::byte> buffer);
  std::string bytes(std::int64_t count);
  /// The next `count` bytes, or all that remain, without moving.
  std::string peek(std::int64_t count) const;
  template <class T>
  T number() {
    std::array<std::byte, sizeof(T)> raw{};
    read(raw);
    return std::bit_cast<T>(raw);
  }

 private:
  friend class MemorySource;

  Source* source_;
  std::int64_t position_ = 0;
  std::int64_t end_;
  std::string_view what_;
  /// If so, running out means that the file was cut short.
  bool ends_with_file_ = true;
};

/// A part of a file that is already in memory, which the caller keeps alive.
class MemorySource {
 public:
  explicit MemorySource(std::string_view bytes) : reader_(bytes), source_(reader_) {}
  Cursor cursor(std::string_view what);

 private:
  MemoryReader reader_;
  Source source_;
};

inline std::span<std::byte> writable(std::string& bytes) {
  return {reinterpret_cast<std::byte*>(bytes.data()), bytes.size()};
}

inline std::span<const std::byte> readable(std::string_view bytes) {
  return {reinterpret_cast<const std::byte*>(bytes.data()), bytes.size()};
}

}  // namespace ndloom::io
