#include "io/containers/zip/archive.h"

#include <algorithm>

#include "io/containers/zip/records.h"
#include "io/stream/deflate.h"
#include "io/support/crc.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io::zip {
namespace {

constexpr std::int64_t kEndBytes = 22;
constexpr std::int64_t kLocatorBytes = 20;
constexpr std::int64_t kLongestComment = 0xffff;
/// Deflate cannot do better.
constexpr std::int64_t kBestRatio = 1032;

/// A part of the archive that another part points to, so one that is missing means corruption.
Cursor part_at(Source& source, std::int64_t offset, std::string_view what) {
  if (offset < 0 || offset > source.size()) corrupt("{} lies outside the archive", what);
  Cursor cursor(source, what);
  cursor.skip(offset);
  return cursor.take(cursor.remaining(), what);
}

void expect(Cursor& cursor, std::uint32_t signature, std::string_view what) {
  const std::int64_t position = cursor.position();
  if (cursor.number<std::uint32_t>() != signature) corrupt("byte {} is not {}", position, what);
}

std::int64_t find_end_record(Source& source) {
  const std::int64_t start = std::max<std::int64_t>(source.size() - kEndBytes - kLongestComment, 0);
  Cursor cursor = part_at(source, start, "the archive's end");
  const std::string tail = cursor.bytes(cursor.remaining());
  std::string signature;
  append(signature, kEnd);
  const std::size_t found = std::ssize(tail) < kEndBytes
                                ? std::string::npos
                                : tail.rfind(signature, tail.size() - kEndBytes);
  if (found == std::string::npos) truncated("the zip archive lacks the directory at its end");
  return start + static_cast<std::int64_t>(found);
}

void read_zip64_fields(Cursor extra, Member& member) {
  while (extra.remaining() >= 4) {
    const auto id = extra.number<std::uint16_t>();
    Cursor field = extra.take(extra.number<std::uint16_t>(), "a ZIP64 field");
    if (id != kZip64Field) continue;
    for (std::int64_t* number : {&member.size, &member.stored_size, &member.header_offset}) {
      if (*number == kSeeZip64) *number = field.number<std::int64_t>();
      if (*number < 0) corrupt("the member {} is impossibly large", quote(member.name));
    }
  }
}

Member read_entry(Cursor& directory) {
  expect(directory, kDirectoryEntry, "an entry of the zip directory");
  Member member;
  directory.skip(4);  // Versions.
  member.flags = directory.number<std::uint16_t>();
  member.method = directory.number<std::uint16_t>();
  directory.skip(4);  // Time.
  member.crc = directory.number<std::uint32_t>();
  member.stored_size = directory.number<std::uint32_t>();
  member.size = directory.number<std::uint32_t>();
  const auto name_length = directory.number<std::uint16_t>();
  const auto extra_length = directory.number<std::uint16_t>();
  const auto comment_length = directory.number<std::uint16_t>();
  directory.skip(8);  // Disk and attributes.
  member.header_offset = directory.number<std::uint32_t>();
  member.name = directory.bytes(name_length);
  read_zip64_fields(directory.take(extra_length, "a member's extra fields"), member);
  directory.skip(comment_length);
  return member;
}

/// PyTorch can be told to skip the sums, and then writes zero.
std::optional<Checksum> checksum_of(const Member& member) {
  if (member.crc == 0) return std::nullopt;
  return Checksum{"the member " + quote(member.name), member.crc};
}

}  // namespace

Archive::Archive(Loader& loader) : loader_(loader) {
  loader.info().has_checksum = true;
  Cursor directory = find_directory();
  const std::int64_t directory_offset = directory.position();
  while (!directory.at_end()) {
    loader.budget().claim_values(1);
    members_.push_back(read_entry(directory));
  }
  // Without ZIP64, some writers let the count wrap.
  if (static_cast<std::uint16_t>(declared_members_) !=
      static_cast<std::uint16_t>(members_.size())) {
    corrupt("the zip directory has {} members of {}", members_.size(), declared_members_);
  }
  for (const Member& member : members_) {
    if (!by_name_.emplace(member.name, &member).second) {
      corrupt("the member {} occurs twice", quote(member.name));
    }
  }
  set_boundaries(directory_offset);
}

