// Objects in S3, or in a store that speaks as it does.

#include <cerrno>

#include "core/fail.h"
#include "io/remote/remote_file.h"
#include "io/remote/s3_settings.h"
#include "io/support/encoding.h"

namespace ndloom::io {
namespace {

/// The text of the first element of that name. S3's answers are flat enough for this.
std::string xml_text(const std::string& xml, std::string_view name) {
  const std::size_t tag = xml.find(text("<{}>", name));
  if (tag == std::string::npos) return "";
  const std::size_t start = tag + name.size() + 2;
  return xml.substr(start, xml.find('<', start) - start);
}

class S3Object {
 public:
  explicit S3Object(HttpClient& client) : client_(client), settings_(client) {
    const std::string path = client.address().substr(client.address().find("://") + 3);
    const std::size_t slash = path.find('/');
    if (slash == 0 || slash == std::string::npos || path.ends_with('/')) {
      client.fail_with(EINVAL, "an address on S3 is s3://bucket/key");
    }
    // libcurl would resolve them, and so reach another object.
    if (const std::string steps = '/' + path + '/';
        steps.find("/./") != std::string::npos || steps.find("/../") != std::string::npos) {
      client.fail_with(EINVAL, "a key on S3 cannot have . or .. between its slashes");
    }
    bucket_ = client.escaped(path.substr(0, slash));
    key_ = client.escaped(path.substr(slash + 1));
  }

  std::size_t part_bytes() const { return settings_.part_bytes; }

  /// `request.url` is only the query, whose names must be in order and each have an equals sign.
  HttpResponse send(HttpRequest request) {
    const std::string query = request.url;
    request.headers.emplace_back("x-amz-content-sha256: UNSIGNED-PAYLOAD");
    if (!settings_.session_token.empty())
      request.headers.push_back("x-amz-security-token: " + settings_.session_token);
    request.url = url() + query;
    HttpResponse response = client_.send(request);
    std::string region = response.header("x-amz-bucket-region");
    if (region.empty()) region = xml_text(response.body, "Region");
    if (!response.succeeded() && !region.empty() && region != client_.settings.region) {
      client_.settings.region = client_.escaped(region);
      request.url = url() + query;
      response = client_.send(request);
    }
    // The end of an upload can fail after its status has been sent.
    if (response.succeeded() && response.body.find("<Error>") != std::string::npos)
      response.status = 500;
    client_.require_success(response, xml_text(response.body, "Message"));
    return response;
  }

 private:
  std::string url() const {
    if (!settings_.endpoint.empty()) return text("{}/{}/{}", settings_.endpoint, bucket_, key_);
    const std::string& region = client_.settings.region;
    const std::string host =
        text("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
    // AWS's certificate does not cover a bucket's name with dots.
    if (settings_.bucket_in_path || bucket_.find('.') != std::string::npos)
      return text("https://{}/{}/{}", host, bucket_, key_);
    return text("https://{}.{}/{}", bucket_, host, key_);
  }

  HttpClient& client_;
  S3Settings settings_;
  std::string bucket_;
  std::string key_;
};

class S3Reader final : public RemoteReader {
 public:
  S3Reader(std::string address, std::string_view operation)
      : RemoteReader(std::move(address), operation), object_(client) {
    const HttpResponse head = object_.send({.method = "HEAD"});
    const auto stated = parse_number<std::int64_t>(head.header("content-length"));
    if (!stated) client.fail_with(EIO, "the server does not say how long the file is");
    length = *stated;
    tag_ = head.header("etag");
  }

  std::unique_ptr<Stream> open_shard(const std::string& shard) override {
    return read_from_s3(beside(client.address(), shard), client.operation());
  }

 private:
  void fill(std::int64_t offset, std::span<std::byte> buffer) override {
    const HttpResponse response =
        object_.send({.headers = {range_header(offset, buffer.size())}, .receive = into(buffer)});
    client.require_piece(response, buffer, response.header("etag") == tag_);
  }

  S3Object object_;
  std::string tag_;
};

/// An upload in parts becomes visible all at once, as does a file of one part.
class S3Replacer final : public RemoteReplacer {
 public:
  explicit S3Replacer(std::string address) : RemoteReplacer(std::move(address)), object_(client) {
    part_bytes = object_.part_bytes();
  }
  ~S3Replacer() override {
    try {
      if (!upload_.empty())
        object_.send({.method = "DELETE", .url = "?" + upload_, .is_repeatable = false});
    } catch (...) {  // NOLINT(bugprone-empty-catch): the failure that led here says more.
    }
  }

  void commit() override {
    if (upload_.empty()) {
      object_.send({.method = "PUT", .body = pending});
      return;
    }
    send_part();
    const std::string list = "<CompleteMultipartUpload>" + parts_ + "</CompleteMultipartUpload>";
    object_.send({.method = "POST", .url = "?" + upload_, .body = list});
    upload_.clear();
  }

 private:
  static constexpr int kMostParts = 10'000;

  void send_part() override {
    if (upload_.empty()) {
      std::string id = client.escaped(
          xml_text(object_.send({.method = "POST", .url = "?uploads="}).body, "UploadId"));
      if (id.empty()) client.fail_with(EIO, "the server did not start an upload");
      for (std::size_t slash = id.find('/'); slash != std::string::npos; slash = id.find('/'))
        id.replace(slash, 1, "%2F");
      upload_ = "uploadId=" + id;
    }
    if (++count_ > kMostParts)
      client.fail_with(EFBIG, "S3 takes 10,000 parts; raise DMLC_S3_WRITE_BUFFER_MB");
    const HttpResponse response = object_.send(
        {.method = "PUT", .url = text("?partNumber={}&{}", count_, upload_), .body = pending});
    parts_ += text("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", count_,
                   response.header("etag"));
  }

  S3Object object_;
  std::string upload_;
  std::string parts_;
  int count_ = 0;
};

}  // namespace

std::unique_ptr<Stream> read_from_s3(std::string address, std::string_view operation) {
  return std::make_unique<S3Reader>(std::move(address), operation);
}

std::unique_ptr<RemoteReplacer> replace_on_s3(std::string address) {
  return std::make_unique<S3Replacer>(std::move(address));
}

}  // namespace ndloom::io
