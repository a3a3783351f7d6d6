// Tells a file's format by its content, or says what the file is instead.

#include <algorithm>
#include <array>

#include "io/containers/zip/archive.h"
#include "io/formats/formats.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kMXNet = "\x12\x01\0\0\0\0\0\0"sv;
constexpr std::string_view kNpy = "\x93NUMPY";
constexpr std::string_view kZip = "PK\x03\x04";
constexpr std::string_view kEmptyZip = "PK\x05\x06";

struct Impostor {
  std::string_view start;
  std::string_view description;
  Cause cause = Cause::Unrecognized;
};

constexpr std::string_view kHtml = "an HTML page, so its download probably went wrong";
constexpr std::string_view kEncrypted = "an encrypted MindSpore checkpoint; decrypt it first";

/// Matched in lower case, after any white space.
constexpr std::array<Impostor, 8> kTexts{{
    {"version https://git-lfs", "a Git LFS pointer; run `git lfs pull` to fetch the real file"},
    {"/annex/objects", "a git-annex pointer; run `git annex get` to fetch the real file"},
    {"<!doctype html", kHtml},
    {"<html", kHtml},
    {"<head", kHtml},
    {"<body", kHtml},
    {"<!--", kHtml},
    {"<?xml", "an XML document, probably a server's error message"},
}};

constexpr std::array<Impostor, 7> kBinaries{{
    {"\x1f\x8b", "compressed with gzip; decompress it first"},
    {"\x89HDF", "in HDF5 format, which ndloom does not read"},
    {"GGUF", "in GGUF format, which ndloom does not read"},
    {"\xd8\x5e\x3a\x7f", kEncrypted, Cause::Unsupported},
    {"\xd9\x5e\x3a\x7f", kEncrypted, Cause::Unsupported},
    {"\xda\x5e\x3a\x7f", kEncrypted, Cause::Unsupported},
    {"{", "JSON text, not a tensor file"},
}};

void reject_impostors(std::string_view head, std::span<const Impostor> impostors) {
  for (const auto& [start, description, cause] : impostors) {
    if (head.starts_with(start)) reject(cause, text("the file is {}", description));
  }
}

std::string as_plain_text(std::string_view head) {
  if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
  head.remove_prefix(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  return lower_case(head);
}

/// The upper half of the header's length is zero. A length past the end is for the reader to name.
bool is_safetensors(std::string_view head) {
  return head.size() > 8 && head.substr(4, 5) == "\0\0\0\0{"sv;
}

/// An entry's key, its length, and the key of its name.
bool is_mindspore(std::string_view head) {
  if (!head.starts_with('\n')) return false;
  std::size_t last = 1;
  while (last < head.size() && (head[last] & 0x80) != 0) ++last;
  return last + 1 < head.size() && head[last + 1] == '\n';
}

/// Pickles before protocol 2 have no signature but their last opcode.
bool is_pickle(Cursor file, std::string_view head) {
  if (head.starts_with('\x80') || head.starts_with("L119547037146038801333356")) return true;
  if ("(c]}"sv.find(head.front()) == std::string_view::npos) return false;
  file.skip(file.remaining() - 1);
  return file.number<char>() == '.';
}

bool is_tar(std::string_view head) {
  constexpr std::size_t kMagicAt = 257;
  return head.size() > kMagicAt && head.substr(kMagicAt).starts_with("ustar");
}

/// A shard cannot be an index in its turn.
Value read_file(Loader& loader, bool is_shard) {
  const Cursor file(loader.source(), "the signature");
  const std::string head = file.peek(1024);
  if (head.empty()) reject(Cause::Unrecognized, "the file is empty");
  if (is_safetensors(head)) return read_safetensors(loader);
  if (head.starts_with(kMXNet)) return read_mxnet(loader);
  if (head.starts_with(kNpy)) return read_npy(loader);
  if (head.starts_with(kZip) || head.starts_with(kEmptyZip)) {
    const zip::Archive archive(loader);
    std::optional<Value> checkpoint = read_pytorch_zip(loader, archive);
    return checkpoint ? *std::move(checkpoint) : read_npz(loader, archive);
  }
  // A page that starts with blank lines would pass for MindSpore's.
  reject_impostors(as_plain_text(head), kTexts);
  if (is_mindspore(head)) return read_mindspore(loader);
  if (is_pickle(file, head)) return read_pickles(loader);
  if (is_tar(head)) return read_pytorch_tar(loader);
  if (head.starts_with('{') && !is_shard) {
    std::optional<Value> tensors =
        read_index(loader, [](Loader& shard) { return read_file(shard, true); });
    if (tensors) return *std::move(tensors);
  }
  reject_impostors(head, kBinaries);
  if (head.size() <= kMXNet.size()) truncated("it has only {} bytes", head.size());
  reject(Cause::Unrecognized,
         text("the file is not in a format that ndloom reads (safetensors, PyTorch, MXNet, "
              "MindSpore, npy, npz), or is corrupt; it starts with {}",
              quote(head.substr(0, 16))));
}

}  // namespace

Value read_any(Loader& loader) { return read_file(loader, false); }

}  // namespace ndloom::io
