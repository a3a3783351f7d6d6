#include "io/stream/sink.h"

#include <algorithm>
#include <optional>

#include "core/fail.h"
#include "engine/blocking.h"
#include "io/support/crc.h"
#include "ndloom/manipulation.h"
#include "tensor/impl.h"

namespace ndloom::io {
namespace {

constexpr std::size_t kSinkBufferBytes = std::size_t{1} << 20;

}  // namespace

HostElements::HostElements(const Tensor& tensor)
    : packed_(contiguous(tensor.detach()).to(Device::cpu())) {
  packed_.wait();
}

std::span<const std::byte> HostElements::bytes() const {
  if (packed_.size() == 0) return {};
  return {array_of(packed_).data(), static_cast<std::size_t>(bytes_of(packed_))};
}

void Sink::warn(const std::string& message) const {
  options_.warn ? options_.warn(message) : ndloom::warn(message);
}

void Sink::start(std::int64_t total) {
  total_ = total;
  if (options_.progress) options_.progress(0, total);
}

void Sink::write_elements(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::size_t count = std::min<std::size_t>(bytes.size(), kLargestPiece);
    write_piece(bytes.first(count));
    bytes = bytes.subspan(count);
    done_ += static_cast<std::int64_t>(count);
    if (options_.progress && (done_ - reported_ >= kLargestPiece || done_ == total_)) {
      options_.progress(reported_ = done_, total_);
    }
  }
}

void Sink::write_piece(std::span<const std::byte> bytes) {
  std::optional<engine::Blocking> blocking;
  if (stream_.is_thread_safe() && buffer_.size() + bytes.size() >= kSinkBufferBytes)
    blocking.emplace();
  if (summing_) crc_ = extend_crc(crc_, bytes);
  if (deflater_ == nullptr) {
    put(bytes);
  } else {
    deflater_->write(bytes, [&](std::span<const std::byte> deflated) { put(deflated); });
  }
}

void Sink::put(std::span<const std::byte> bytes) {
  position_ += std::ssize(bytes);
  if (buffer_.size() + bytes.size() >= kSinkBufferBytes) flush();
  while (bytes.size() >= kSinkBufferBytes) {
    const std::size_t count = std::min<std::size_t>(bytes.size(), kLargestPiece);
    stream_.write(bytes.first(count));
    bytes = bytes.subspan(count);
  }
  if (!bytes.empty()) buffer_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

void Sink::flush() {
  if (!buffer_.empty()) stream_.write(readable(buffer_));
  buffer_.clear();
}

void Sink::begin_section(bool deflated) {
  summing_ = true;
  crc_ = 0;
  if (deflated) deflater_ = std::make_unique<Deflater>();
}

std::uint32_t Sink::end_section() {
  if (deflater_ != nullptr) {
    deflater_->finish([&](std::span<const std::byte> deflated) { put(deflated); });
  }
  deflater_.reset();
  summing_ = false;
  return crc_;
}

}  // namespace ndloom::io
