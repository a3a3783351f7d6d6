#include "io/remote/http.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <exception>
#include <thread>

#include "core/fail.h"
#include "core/shared_library.h"
#include "core/system.h"
#include "io/remote/curl_api.h"
#include "io/support/encoding.h"
#include "ndloom/io/error.h"

namespace ndloom::io {
namespace {

/// Earlier releases sign too few of a request's headers.
constexpr unsigned kLeastCurlThatSigns = 0x075800;
constexpr long kConnectSeconds = 30;
constexpr long kSilentSeconds = 120;
constexpr std::size_t kLongestPlainAnswer = std::size_t{1} << 20;

NDLOOM_FUNCTION_TABLE(CurlApi, NDLOOM_CURL_FUNCTIONS);

const CurlApi& libcurl() {
  static const CurlApi api = [] {
    const CurlApi loaded(SharedLibrary::open("libcurl.so.4"));
    loaded.curl_global_init(curl::kInitialiseAll);
    return loaded;
  }();
  return api;
}

/// What libcurl's callbacks share. An exception must not pass through it.
struct Exchange {
  const HttpRequest& request;
  HttpResponse& response;
  void* handle;
  std::exception_ptr failure = nullptr;

  void take_header(std::string_view line) const {
    if (line.starts_with("HTTP/")) response.headers.clear();
    const std::size_t colon = line.find(':');
    const std::size_t start = line.find_first_not_of(" \t\r\n", colon + 1);
    if (colon == std::string_view::npos || start == std::string_view::npos) return;
    response.headers[lower_case(line.substr(0, colon))] =
        line.substr(start, line.find_last_not_of(" \t\r\n") + 1 - start);
  }

  void take_body(std::string_view piece) const {
    libcurl().curl_easy_getinfo(handle, curl::kResponseCode, &response.status);
    if (request.receive && response.succeeded()) {
      request.receive(response.received, piece);
    } else {
      response.body.append(piece.substr(0, kLongestPlainAnswer - response.body.size()));
    }
    response.received += std::ssize(piece);
  }

  template <void (Exchange::*kTake)(std::string_view) const>
  static std::size_t callback(const char* bytes, std::size_t /*one*/, std::size_t count,
                              void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    try {
      (exchange.*kTake)({bytes, count});
      return count;
    } catch (...) {
      exchange.failure = std::current_exception();
      return 0;
    }
  }
};

}  // namespace

std::string HttpResponse::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string() : found->second;
}

HttpClient::HttpClient(std::string address, std::string_view operation)
    : settings{.certificate_file = environment("SSL_CERT_FILE")},
      address_(std::move(address)),
      operation_(operation) {
  try {
    handle_ = {libcurl().curl_easy_init(), libcurl().curl_easy_cleanup};
  } catch (const Error& error) {
    fail_with(ENOSYS, text("remote files need libcurl (libcurl4): {}", error.what()));
  }
  if (handle_ == nullptr) fail_with(ENOMEM, "libcurl could not start");
}

