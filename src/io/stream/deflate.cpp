#include "io/stream/deflate.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <new>

#include "io/support/crc.h"
#include "io/support/reject.h"

namespace ndloom::io {
namespace {

/// Negative, for no zlib header.
constexpr int kRawWindowBits = -MAX_WBITS;
constexpr std::int64_t kBufferBytes = 1 << 20;

}  // namespace

Inflater::Inflater(const Source& source, std::int64_t offset, std::int64_t length)
    : source_(source), offset_(offset), end_(offset + length), state_(new z_stream{}) {
  if (inflateInit2(state_.get(), kRawWindowBits) != Z_OK) throw std::bad_alloc();
}

Inflater::~Inflater() { inflateEnd(state_.get()); }

void Inflater::read(std::span<std::byte> buffer) {
  while (!buffer.empty()) {
    if (state_->avail_in == 0 && offset_ < end_) {
      // Reading a member's header should not fetch much of its data.
      const auto wanted = std::clamp<std::int64_t>(std::ssize(buffer), 4096, kBufferBytes);
      input_.resize(std::min(wanted, end_ - offset_));
      source_.read_directly(offset_, writable(input_));
      offset_ += std::ssize(input_);
      state_->next_in = reinterpret_cast<const Bytef*>(input_.data());
      state_->avail_in = input_.size();
    }
    const std::size_t room = std::min<std::size_t>(buffer.size(), kBufferBytes);
    state_->next_out = reinterpret_cast<Bytef*>(buffer.data());
    state_->avail_out = room;
    const int status = inflate(state_.get(), Z_NO_FLUSH);
    const std::size_t count = room - state_->avail_out;
    crc_ = extend_crc(crc_, buffer.first(count));
    buffer = buffer.subspan(count);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && (status != Z_STREAM_END || !buffer.empty())) {
      corrupt("compressed data cannot be inflated: {}",
              state_->msg != nullptr ? state_->msg : "it ends early");
    }
  }
}

Deflater::Deflater() : buffer_(kBufferBytes / 16, '\0'), state_(new z_stream{}) {
  constexpr int kMemoryLevel = 8;
  if (deflateInit2(state_.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, kRawWindowBits, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

Deflater::~Deflater() { deflateEnd(state_.get()); }

void Deflater::write(std::span<const std::byte> bytes, Output output) {
  state_->next_in = reinterpret_cast<const Bytef*>(bytes.data());
  state_->avail_in = bytes.size();
  run(Z_NO_FLUSH, output);
}

void Deflater::finish(Output output) { run(Z_FINISH, output); }

void Deflater::run(int flush, Output output) {
  do {
    state_->next_out = reinterpret_cast<Bytef*>(buffer_.data());
    state_->avail_out = buffer_.size();
    deflate(state_.get(), flush);
    output(readable(buffer_).first(buffer_.size() - state_->avail_out));
  } while (state_->avail_out == 0);
}

}  // namespace ndloom::io
