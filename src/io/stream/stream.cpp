#include "ndloom/io/stream.h"

#include <algorithm>

#include "core/fail.h"

namespace ndloom::io {

std::int64_t Stream::size() { fail(ErrorKind::Value, "load: {} does not tell its size", name()); }

std::size_t Stream::read(std::int64_t /*offset*/, std::span<std::byte> /*buffer*/) {
  fail(ErrorKind::Value, "load: {} cannot be read", name());
}

void Stream::write(std::span<const std::byte> /*bytes*/) {
  fail(ErrorKind::Value, "save: {} cannot be written", name());
}

std::size_t MemoryReader::read(std::int64_t offset, std::span<std::byte> buffer) {
  const std::size_t start = std::min(static_cast<std::size_t>(offset), bytes_.size());
  return bytes_.copy(reinterpret_cast<char*>(buffer.data()), buffer.size(), start);
}

void MemoryWriter::write(std::span<const std::byte> bytes) {
  bytes_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

}  // namespace ndloom::io
