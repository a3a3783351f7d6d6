#include "io/remote/addresses.h"

#include "core/fail.h"
#include "io/remote/remote_file.h"
#include "io/stream/local_file.h"
#include "io/support/encoding.h"

namespace ndloom::io {
namespace {

/// The `s3` of `s3://bucket/key`, and `file` for a plain path.
std::string scheme_of(std::string_view name) {
  const std::string scheme = lower_case(name.substr(0, name.find("://")));
  const bool is_scheme =
      !scheme.empty() && scheme.size() < name.size() && scheme[0] >= 'a' &&
      scheme.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+.-") == std::string::npos;
  return !is_scheme ? "file" : scheme == "s3a" ? "s3" : scheme == "http" ? "https" : scheme;
}

std::string local_path(const std::string& name) {
  constexpr std::string_view kPrefix = "file://";
  return name.starts_with(kPrefix) ? name.substr(kPrefix.size()) : name;
}

[[noreturn]] void fail_as_unknown(const std::string& address, std::string_view operation) {
  fail(ErrorKind::Value,
       "{}: {}: C++ reaches s3://, https:// and webhdfs:// addresses; for other storage, pass a "
       "Stream",
       operation, address);
}

}  // namespace

std::unique_ptr<Stream> open_for_reading(const std::filesystem::path& path,
                                         std::string_view operation) {
  const std::string scheme = scheme_of(path.native());
  if (scheme == "file") return std::make_unique<FileReader>(local_path(path), operation);
  if (scheme == "s3") return read_from_s3(path, operation);
  if (scheme == "https") return read_from_web(path, operation);
  if (scheme == "webhdfs") return read_from_webhdfs(path, operation);
  fail_as_unknown(path, operation);
}

void replace_whole(const std::filesystem::path& path, FunctionRef<void(Stream&)> write) {
  const auto fill = [&](auto&& file) {
    write(file);
    file.commit();
  };
  const std::string scheme = scheme_of(path.native());
  if (scheme == "file") return fill(FileReplacer(local_path(path)));
  if (scheme == "s3") return fill(*replace_on_s3(path));
  if (scheme == "webhdfs") return fill(*replace_on_webhdfs(path));
  if (scheme != "https") fail_as_unknown(path, "save");
  fail(ErrorKind::Value, "save: {}: web addresses can be read, but not written", path.native());
}

}  // namespace ndloom::io
