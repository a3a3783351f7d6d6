#include "io/stream/transfers.h"

#include <algorithm>
#include <utility>

#include "core/thread_pool.h"
#include "engine/blocking.h"
#include "io/stream/deflate.h"
#include "io/support/crc.h"
#include "io/support/reject.h"

namespace ndloom::io {
namespace {

/// A huge page, so that no two threads fault on the same one.
constexpr std::int64_t kParallelPiece = std::int64_t{2} << 20;

std::span<std::byte> part_of(Storage& storage, std::int64_t at, std::int64_t length) {
  return {static_cast<std::byte*>(storage.data()) + at, static_cast<std::size_t>(length)};
}

/// Runs jobs of the given sizes, on the pool if `parallel`. Between rounds of them the caller gets
/// its interpreter back, to report progress.
void run_in_rounds(const std::vector<std::int64_t>& sizes, bool parallel, const Progress& progress,
                   FunctionRef<void(std::size_t)> job) {
  ThreadPool& pool = ThreadPool::instance();
  const std::size_t fewest = parallel ? pool.size() : 1;
  std::int64_t total = 0;
  for (const std::int64_t size : sizes) total += size;
  if (progress) progress(0, total);
  std::int64_t done = 0;
  for (std::size_t next = 0; next < sizes.size();) {
    const std::size_t first = next;
    const std::int64_t start = done;
    while (next < sizes.size() && (done - start < kLargestPiece || next - first < fewest)) {
      done += sizes[next++];
    }
    if (parallel && done - start > kParallelPiece / 4) {
      const engine::Blocking blocking;
      pool.for_each(next - first, [&](std::int64_t index) { job(first + index); });
    } else {
      for (std::size_t index = first; index < next; ++index) job(index);
    }
    if (progress) progress(done, total);
  }
}

}  // namespace

void Checksum::verify(std::uint32_t found) const {
  if (found == crc) return;
  corrupt("the checksum of {} does not match: its CRC-32 is {:08x}, and should be {:08x}", part,
          found, crc);
}

void Transfers::copy(Extent from, Storage& to, std::int64_t at) {
  const std::int64_t step = source_.is_thread_safe() ? kParallelPiece : kLargestPiece;
  for (std::int64_t done = 0; done < from.length; done += step) {
    pieces_.push_back({{from.offset + done, std::min(step, from.length - done)}, &to, at + done});
  }
  if (to.data() == nullptr && std::cmp_equal(from.length, to.bytes())) {
    whole_copies_.emplace_back(&to, from.offset);
  }
}

void Transfers::map(const std::shared_ptr<std::byte>& file,
                    FunctionRef<bool(const Storage&, std::int64_t)> fits) {
  for (const auto& [storage, offset] : whole_copies_) {
    if (!fits(*storage, offset)) continue;
    storage->borrow(file.get() + offset, file);
    mapped_.insert(storage);
  }
}

void Transfers::expect(Extent extent, Checksum checksum) {
  checksums_.emplace_back(extent, std::move(checksum));
}

std::int64_t Transfers::total_bytes() const {
  std::int64_t total = 0;
  for (const Piece& piece : pieces_) total += piece.from.length;
  for (const Inflation& inflation : inflations_) total += inflation.length;
  return total;
}

void Transfers::run(const LoadOptions& options) {
  // Disks and servers are fastest when read in order.
  std::sort(pieces_.begin(), pieces_.end(),
            [](const Piece& a, const Piece& b) { return a.from.offset < b.from.offset; });
  std::vector<std::int64_t> sizes;
  sizes.reserve(pieces_.size() + inflations_.size());
  for (const Piece& piece : pieces_) sizes.push_back(piece.from.length);
  for (const Inflation& inflation : inflations_) sizes.push_back(inflation.length);

  const bool summed = options.verify_checksums && !checksums_.empty();
  run_in_rounds(sizes, source_.is_thread_safe(), options.progress, [&](std::size_t job) {
    if (job < pieces_.size()) {
      run_piece(pieces_[job], summed);
    } else {
      run_inflation(inflations_[job - pieces_.size()], options.verify_checksums);
    }
  });
  if (!summed) return;
  for (const auto& [extent, checksum] : checksums_) checksum.verify(crc_of(extent));
}

void Transfers::run_piece(Piece& piece, bool summed) {
  const std::span<std::byte> buffer = part_of(*piece.to, piece.at, piece.from.length);
  if (!source_.is_thread_safe()) {
    source_.read(piece.from.offset, buffer);  // Small neighbours share one request.
  } else if (!mapped_.contains(piece.to)) {
    source_.read_directly(piece.from.offset, buffer);
  }
  if (summed) piece.crc = extend_crc(0, buffer);
}

void Transfers::run_inflation(const Inflation& inflation, bool verified) const {
  Inflater inflater(source_, inflation.from.offset, inflation.from.length);
  std::string skipped(inflation.skipped, '\0');
  inflater.read(writable(skipped));
  inflater.read(part_of(*inflation.to, 0, inflation.length));
  if (verified && inflation.checksum) inflation.checksum->verify(inflater.crc());
}

/// Joins the sums of the pieces that were copied with those of the headers between them.
std::uint32_t Transfers::crc_of(Extent extent) {
  auto piece = std::partition_point(pieces_.begin(), pieces_.end(), [&](const Piece& earlier) {
    return earlier.from.offset < extent.offset;
  });
  std::uint32_t crc = 0;
  std::int64_t position = extent.offset;
  for (; piece != pieces_.end() && piece->from.offset < extent.end(); ++piece) {
    crc = extend_over_gap(crc, position, piece->from.offset);
    crc = join_crcs(crc, piece->crc, piece->from.length);
    position = piece->from.end();
  }
  return extend_over_gap(crc, position, extent.end());
}

std::uint32_t Transfers::extend_over_gap(std::uint32_t crc, std::int64_t begin, std::int64_t end) {
  std::string buffer;
  for (; begin < end; begin += std::ssize(buffer)) {
    buffer.resize(std::min(end - begin, kParallelPiece));
    source_.read(begin, writable(buffer));
    crc = extend_crc(crc, readable(buffer));
  }
  return crc;
}

}  // namespace ndloom::io
