#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>

#include "io/remote/http.h"
#include "ndloom/io/stream.h"

namespace ndloom::io {

/// A file on a server, which is read by ranges.
class RemoteReader : public Stream {
 public:
  std::string name() const override { return client.address(); }
  std::int64_t size() override { return length; }
  std::size_t read(std::int64_t offset, std::span<std::byte> buffer) final {
    buffer = buffer.first(std::clamp<std::int64_t>(length - offset, 0, std::ssize(buffer)));
    if (!buffer.empty()) fill(offset, buffer);
    return buffer.size();
  }

 protected:
  RemoteReader(std::string address, std::string_view operation)
      : client(std::move(address), operation) {}
  virtual void fill(std::int64_t offset, std::span<std::byte> buffer) = 0;
  /// The address of a file in the folder of `address`.
  static std::string beside(std::string_view address, std::string_view other) {
    return std::string(address.substr(0, address.rfind('/') + 1)).append(other);
  }

  HttpClient client;
  std::int64_t length = 0;
};

/// A file that is sent in parts, and takes the place of its address at `commit`. Without that, its
/// destructor removes what was sent.
class RemoteReplacer : public Stream {
 public:
  std::string name() const override { return client.address(); }
  void write(std::span<const std::byte> bytes) final {
    while (!bytes.empty()) {
      if (pending.size() == part_bytes) {
        send_part();
        pending.clear();
      }
      const std::size_t taken = std::min(bytes.size(), part_bytes - pending.size());
      pending.append(reinterpret_cast<const char*>(bytes.data()), taken);
      bytes = bytes.subspan(taken);
    }
  }
  virtual void commit() = 0;

 protected:
  explicit RemoteReplacer(std::string address) : client(std::move(address), "save") {}
  /// Sends `pending`, which is a whole part and not the last.
  virtual void send_part() = 0;

  HttpClient client;
  std::size_t part_bytes = std::size_t{64} << 20;
  std::string pending;
};

std::unique_ptr<Stream> read_from_s3(std::string address, std::string_view operation);
std::unique_ptr<Stream> read_from_web(std::string address, std::string_view operation);
std::unique_ptr<Stream> read_from_webhdfs(std::string address, std::string_view operation);
std::unique_ptr<RemoteReplacer> replace_on_s3(std::string address);
std::unique_ptr<RemoteReplacer> replace_on_webhdfs(std::string address);

}  // namespace ndloom::io
