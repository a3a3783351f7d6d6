#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "io/stream/loader.h"

namespace ndloom::io::zip {

struct Member {
  std::string name;
  /// Once inflated.
  std::int64_t size = 0;
  std::int64_t stored_size = 0;
  std::uint32_t crc = 0;
  std::uint16_t flags = 0;
  std::uint16_t method = 0;
  std::int64_t header_offset = 0;
  /// Where the next member or the directory starts.
  std::int64_t boundary = 0;
};

/// A zip file's directory, and the ways to read a member.
class Archive {
 public:
  explicit Archive(Loader& loader);

  const std::vector<Member>& members() const { return members_; }
  /// Null if there is none.
  const Member* find(std::string_view name) const;
  const std::string& comment() const { return comment_; }

  /// The first `count` bytes, or all that there are, which are then checked against the CRC.
  std::string read(const Member& member, std::int64_t count) const;
  std::string read(const Member& member) const { return read(member, member.size); }
  /// A tensor of all that follows the first `skipped` bytes. Each member can be taken once.
  Tensor take(const Member& member, std::int64_t skipped, const Shape& shape, DType dtype) const;

 private:
  Cursor find_directory();
  void set_boundaries(std::int64_t directory_offset);
  Cursor stored_bytes(const Member& member) const;

  Loader& loader_;
  std::vector<Member> members_;
  std::unordered_map<std::string_view, const Member*> by_name_;
  std::string comment_;
  std::int64_t declared_members_ = 0;
};

}  // namespace ndloom::io::zip
