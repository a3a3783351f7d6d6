#include "io/stream/source.h"

#include <algorithm>
#include <cstring>

#include "io/support/reject.h"

namespace ndloom::io {

void Source::read(std::int64_t offset, std::span<std::byte> buffer) {
  constexpr std::int64_t kReadAhead = 64 << 10;
  const std::int64_t count = std::ssize(buffer);
  if (count == 0 || count >= kReadAhead) {
    read_directly(offset, buffer);
    return;
  }
  if (offset < window_start_ || offset + count > window_start_ + std::ssize(window_)) {
    std::string window(std::min(kReadAhead, size_ - offset), '\0');
    read_directly(offset, writable(window));
    window_ = std::move(window);
    window_start_ = offset;
  }
  std::memcpy(buffer.data(), &window_[offset - window_start_], buffer.size());
}

void Source::read_directly(std::int64_t offset, std::span<std::byte> buffer) const {
  while (!buffer.empty()) {
    const std::size_t wanted = std::min<std::size_t>(buffer.size(), kLargestPiece);
    const std::size_t count = stream_.read(offset, buffer.first(wanted));
    if (count == 0) truncated("it had {} bytes, but reading stopped at byte {}", size_, offset);
    if (count > wanted) {
      fail(ErrorKind::Value, "load: {} was asked for {} bytes, and claims to have read {}",
           stream_.name(), wanted, count);
    }
    offset += static_cast<std::int64_t>(count);
    buffer = buffer.subspan(count);
  }
}

void Cursor::require(std::int64_t count) const {
  if (count >= 0 && count <= remaining()) return;
  const auto wanted = static_cast<std::uint64_t>(count);
  if (ends_with_file_ && count >= 0) {
    truncated("it ends at byte {}, but {} needs {} more at byte {}", end_, what_, wanted,
              position_);
  }
  corrupt("{} has {} bytes left, and needs {}", what_, remaining(), wanted);
}

void Cursor::skip(std::int64_t count) {
  require(count);
  position_ += count;
}

Cursor Cursor::take(std::int64_t count, std::string_view what) {
  Cursor part = *this;
  if (ends_with_file_) part.what_ = what;
  part.require(count);
  position_ += count;
  part.end_ = position_;
  part.what_ = what;
  part.ends_with_file_ = false;
  return part;
}

void Cursor::read(std::span<std::byte> buffer) {
  require(std::ssize(buffer));
  source_->read(position_, buffer);
  position_ += std::ssize(buffer);
}

std::string Cursor::bytes(std::int64_t count) {
  require(count);
  std::string result(count, '\0');
  read(writable(result));
  return result;
}

std::string Cursor::peek(std::int64_t count) const {
  return Cursor(*this).bytes(std::min(count, remaining()));
}

Cursor MemorySource::cursor(std::string_view what) {
  Cursor whole(source_, what);
  whole.ends_with_file_ = false;
  return whole;
}

}  // namespace ndloom::io
