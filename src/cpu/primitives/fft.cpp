// Fourier transforms of any length, as calls on panels.

#include "kernel/primitives/fft.h"

#include <algorithm>
#include <cstring>

#include "core/allocator.h"
#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/primitives/fft_plans.h"
#include "cpu/primitives/registration.h"
#include "kernel/primitives/slabs.h"

namespace ndloom::cpu {
namespace {

/// Points in one thread's turn.
constexpr std::int64_t kFftGrain = 1 << 14;
/// The threads share a line of this length, rather than take one each.
constexpr std::int64_t kSharedLength = 1 << 17;
/// Rows up to these lengths go into panels whole: any number of them, and enough to fill the lanes.
constexpr std::int64_t kAlwaysWhole = 64;
constexpr std::int64_t kWholeInBatches = 512;

/// Working memory that may be too large for a thread to keep.
class Spare {
 public:
  explicit Spare(std::size_t bytes)
      : bytes_(bytes), data_(bytes > 0 ? host_allocator().allocate(bytes) : nullptr) {}
  Spare(const Spare&) = delete;
  Spare& operator=(const Spare&) = delete;
  ~Spare() {
    if (data_ != nullptr) host_allocator().release(data_, bytes_);
  }

  std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  std::size_t bytes_;
  void* data_;
};

std::byte* row_at(const FftLines& rows, std::int64_t row, DType dtype) {
  return rows.data + row * rows.pitch * itemsize(dtype);
}

/// Complex transforms of rows whose length has only small factors.
class SmoothTransform {
 public:
  SmoothTransform(std::int64_t length, std::int64_t count, DType dtype, const FftLoops& loops)
      : dtype_(dtype), loops_(loops) {
    if (length <= kAlwaysWhole || (length <= kWholeInBatches && count >= loops.lanes)) {
      whole_ = cached_plan<PanelPlan>({length, dtype, loops.lanes});
    } else {
      matrix_ = cached_plan<MatrixPlan>({length, dtype, loops.lanes});
    }
  }

  /// The most rows that `run` takes.
  std::int64_t group() const { return whole_ != nullptr ? loops_.lanes : 1; }

  void run(const FftLines& to, const FftLines& from, std::int64_t count, bool inverse,
           double scale) const {
    if (whole_ != nullptr) {
      loops_.transform({whole_->passes, whole_->places, count, from, to, inverse, scale});
      return;
    }
    const MatrixPlan& plan = *matrix_;
    const std::int64_t size = itemsize(dtype_);
    for_each_panel(plan.columns, plan.rows, [&](std::int64_t column, std::int64_t lines) {
      loops_.transform({plan.first.passes,
                        plan.first.places,
                        lines,
                        {from.data + column * size, plan.columns, true},
                        {to.data + column * plan.rows * size, plan.rows},
                        inverse,
                        1,
                        &plan.shared_twiddles[column / loops_.lanes * plan.rows * size],
                        plan.lane_twiddles.data()});
    });
    for_each_panel(plan.rows, plan.columns, [&](std::int64_t column, std::int64_t lines) {
      const FftLines own{to.data + column * size, plan.rows, true};
      loops_.transform({plan.second.passes, plan.second.places, lines, own, own, inverse, scale});
    });
  }

 private:
  void for_each_panel(std::int64_t lines, std::int64_t length,
                      FunctionRef<void(std::int64_t, std::int64_t)> body) const {
    const std::int64_t lanes = loops_.lanes;
    parallel_for(lines, round_up(ceil_div(kFftGrain, length), lanes),
                 [&](std::int64_t line, std::int64_t end) {
                   for (; line < end; line += lanes) body(line, std::min(lanes, end - line));
                 });
  }

  DType dtype_;
  const FftLoops& loops_;
  std::shared_ptr<const PanelPlan> whole_;
  std::shared_ptr<const MatrixPlan> matrix_;
};

/// Bluestein's identity `2 j k = j^2 + k^2 - (k - j)^2` makes a transform of any length a
/// convolution with a chirp, which may be padded to a length that suits.
struct ChirpPlan : FftPlan {
  explicit ChirpPlan(const FftKey& key) : padded(2 * key.length - 1) {
    // Round numbers fill the lanes both ways.
    const std::int64_t unit =
        std::max<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(padded)) / 8, 1);
    padded = round_up(padded, unit);
    while (kernel::rough_part(padded, 5) > 1) padded += unit;

    const auto make_chirp = [&](bool conjugate) {
      std::int64_t square = -1;
      return fft_roots(key.dtype, key.length, 2 * key.length, [&](std::int64_t k) {
        square = k == 0 ? 0 : (square + 2 * k - 1) % (2 * key.length);
        return conjugate ? -square : square;
      });
    };
    const std::int64_t size = itemsize(key.dtype);
    FftTable filter = make_chirp(!key.inverse);
    filter.resize(padded * size);
    for (std::int64_t k = 1; k < key.length; ++k) {
      std::memcpy(&filter[(padded - k) * size], &filter[k * size], size);
    }
    spectrum.resize(filter.size());
    SmoothTransform(padded, 1, key.dtype, fft_loops(key.dtype))
        .run({spectrum.data(), padded}, {filter.data(), padded}, 1, false,
             1 / static_cast<double>(padded));
    chirp = make_chirp(key.inverse);
    bytes = chirp.size() + spectrum.size();
  }

  std::int64_t padded;
  FftTable chirp;
  FftTable spectrum;
};

/// Complex transforms of rows of any length, in one direction.
class RowTransform {
 public:
  RowTransform(const FftKey& key, std::int64_t count, const FftLoops& loops)
      : key_(key),
        loops_(loops),
        chirp_(kernel::rough_part(key.length, kernel::Fft::kLargestRadix) > 1
                   ? cached_plan<ChirpPlan>(key)
                   : nullptr),
        smooth_(padded(), count, key.dtype, loops) {}

