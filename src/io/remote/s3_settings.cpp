#include "io/remote/s3_settings.h"

#include <cerrno>
#include <fstream>
#include <initializer_list>
#include <map>

#include "core/fail.h"
#include "core/system.h"
#include "io/support/encoding.h"

namespace ndloom::io {
namespace {

using AwsProfile = std::map<std::string, std::string>;

/// The first of the variables that is set.
std::string first_variable(std::initializer_list<const char*> names, std::string otherwise = {}) {
  for (const char* name : names) {
    if (std::string value = environment(name); !value.empty()) return value;
  }
  return otherwise;
}

std::string without_blanks(const std::string& words) {
  const std::size_t start = words.find_first_not_of(" \t\r");
  return start == std::string::npos
             ? ""
             : words.substr(start, words.find_last_not_of(" \t\r") + 1 - start);
}

void read_section(const std::string& path, const std::string& section, AwsProfile& profile) {
  std::ifstream file(path);
  bool is_inside = false;
  for (std::string line; std::getline(file, line);) {
    if (const std::string bare = without_blanks(line); bare.starts_with('[')) {
      is_inside = without_blanks(bare.substr(1, bare.find(']') - 1)) == section;
    } else if (const std::size_t sign = line.find('='); is_inside && sign != std::string::npos) {
      profile[lower_case(without_blanks(line.substr(0, sign)))] =
          without_blanks(line.substr(sign + 1));
    }
  }
}

AwsProfile read_aws_profile() {
  const std::string name = first_variable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}, "default");
  const std::string folder = environment("HOME") + "/.aws/";
  AwsProfile profile;
  read_section(first_variable({"AWS_CONFIG_FILE"}, folder + "config"),
               name == "default" ? name : "profile " + name, profile);
  read_section(first_variable({"AWS_SHARED_CREDENTIALS_FILE"}, folder + "credentials"), name,
               profile);
  return profile;
}

int whole_number(const HttpClient& client, const char* variable, int usual, int least) {
  const std::string given = first_variable({variable}, std::to_string(usual));
  const int number = parse_number<int>(given).value_or(least - 1);
  if (number >= least) return number;
  fail(ErrorKind::Value, "{}: {}: {} must be {} or more, not {}", client.operation(),
       client.address(), variable, least, quote(given));
}

}  // namespace

S3Settings::S3Settings(HttpClient& client)
    : session_token(first_variable({"S3_SESSION_TOKEN", "AWS_SESSION_TOKEN"})),
      bucket_in_path(first_variable({"S3_IS_AWS"}, "1") != "1"),
      part_bytes(static_cast<std::size_t>(whole_number(client, "DMLC_S3_WRITE_BUFFER_MB", 64, 5))
                 << 20) {
  AwsProfile profile = read_aws_profile();
  HttpClient::Settings& settings = client.settings;
  settings.key = first_variable({"S3_ACCESS_KEY_ID", "AWS_ACCESS_KEY_ID"});
  settings.secret = first_variable({"S3_SECRET_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY"});
  if (settings.key.empty() && settings.secret.empty()) {
    settings.key = profile["aws_access_key_id"];
    settings.secret = profile["aws_secret_access_key"];
    session_token = profile["aws_session_token"];
  }
  if (settings.key.empty() || settings.secret.empty()) {
    client.fail_with(EACCES,
                     "there are no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
                     "or put both in the AWS profile");
  }
  settings.region =
      first_variable({"S3_REGION", "AWS_REGION", "AWS_DEFAULT_REGION"}, profile["region"]);
  if (settings.region.empty()) settings.region = "us-east-1";
  settings.verifies_certificates = first_variable({"S3_VERIFY_SSL"}, "1") == "1";
  settings.certificate_file =
      first_variable({"AWS_CA_BUNDLE", "SSL_CERT_FILE"}, profile["ca_bundle"]);
  settings.attempts = whole_number(client, "AWS_MAX_ATTEMPTS", 5, 1);
  endpoint = first_variable({"S3_ENDPOINT", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"},
                            profile["endpoint_url"]);
  if (!endpoint.empty() && endpoint.find("://") == std::string::npos)
    endpoint.insert(0, "https://");
  if (endpoint.ends_with('/')) endpoint.pop_back();
}

}  // namespace ndloom::io
