#pragma once

#include <cstddef>
#include <string>

#include "io/remote/http.h"

namespace ndloom::io {

/// What MXNet's variables, AWS's and the AWS profile say, in that order of rank.
struct S3Settings {
  /// Also gives `client` its credentials and its rules for certificates.
  explicit S3Settings(HttpClient& client);

  /// Empty for AWS itself.
  std::string endpoint;
  std::string session_token;
  bool bucket_in_path;
  std::size_t part_bytes;
};

}  // namespace ndloom::io
