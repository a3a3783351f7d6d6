// Compiles only if the numbers that remote files use agree with libcurl's headers.

#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>

#include "io/remote/curl_api.h"

namespace {

using namespace ndloom::io::curl;

constexpr bool same(Setting ours, CURLoption theirs) {
  return int{ours} == static_cast<int>(theirs);
}

static_assert(same(kLowSpeedLimit, CURLOPT_LOW_SPEED_LIMIT) &&
              same(kLowSpeedTime, CURLOPT_LOW_SPEED_TIME));
static_assert(same(kNoBody, CURLOPT_NOBODY) && same(kFollowLocation, CURLOPT_FOLLOWLOCATION));
static_assert(same(kVerifyPeer, CURLOPT_SSL_VERIFYPEER) &&
              same(kVerifyHost, CURLOPT_SSL_VERIFYHOST));
static_assert(same(kMostRedirects, CURLOPT_MAXREDIRS) &&
              same(kConnectTimeout, CURLOPT_CONNECTTIMEOUT));
static_assert(same(kNoSignal, CURLOPT_NOSIGNAL) &&
              same(kRedirectProtocols, CURLOPT_REDIR_PROTOCOLS));
static_assert(same(kPathAsIs, CURLOPT_PATH_AS_IS) && same(kWriteData, CURLOPT_WRITEDATA));
static_assert(same(kUrl, CURLOPT_URL) && same(kErrorBuffer, CURLOPT_ERRORBUFFER));
static_assert(same(kPostFields, CURLOPT_POSTFIELDS) &&
              same(kPostFieldSize, CURLOPT_POSTFIELDSIZE_LARGE));
static_assert(same(kHeaders, CURLOPT_HTTPHEADER) && same(kHeaderData, CURLOPT_HEADERDATA));
static_assert(same(kCustomRequest, CURLOPT_CUSTOMREQUEST) &&
              same(kCertificateFile, CURLOPT_CAINFO));
static_assert(same(kUserName, CURLOPT_USERNAME) && same(kPassword, CURLOPT_PASSWORD));
static_assert(same(kAwsSignature, CURLOPT_AWS_SIGV4) &&
              same(kWriteFunction, CURLOPT_WRITEFUNCTION));
static_assert(same(kHeaderFunction, CURLOPT_HEADERFUNCTION));
static_assert(kHttpAndHttps == (CURLPROTO_HTTP | CURLPROTO_HTTPS) &&
              kInitialiseAll == CURL_GLOBAL_ALL);
static_assert(kResponseCode == CURLINFO_RESPONSE_CODE &&
              kUntrustedPeer == CURLE_PEER_FAILED_VERIFICATION);
static_assert(kErrorBytes == CURL_ERROR_SIZE);
static_assert(offsetof(Version, number) == offsetof(curl_version_info_data, version_num));

}  // namespace
