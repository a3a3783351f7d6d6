// Files on a web server. One that does not send ranges goes through a temporary file.

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "io/remote/remote_file.h"
#include "io/support/encoding.h"

namespace ndloom::io {
namespace {

class WebReader final : public RemoteReader {
 public:
  WebReader(std::string address, std::string_view operation)
      : RemoteReader(std::move(address), operation) {
    check(whole_ != nullptr);
    const auto keep = [&](std::int64_t position, std::string_view piece) {
      check(pwrite(fileno(whole_.get()), piece.data(), piece.size(), position) ==
            std::ssize(piece));
    };
    const HttpResponse first = get({range_header(0, 1)}, keep);
    if (first.status == 416) return;  // It is empty.
    client.require_success(first);
    length = first.received;
    if (first.status != 206) return;
    const std::string range = first.header("content-range");
    if (const auto total = parse_number<std::int64_t>(range.substr(range.rfind('/') + 1))) {
      length = *total;
      version_ = version_of(first);
      whole_.reset();
      return;
    }
    const HttpResponse all = get({}, keep);
    client.require_success(all);
    length = all.received;
  }

  std::unique_ptr<Stream> open_shard(const std::string& shard) override {
    const std::string_view own = client.address();
    return read_from_web(beside(own.substr(0, own.find_first_of("?#")), client.escaped(shard)),
                         client.operation());
  }

 private:
  void fill(std::int64_t offset, std::span<std::byte> buffer) override {
    if (whole_ != nullptr) {
      return check(pread(fileno(whole_.get()), buffer.data(), buffer.size(), offset) ==
                   std::ssize(buffer));
    }
    const HttpResponse response = get({range_header(offset, buffer.size())}, into(buffer));
    client.require_success(response);
    client.require_piece(response, buffer, version_of(response) == version_);
  }

  HttpResponse get(std::vector<std::string> headers,
                   std::function<void(std::int64_t, std::string_view)> receive) {
    return client.send({.url = client.address(),
                        .headers = std::move(headers),
                        .follows_redirects = true,
                        .receive = std::move(receive)});
  }

  static std::string version_of(const HttpResponse& response) {
    const std::string tag = response.header("etag");
    return tag.empty() ? response.header("last-modified") : tag;
  }

  void check(bool succeeded) const {
    if (!succeeded)
      client.fail_with(errno, "its temporary copy: " + std::generic_category().message(errno));
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> whole_{std::tmpfile(), std::fclose};
  std::string version_;
};

}  // namespace

std::unique_ptr<Stream> read_from_web(std::string address, std::string_view operation) {
  return std::make_unique<WebReader>(std::move(address), operation);
}

}  // namespace ndloom::io
