#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/function_ref.h"
#include "core/storage.h"
#include "io/stream/source.h"
#include "ndloom/io.h"

namespace ndloom::io {

/// A range of the file, which has been checked to lie within it.
struct Extent {
  std::int64_t offset = 0;
  std::int64_t length = 0;

  std::int64_t end() const { return offset + length; }
};

inline Extent extent_of(const Cursor& cursor) { return {cursor.position(), cursor.remaining()}; }

/// The CRC-32 that a file declares for a part of itself.
struct Checksum {
  std::string part;
  std::uint32_t crc = 0;

  /// Rejects the file unless `found` is the same.
  void verify(std::uint32_t found) const;
};

/// The reads that fill a file's tensors, put off until all of its headers have been checked. Each
/// goes straight into its storage, which the caller keeps alive.
class Transfers {
 public:
  /// Deflated data, whose first `skipped` bytes come before the `length` that are wanted.
  struct Inflation {
    Extent from;
    std::int64_t skipped = 0;
    std::int64_t length = 0;
    Storage* to = nullptr;
    std::optional<Checksum> checksum;
  };

  explicit Transfers(Source& source) : source_(source) {}

  /// The extents of different calls must not overlap.
  void copy(Extent from, Storage& to, std::int64_t at);
  void inflate(Inflation inflation) { inflations_.push_back(std::move(inflation)); }
  /// `extent` must hold the whole of each copy that it meets.
  void expect(Extent extent, Checksum checksum);

  /// Points storages into the mapped `file` where one copy would have filled them, from an offset
  /// that `fits` accepts.
  void map(const std::shared_ptr<std::byte>& file,
           FunctionRef<bool(const Storage& storage, std::int64_t offset)> fits);
  /// What `run` will report as its total.
  std::int64_t total_bytes() const;
  void run(const LoadOptions& options);

 private:
  struct Piece {
    Extent from;
    Storage* to = nullptr;
    std::int64_t at = 0;
    std::uint32_t crc = 0;
  };

  void run_piece(Piece& piece, bool summed);
  void run_inflation(const Inflation& inflation, bool verified) const;
  std::uint32_t crc_of(Extent extent);
  std::uint32_t extend_over_gap(std::uint32_t crc, std::int64_t begin, std::int64_t end);

  Source& source_;
  std::vector<Piece> pieces_;
  /// The storages that one copy fills, each with its offset in the file.
  std::vector<std::pair<Storage*, std::int64_t>> whole_copies_;
  std::unordered_set<const Storage*> mapped_;
  std::vector<Inflation> inflations_;
  std::vector<std::pair<Extent, Checksum>> checksums_;
};

}  // namespace ndloom::io
