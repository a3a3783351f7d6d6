#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Requests through libcurl, which is loaded on first use.
namespace ndloom::io {

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers = {};
  std::string_view body = {};
  bool follows_redirects = false;
  /// Whether it may be sent again after a lost connection or a server's passing fault.
  bool is_repeatable = true;
  /// Takes the pieces of a successful answer's body, each with its position, in place of `body`.
  std::function<void(std::int64_t, std::string_view)> receive = nullptr;
};

struct HttpResponse {
  long status = 0;
  /// By their names in lower case.
  std::map<std::string, std::string, std::less<>> headers;
  std::string body;
  std::int64_t received = 0;

  bool succeeded() const { return status / 100 == 2; }
  std::string header(std::string_view name) const;
};

/// The requests for one file, which share a connection. Its errors name the file.
class HttpClient {
 public:
  struct Settings {
    bool verifies_certificates = true;
    std::string certificate_file;
    int attempts = 3;
    /// With a region, requests are signed as S3 requires.
    std::string region;
    std::string key;
    std::string secret;
  };

  HttpClient(std::string address, std::string_view operation);

  const std::string& address() const { return address_; }
  std::string_view operation() const { return operation_; }

  /// Throws only if no answer comes.
  HttpResponse send(const HttpRequest& request);
  /// `name` as part of a URL. Slashes stay as they are.
  std::string escaped(std::string_view name) const;

  [[noreturn]] void fail_with(int code, std::string_view reason) const;
  /// Throws unless `response` is a success. `reason` is the server's own.
  void require_success(const HttpResponse& response, std::string_view reason = {}) const;
  /// Throws unless all of `wanted` came, from the file as it was when it was opened.
  void require_piece(const HttpResponse& response, std::span<std::byte> wanted,
                     bool is_unchanged) const;

  Settings settings;

 private:
  /// Returns libcurl's code, and leaves its explanation in `problem`.
  int attempt(const HttpRequest& request, HttpResponse& response, std::string& problem);

  std::string address_;
  std::string_view operation_;
  std::unique_ptr<void, void (*)(void*)> handle_{nullptr, nullptr};
};

/// An `HttpRequest::receive` that fills `buffer`, and drops what does not fit.
std::function<void(std::int64_t, std::string_view)> into(std::span<std::byte> buffer);
std::string range_header(std::int64_t offset, std::size_t count);

}  // namespace ndloom::io
