// Files in HDFS, through its REST interface: `webhdfs://[user@]host[:port]/path`.

#include <cerrno>
#include <nlohmann/json.hpp>
#include <random>

#include "core/fail.h"
#include "io/remote/remote_file.h"

namespace ndloom::io {
namespace {

/// The value at a JSON pointer in the answer, or null.
nlohmann::json field_of(const HttpResponse& response, const char* pointer) {
  const auto answer = nlohmann::json::parse(response.body, nullptr, false);
  const nlohmann::json::json_pointer path(pointer);
  return answer.is_object() && answer.contains(path) ? answer.at(path) : nlohmann::json();
}

class NameNode {
 public:
  explicit NameNode(HttpClient& client) : client_(client) {
    const std::string rest = client.address().substr(client.address().find("://") + 3);
    const std::size_t slash = rest.find('/');
    if (slash == 0 || slash == std::string::npos)
      client.fail_with(EINVAL, "an address on HDFS is webhdfs://host:port/path");
    std::string host = rest.substr(0, slash);
    if (const std::size_t at = host.rfind('@'); at != std::string::npos) {
      user_ = "&user.name=" + client.escaped(host.substr(0, at));
      host.erase(0, at + 1);
    }
    const bool has_port = !host.ends_with(']') && host.find(':') != std::string::npos;
    root_ = text("http://{}{}/webhdfs/v1", host, has_port ? "" : ":50070");
    path = client.escaped(rest.substr(slash));
  }

  /// `request.url` is only the operation and its parameters.
  HttpResponse send(const std::string& file, HttpRequest request) {
    request.url = text("{}{}?op={}{}", root_, file, request.url, user_);
    request.follows_redirects = request.method == "GET";
    // A write goes to the data node that the name node answers with.
    const std::string_view body = std::exchange(request.body, {});
    HttpResponse response = client_.send(request);
    if (response.status == 307 && response.header("location").starts_with("http")) {
      request.url = response.header("location");
      request.body = body;
      response = client_.send(request);
    } else if (response.succeeded() && !body.empty()) {
      client_.fail_with(EIO, "the server named no data node to write to");
    }
    const nlohmann::json message = field_of(response, "/RemoteException/message");
    const std::string reason = message.is_string() ? message.get<std::string>() : "";
    client_.require_success(response, reason.substr(0, reason.find('\n')));
    return response;
  }

  /// As part of a URL.
  std::string path;

 private:
  HttpClient& client_;
  std::string root_;
  std::string user_;
};

class WebHdfsReader final : public RemoteReader {
 public:
  WebHdfsReader(std::string address, std::string_view operation)
      : RemoteReader(std::move(address), operation), node_(client), version_(read_version()) {
    if (version_[0] == "DIRECTORY") client.fail_with(EISDIR, "it is a folder");
    if (!version_[1].is_number_unsigned())
      client.fail_with(EIO, "the server does not say how long the file is");
    length = version_[1];
  }

  std::unique_ptr<Stream> open_shard(const std::string& shard) override {
    return read_from_webhdfs(beside(client.address(), shard), client.operation());
  }

 private:
  std::vector<nlohmann::json> read_version() {
    const HttpResponse status = node_.send(node_.path, {.url = "GETFILESTATUS"});
    return {field_of(status, "/FileStatus/type"), field_of(status, "/FileStatus/length"),
            field_of(status, "/FileStatus/fileId"),
            field_of(status, "/FileStatus/modificationTime")};
  }

  void fill(std::int64_t offset, std::span<std::byte> buffer) override {
    const HttpResponse response = node_.send(
        node_.path,
        {.url = text("OPEN&offset={}&length={}", offset, buffer.size()), .receive = into(buffer)});
    client.require_piece(response, buffer, read_version() == version_);
  }

  NameNode node_;
  std::vector<nlohmann::json> version_;
};

/// Writes beside the file, and takes its name only once everything has arrived.
class WebHdfsReplacer final : public RemoteReplacer {
 public:
  explicit WebHdfsReplacer(std::string address)
      : RemoteReplacer(std::move(address)), node_(client) {}
  ~WebHdfsReplacer() override {
    try {
      if (!temporary_.empty())
        node_.send(temporary_, {.method = "DELETE", .url = "DELETE", .is_repeatable = false});
    } catch (...) {  // NOLINT(bugprone-empty-catch): the failure that led here says more.
    }
  }

  void commit() override {
    send_part();
    const HttpResponse response =
        node_.send(temporary_, {.method = "PUT",
                                .url = "RENAME&renameoptions=OVERWRITE&destination=" + node_.path,
                                .is_repeatable = false});
    if (field_of(response, "/boolean") == false) {
      client.fail_with(EEXIST, "the server would not rename over the file, so nothing has changed");
    }
    temporary_.clear();
  }

 private:
  void send_part() override {
    const bool is_first = temporary_.empty();
    if (is_first) {
      std::random_device entropy;
      temporary_ = text("{}.ndloom-{:08x}{:08x}.tmp",
                        node_.path.substr(0, node_.path.rfind('/') + 1), entropy(), entropy());
    }
    node_.send(temporary_, {.method = is_first ? "PUT" : "POST",
                            .url = is_first ? "CREATE&overwrite=true" : "APPEND",
                            .body = pending,
                            .is_repeatable = is_first});
  }

  NameNode node_;
  std::string temporary_;
};

}  // namespace

std::unique_ptr<Stream> read_from_webhdfs(std::string address, std::string_view operation) {
  return std::make_unique<WebHdfsReader>(std::move(address), operation);
}

std::unique_ptr<RemoteReplacer> replace_on_webhdfs(std::string address) {
  return std::make_unique<WebHdfsReplacer>(std::move(address));
}

}  // namespace ndloom::io