Cursor Archive::find_directory() {
  Source& source = loader_.source();
  const std::int64_t end_offset = find_end_record(source);
  Cursor end(source, "the archive's comment");
  end.skip(end_offset + 10);  // Past the signature and the disks.
  declared_members_ = end.number<std::uint16_t>();
  std::int64_t size = end.number<std::uint32_t>();
  std::int64_t offset = end.number<std::uint32_t>();
  comment_ = end.bytes(end.number<std::uint16_t>());

  Cursor locator =
      part_at(source, std::max<std::int64_t>(end_offset - kLocatorBytes, 0), "the end");
  if (locator.number<std::uint32_t>() == kEnd64Locator) {
    locator.skip(4);
    Cursor end64 = part_at(source, locator.number<std::int64_t>(), "the ZIP64 end record");
    expect(end64, kEnd64, "the ZIP64 end record");
    end64.skip(28);  // Its length, versions and disks.
    declared_members_ = end64.number<std::int64_t>();
    size = end64.number<std::int64_t>();
    offset = end64.number<std::int64_t>();
  }
  return part_at(source, offset, "the zip directory").take(size, "the zip directory");
}

/// Members that overlap would let a small file expand without bound.
void Archive::set_boundaries(std::int64_t directory_offset) {
  std::vector<Member*> last_first;
  last_first.reserve(members_.size());
  for (Member& member : members_) last_first.push_back(&member);
  std::sort(last_first.begin(), last_first.end(),
            [](const Member* a, const Member* b) { return a->header_offset > b->header_offset; });
  std::int64_t boundary = directory_offset;
  for (Member* member : last_first) {
    if (member->header_offset >= boundary) {
      corrupt("the member {} overlaps another part of the archive", quote(member->name));
    }
    member->boundary = std::exchange(boundary, member->header_offset);
  }
}

const Member* Archive::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

Cursor Archive::stored_bytes(const Member& member) const {
  const std::string name = quote(member.name);
  if ((member.flags & 1) != 0) unsupported("the member {} is encrypted", name);
  if (member.method != kStored && member.method != kDeflated) {
    unsupported("the member {} is compressed by method {}, not deflate", name, member.method);
  }
  if (member.method == kStored ? member.size != member.stored_size
                               : member.size / kBestRatio > member.stored_size) {
    corrupt("the member {} cannot hold {} bytes in {}", name, member.size, member.stored_size);
  }
  Cursor cursor = part_at(loader_.source(), member.header_offset, "a member")
                      .take(member.boundary - member.header_offset, "a zip member");
  expect(cursor, kLocalHeader, "the header of a zip member");
  cursor.skip(kLocalHeaderBytes - 8);  // The directory has the sizes; these may be zero.
  const auto name_length = cursor.number<std::uint16_t>();
  const auto extra_length = cursor.number<std::uint16_t>();
  if (cursor.bytes(name_length) != member.name) corrupt("the member {} has two names", name);
  cursor.skip(extra_length);
  return cursor.take(member.stored_size, "a zip member");
}

std::string Archive::read(const Member& member, std::int64_t count) const {
  Cursor stored = stored_bytes(member);
  count = std::min(count, member.size);
  loader_.budget().claim_bytes(count);
  std::string bytes(count, '\0');
  if (member.method == kStored) {
    stored.read(writable(bytes));
  } else {
    Inflater(loader_.source(), stored.position(), stored.remaining()).read(writable(bytes));
  }
  const std::optional<Checksum> checksum = checksum_of(member);
  if (checksum && count == member.size && loader_.verifies_checksums()) {
    checksum->verify(extend_crc(0, readable(bytes)));
  }
  return bytes;
}

Tensor Archive::take(const Member& member, std::int64_t skipped, const Shape& shape,
                     DType dtype) const {
  Cursor stored = stored_bytes(member);
  const std::int64_t length = checked_bytes(shape, dtype);
  if (member.size - skipped != length) {
    corrupt("the member {} has {} bytes of elements, but shape {} in {} needs {}",
            quote(member.name), member.size - skipped, shape, dtype, length);
  }
  std::optional<Checksum> checksum = checksum_of(member);
  if (member.method == kStored) {
    if (checksum) loader_.transfers().expect(extent_of(stored), *std::move(checksum));
    stored.skip(skipped);
    return loader_.take(stored, shape, dtype);
  }
  Tensor tensor = loader_.blank(shape, dtype);
  loader_.transfers().inflate(
      {extent_of(stored), skipped, length, &storage_of(tensor), std::move(checksum)});
  return tensor;
}

}  // namespace ndloom::io::zip