  std::int64_t padded() const { return chirp_ != nullptr ? chirp_->padded : key_.length; }
  std::int64_t group() const { return smooth_.group(); }
  std::int64_t spare_bytes() const {
    return chirp_ != nullptr ? 2 * group() * padded() * itemsize(key_.dtype) : 0;
  }

  void run(const FftLines& to, const FftLines& from, std::int64_t count, double scale,
           std::byte* spare) const {
    if (chirp_ == nullptr) return smooth_.run(to, from, count, key_.inverse, scale);
    const FftLines signals{spare, padded()};
    const FftLines spectra{spare + spare_bytes() / 2, padded()};
    const std::int64_t size = itemsize(key_.dtype);
    multiply(signals, from, count, chirp_->chirp);
    for (std::int64_t row = 0; row < count; ++row) {
      std::memset(row_at(signals, row, key_.dtype) + key_.length * size, 0,
                  (padded() - key_.length) * size);
    }
    smooth_.run(spectra, signals, count, false, 1);
    multiply(spectra, spectra, count, chirp_->spectrum);
    smooth_.run(signals, spectra, count, true, scale);
    multiply(to, signals, count, chirp_->chirp);
  }

 private:
  void multiply(const FftLines& to, const FftLines& from, std::int64_t count,
                const FftTable& factors) const {
    const std::int64_t size = itemsize(key_.dtype);
    parallel_for(std::ssize(factors), 4 * kFftGrain * size, [&](std::int64_t at, std::int64_t end) {
      for (std::int64_t row = 0; row < count; ++row) {
        loops_.multiply(row_at(to, row, key_.dtype) + at, row_at(from, row, key_.dtype) + at,
                        &factors[at], (end - at) / size);
      }
    });
  }

  FftKey key_;
  const FftLoops& loops_;
  std::shared_ptr<const ChirpPlan> chirp_;
  SmoothTransform smooth_;
};

void transform_rows(const kernel::Fft& fft, const Array& in, const Array& out) {
  const bool real = in.dtype != out.dtype;
  const DType dtype = is_complex(in.dtype) ? in.dtype : out.dtype;
  const FftLoops& loops = fft_loops(dtype);
  const FftKey key{real ? fft.length / 2 : fft.length, dtype, loops.lanes, fft.inverse};
  const std::int64_t rows = out.size / out.shape[fft.axis];
  const RowTransform transform(key, rows, loops);
  const auto untangling = real ? cached_plan<UntanglingPlan>(key) : nullptr;

  const auto rows_from = [&](const Array& array, std::int64_t row) {
    const std::int64_t pitch = is_complex(array.dtype) ? array.shape[fft.axis] : key.length;
    return FftLines{row_at({array.data(), pitch}, row, dtype), pitch};
  };
  const auto untangle = [&](const FftLines& to, const FftLines& from, std::int64_t count) {
    parallel_for(key.length / 2 + 1, 2 * kFftGrain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t row = 0; row < count; ++row) {
        loops.untangle({row_at(to, row, dtype), row_at(from, row, dtype),
                        untangling->twiddles.data(), key.length, fft.inverse},
                       begin, end);
      }
    });
  };
  const std::int64_t group = transform.group();
  const std::int64_t grain = transform.padded() >= kSharedLength
                                 ? rows
                                 : round_up(ceil_div(kFftGrain, transform.padded()), group);
  parallel_for(rows, grain, [&](std::int64_t row, std::int64_t end) {
    const Spare spare(transform.spare_bytes());
    const Spare halves(real && fft.inverse ? group * key.length * itemsize(dtype) : 0);
    for (; row < end; row += group) {
      const std::int64_t count = std::min(group, end - row);
      const FftLines from = rows_from(in, row);
      const FftLines to = rows_from(out, row);
      if (!real) {
        transform.run(to, from, count, fft.scale, spare.data());
      } else if (fft.inverse) {
        untangle({halves.data(), key.length}, from, count);
        transform.run(to, {halves.data(), key.length}, count, fft.scale, spare.data());
      } else {
        transform.run(to, from, count, fft.scale / 2, spare.data());
        untangle(to, to, count);
      }
    }
  });
}

void transform_columns(const kernel::Fft& fft, const Array& in, const Array& out) {
  const kernel::Slabs slabs = kernel::slabs_of(out, fft.axis);
  const FftLoops& loops = fft_loops(out.dtype);
  const auto plan = cached_plan<PanelPlan>({fft.length, out.dtype, loops.lanes});
  const std::int64_t panels = ceil_div(slabs.inner, loops.lanes);
  parallel_for(slabs.outer * panels, ceil_div(kFftGrain, fft.length * loops.lanes),
               [&](std::int64_t panel, std::int64_t end) {
                 for (; panel < end; ++panel) {
                   const std::int64_t column = panel % panels * loops.lanes;
                   const std::int64_t at =
                       (panel / panels * fft.length * slabs.inner + column) * itemsize(out.dtype);
                   loops.transform({plan->passes,
                                    plan->places,
                                    std::min(loops.lanes, slabs.inner - column),
                                    {in.data() + at, slabs.inner, true},
                                    {out.data() + at, slabs.inner, true},
                                    fft.inverse,
                                    fft.scale});
                 }
               });
}

void run_fft(const kernel::Fft& fft, const kernel::Operands& operands) {
  const bool is_last = fft.axis + 1 == operands.output().shape.size();
  (is_last ? transform_rows : transform_columns)(fft, operands.input(), operands.output());
}

}  // namespace

void add_fft(kernel::Backend& backend) { backend.add_kernel<kernel::Fft>(run_fft); }

}  // namespace ndloom::cpu
