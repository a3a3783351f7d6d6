#include <algorithm>
#include <cstdlib>
#include <memory>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/passes.h"
#include "cpu/scratch.h"

namespace ndloom::cpu {
namespace {

using kernel::Access;
using kernel::Program;

/// All that a band touches: enough to repay setting up its routines, and little enough for L2.
constexpr std::int64_t kBandBytes = std::int64_t{768} << 10;
constexpr std::int64_t kBandsPerThread = 2;
constexpr std::int64_t kCacheLine = 64;

class SeriesPass {
 public:
  explicit SeriesPass(const kernel::Series& series) : series_(series) {
    for (const Program& program : series.programs) {
      kernel::for_each_access(program, [&](const Access& access, const Shape& shape, bool written) {
        note(access, shape, written);
      });
    }
    std::int64_t row_bytes = 1;
    for (const Use& use : uses_) row_bytes += use.row_bytes;
    const std::int64_t threads = ThreadPool::instance().size();
    const std::int64_t bands =
        std::max(ceil_div(series.rows, ceil_div(kBandBytes, row_bytes)), kBandsPerThread * threads);
    band_rows_ = ceil_div(series.rows, round_up(bands, threads));
    for (Use& use : uses_) {
      if (std::ranges::count(series.temporaries, use.storage) == 0) continue;
      use.place = area_bytes_;
      area_bytes_ += round_up(use.row_bytes * band_rows_, kCacheLine);
    }
  }

  void run() const {
    parallel_for(series_.rows, band_rows_, [&](std::int64_t begin, std::int64_t end) {
      const auto drop = [](Storage* storage) { storage->drop_handle(); };
      const std::unique_ptr<Storage, decltype(drop)> area(Storage::adopt(
          scratch(ScratchUse::Band, area_bytes_), area_bytes_, Device::cpu(), false, {}, 0));
      for (const Program& program : series_.programs) {
        run_program(band_of(program, begin, end, area.get()));
      }
    });
  }

 private:
  struct Use {
    const Storage* storage;
    std::int64_t row_bytes;
    bool is_read = false;
    /// Where a temporary's band starts in each thread's area, in bytes.
    std::int64_t place = -1;
  };

  void note(const Access& access, const Shape& shape, bool written) {
    Use* use = std::ranges::find(uses_, access.storage, &Use::storage);
    if (use == uses_.end()) {
      const std::int64_t stride = std::abs(kernel::row_stride(access, shape, series_.rows));
      use = &uses_.emplace_back(Use{access.storage, stride * itemsize(access.dtype)});
    }
    use->is_read |= !written;
  }

  const Use& use_of(const Access& access) const {
    return *std::ranges::find(uses_, access.storage, &Use::storage);
  }

  Program band_of(const Program& whole, std::int64_t begin, std::int64_t end, Storage* area) const {
    Program band = whole;
    band.is_band = true;
    for (kernel::Output& output : band.outputs) {
      const Use& use = use_of(output.access);
      if (!use.is_read && use.place < 0) output.parts = series_.rows / band_rows_;
    }
    kernel::for_each_access(band, [&](Access& access, const Shape& shape, bool /*written*/) {
      const std::int64_t place = use_of(access).place;
      if (place < 0) {
        access.offset += begin * kernel::row_stride(access, shape, series_.rows);
        return;
      }
      access.storage = area;
      access.offset += place / itemsize(access.dtype);
    });
    kernel::keep_rows(band, series_.rows, end - begin);
    return band;
  }

  const kernel::Series& series_;
  SmallVector<Use, 16> uses_;
  std::int64_t band_rows_ = 0;
  std::int64_t area_bytes_ = 0;
};

}  // namespace

void run_series(const kernel::Series& series) { SeriesPass(series).run(); }

}  // namespace ndloom::cpu