int HttpClient::attempt(const HttpRequest& request, HttpResponse& response, std::string& problem) {
  const CurlApi& api = libcurl();
  void* const handle = handle_.get();
  api.curl_easy_reset(handle);
  const auto set = [&](curl::Setting setting, auto value) {
    if (const int code = api.curl_easy_setopt(handle, setting, value))
      fail_with(EINVAL, api.curl_easy_strerror(code));
  };
  std::unique_ptr<void, void (*)(void*)> headers(api.curl_slist_append(nullptr, "Accept: */*"),
                                                 api.curl_slist_free_all);
  for (const std::string& header : request.headers)
    api.curl_slist_append(headers.get(), header.c_str());
  if (request.method == "PUT" || request.method == "POST") {
    api.curl_slist_append(headers.get(), "Content-Type: application/octet-stream");
    set(curl::kPostFields,
        request.body.empty()
            ? ""
            : request.body.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
    set(curl::kPostFieldSize, static_cast<std::int64_t>(request.body.size()));
  }
  Exchange exchange{request, response, handle};
  std::array<char, curl::kErrorBytes> explanation{};
  set(curl::kUrl, request.url.c_str());
  set(curl::kPathAsIs, request.follows_redirects || !settings.region.empty() ? 0L : 1L);
  set(curl::kCustomRequest, request.method.c_str());
  set(curl::kNoBody, request.method == "HEAD" ? 1L : 0L);
  set(curl::kHeaders, headers.get());
  set(curl::kFollowLocation, request.follows_redirects ? 1L : 0L);
  set(curl::kMostRedirects, 10L);
  set(curl::kRedirectProtocols, curl::kHttpAndHttps);
  set(curl::kNoSignal, 1L);
  set(curl::kConnectTimeout, kConnectSeconds);
  set(curl::kLowSpeedLimit, 1L);
  set(curl::kLowSpeedTime, kSilentSeconds);
  set(curl::kVerifyPeer, settings.verifies_certificates ? 1L : 0L);
  set(curl::kVerifyHost, settings.verifies_certificates ? 2L : 0L);
  if (!settings.certificate_file.empty())
    set(curl::kCertificateFile, settings.certificate_file.c_str());
  if (!settings.region.empty()) {
    if (const curl::Version* version = api.curl_version_info(0);
        version->number < kLeastCurlThatSigns) {
      fail_with(ENOSYS, text("S3 needs libcurl 7.88 or later, not {}", version->text));
    }
    set(curl::kAwsSignature, text("aws:amz:{}:s3", settings.region).c_str());
    set(curl::kUserName, settings.key.c_str());
    set(curl::kPassword, settings.secret.c_str());
  }
  set(curl::kErrorBuffer, explanation.data());
  set(curl::kHeaderFunction, &Exchange::callback<&Exchange::take_header>);
  set(curl::kHeaderData, &exchange);
  set(curl::kWriteFunction, &Exchange::callback<&Exchange::take_body>);
  set(curl::kWriteData, &exchange);

  const int code = api.curl_easy_perform(handle);
  api.curl_easy_getinfo(handle, curl::kResponseCode, &response.status);
  api.curl_easy_reset(handle);  // It points to this frame. Connections stay open.
  if (exchange.failure) std::rethrow_exception(exchange.failure);
  problem = explanation[0] != '\0' ? explanation.data() : api.curl_easy_strerror(code);
  return code;
}

HttpResponse HttpClient::send(const HttpRequest& request) {
  for (int tried = 1;; ++tried) {
    HttpResponse response;
    std::string problem;
    const int code = attempt(request, response, problem);
    const bool may_pass =
        code == 0 ? response.status >= 500 || response.status == 429 : code != curl::kUntrustedPeer;
    if (!may_pass || !request.is_repeatable || tried >= settings.attempts) {
      if (code != 0) fail_with(EIO, problem);
      return response;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100 << std::min(tried, 7)));
  }
}

std::string HttpClient::escaped(std::string_view name) const {
  std::string result;
  for (std::size_t start = 0; start <= name.size();) {
    const std::size_t end = std::min(name.find('/', start), name.size());
    const std::string part(name.substr(start, end - start));
    const std::unique_ptr<char, void (*)(void*)> written(
        libcurl().curl_easy_escape(handle_.get(), part.c_str(), static_cast<int>(part.size())),
        libcurl().curl_free);
    if (written == nullptr) fail_with(ENAMETOOLONG, "the name cannot be part of a URL");
    result.append(start > 0 ? "/" : "").append(written.get());
    start = end + 1;
  }
  return result;
}

void HttpClient::fail_with(int code, std::string_view reason) const {
  throw FileError(text("{}: {}: {}", operation_, address_, reason), code, address_);
}

void HttpClient::require_success(const HttpResponse& response, std::string_view reason) const {
  if (response.succeeded()) return;
  const std::string detail = reason.empty() ? "" : text(": {}", reason);
  if (response.status == 404)
    fail_with(ENOENT, "no such file, or no bucket or folder for it" + detail);
  const bool is_denied = response.status == 401 || response.status == 403;
  fail_with(is_denied ? EACCES : EIO,
            text("{}the server answered {}{}", is_denied ? "access is denied: " : "",
                 response.status, detail));
}

void HttpClient::require_piece(const HttpResponse& response, std::span<std::byte> wanted,
                               bool is_unchanged) const {
  if (!is_unchanged) fail_with(ESTALE, "the file changed while it was being read");
  if (response.received == std::ssize(wanted)) return;
  fail_with(EIO, text("the server sent {} bytes where {} were asked for", response.received,
                      wanted.size()));
}

std::function<void(std::int64_t, std::string_view)> into(std::span<std::byte> buffer) {
  return [buffer](std::int64_t position, std::string_view piece) {
    if (position >= std::ssize(buffer)) return;
    std::memcpy(buffer.data() + position, piece.data(),
                std::min(piece.size(), buffer.size() - position));
  };
}

std::string range_header(std::int64_t offset, std::size_t count) {
  return text("Range: bytes={}-{}", offset, offset + count - 1);
}

}  // namespace ndloom::io
