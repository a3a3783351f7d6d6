#pragma once

#include <cstddef>

// The parts of libcurl's interface that are used, so that building needs none of its headers. A
// test checks the numbers against the real ones.
namespace ndloom::io::curl {

// NOLINTNEXTLINE(performance-enum-size): they pass through `...` as ints.
enum Setting : int {
  kLowSpeedLimit = 19,
  kLowSpeedTime = 20,
  kNoBody = 44,
  kFollowLocation = 52,
  kVerifyPeer = 64,
  kMostRedirects = 68,
  kConnectTimeout = 78,
  kVerifyHost = 81,
  kNoSignal = 99,
  kRedirectProtocols = 182,
  kPathAsIs = 234,
  kWriteData = 10001,
  kUrl = 10002,
  kErrorBuffer = 10010,
  kPostFields = 10015,
  kHeaders = 10023,
  kHeaderData = 10029,
  kCustomRequest = 10036,
  kCertificateFile = 10065,
  kUserName = 10173,
  kPassword = 10174,
  kAwsSignature = 10305,
  kWriteFunction = 20011,
  kHeaderFunction = 20079,
  kPostFieldSize = 30120,
};
inline constexpr long kHttpAndHttps = 3;
inline constexpr long kInitialiseAll = 3;
inline constexpr int kResponseCode = 0x200002;
inline constexpr int kUntrustedPeer = 60;
inline constexpr std::size_t kErrorBytes = 256;

/// The start of what `curl_version_info` points to.
struct Version {
  int age;
  const char* text;
  unsigned number;
};

// clang-format off
#define NDLOOM_CURL_FUNCTIONS(FUNCTION)                                \
  FUNCTION(int, curl_global_init, long)                                \
  FUNCTION(const curl::Version*, curl_version_info, int)               \
  FUNCTION(void*, curl_easy_init, void)                                \
  FUNCTION(void, curl_easy_cleanup, void*)                             \
  FUNCTION(void, curl_easy_reset, void*)                               \
  FUNCTION(int, curl_easy_setopt, void*, int, ...)                     \
  FUNCTION(int, curl_easy_getinfo, void*, int, ...)                    \
  FUNCTION(int, curl_easy_perform, void*)                              \
  FUNCTION(const char*, curl_easy_strerror, int)                       \
  FUNCTION(char*, curl_easy_escape, void*, const char*, int)           \
  FUNCTION(void, curl_free, void*)                                     \
  FUNCTION(void*, curl_slist_append, void*, const char*)               \
  FUNCTION(void, curl_slist_free_all, void*)
// clang-format on

}  // namespace ndloom::io::curl
