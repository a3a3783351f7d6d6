#include <algorithm>
#include <array>
#include <complex>
#include <functional>
#include <utility>
#include <vector>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/primitives/registration.h"
#include "kernel/primitives/scan.h"
#include "kernel/primitives/slabs.h"

namespace ndloom::cpu {
namespace {

constexpr std::int64_t kStrip = 512;
constexpr std::int64_t kChunk = 64 << 10;
/// With this many independent strips, cutting the axis as well would only add a pass.
constexpr std::int64_t kEnoughStrips = 8;
constexpr std::int64_t kLines = 4;

/// A long axis is cut into chunks, by the shape alone. One pass finds each chunk's total, and a
/// second scans each from the total of those before it.
template <class T, class Total, class Combine>
class Scan {
 public:
  Scan(const kernel::Scan& scan, const kernel::Operands& operands)
      : slabs_(kernel::slabs_of(operands.input(), scan.axis)),
        in_(reinterpret_cast<const T*>(operands.input().data())),
        out_(reinterpret_cast<T*>(operands.output().data())),
        width_(std::min(slabs_.inner, kStrip)),
        strips_(slabs_.outer * ceil_div(slabs_.inner, width_)),
        rows_(strips_ >= kEnoughStrips ? slabs_.length : std::min(slabs_.length, kChunk / width_)),
        chunks_(ceil_div(slabs_.length, rows_)) {}

  void run() const {
    std::vector<Total> starts(chunks_ > 1 ? (strips_ * chunks_ + 1) * width_ : 0);
    if (chunks_ > 1) {
      // Each piece leaves its total where the next will start.
      sweep_all<false>(starts.data() + width_);
      for (std::int64_t i = width_; i < std::ssize(starts); ++i) {
        if (i / width_ % chunks_ > 1) starts[i] = Combine()(starts[i - width_], starts[i]);
      }
    }
    sweep_all<true>(starts.data());
  }

 private:
  /// `starts` has `width_` totals for each piece, unless the axis is one chunk.
  template <bool kStores>
  void sweep_all(Total* starts) const {
    const std::int64_t pieces = strips_ * chunks_;
    const bool to_spare = pieces >= kLines * ThreadPool::instance().size();
    const std::int64_t together = slabs_.inner == 1 && to_spare ? kLines : 1;
    const std::int64_t grain = round_up(ceil_div(kChunk, rows_ * width_), together);
    parallel_for(pieces, grain, [&](std::int64_t begin, std::int64_t end) {
      std::vector<Total> own(together * width_);
      while (begin < end) {
        Total* totals = chunks_ > 1 ? starts + begin * width_ : own.data();
        if (together > 1 && begin + kLines <= end && are_whole(begin)) {
          sweep_lines<kStores>(begin, totals, std::make_integer_sequence<std::int64_t, kLines>());
          begin += kLines;
        } else {
          if (kStores || (begin + 1) % chunks_ != 0) sweep<kStores>(begin, totals);
          ++begin;
        }
      }
    });
  }

  /// Whether `kLines` pieces from this one on all have `rows_` elements.
  bool are_whole(std::int64_t piece) const {
    return slabs_.length % rows_ == 0 || piece % chunks_ + kLines < chunks_;
  }

  /// Each step of a line waits for the one before, so several lines advance together. The results
  /// are those of `sweep`.
  template <bool kStores, std::int64_t... I>
  void sweep_lines(std::int64_t piece, Total* totals,
                   std::integer_sequence<std::int64_t, I...> /*lines*/) const {
    const std::int64_t rows = rows_;
    const std::int64_t origin = piece / chunks_ * slabs_.length + piece % chunks_ * rows;
    const T* in = in_ + origin;
    T* out = out_ + origin;
    std::array running{(kStores && (piece + I) % chunks_ > 0
                            ? Combine()(totals[I], Total(in[I * rows]))
                            : Total(in[I * rows]))...};
    for (std::int64_t row = 0;;) {
      if constexpr (kStores) ((out[I * rows + row] = T(running[I])), ...);
      if (++row == rows) break;
      ((running[I] = Combine()(running[I], Total(in[I * rows + row]))), ...);
    }
    ((totals[I] = running[I]), ...);
  }

  /// Only a later chunk's second pass starts from `totals`. The others start from their first
  /// element, as an identity would change the sign of a zero.
  template <bool kStores>
  void sweep(std::int64_t piece, Total* totals) const {
    const std::int64_t inner = slabs_.inner;
    const std::int64_t across = strips_ / slabs_.outer;
    const std::int64_t first = piece % chunks_ * rows_;
    const std::int64_t column = piece / chunks_ % across * width_;
    const std::int64_t width = std::min(width_, inner - column);
    const std::int64_t rows = std::min(rows_, slabs_.length - first);
    const std::int64_t origin = (piece / chunks_ / across * slabs_.length + first) * inner + column;
    const T* in = in_ + origin;
    T* out = out_ + origin;
    for (std::int64_t i = 0; i < width; ++i) {
      totals[i] = kStores && first > 0 ? Combine()(totals[i], Total(in[i])) : Total(in[i]);
      if constexpr (kStores) out[i] = T(totals[i]);
    }
    if (inner == 1) {
      Total total = totals[0];
      for (std::int64_t row = 1; row < rows; ++row) {
        total = Combine()(total, Total(in[row]));
        if constexpr (kStores) out[row] = T(total);
      }
      totals[0] = total;
      return;
    }
    for (std::int64_t at = inner; at < rows * inner; at += inner) {
      for (std::int64_t i = 0; i < width; ++i) {
        totals[i] = Combine()(totals[i], Total(in[at + i]));
        if constexpr (kStores) out[at + i] = T(totals[i]);
      }
    }
  }

  kernel::Slabs slabs_;
  const T* in_;
  T* out_;
  std::int64_t width_;
  std::int64_t strips_;
  std::int64_t rows_;
  std::int64_t chunks_;
};

struct Larger {
  template <class T>
  T operator()(T a, T b) const {
    return a > b || a != a ? a : b;
  }
};

void scan_maxima(const kernel::Scan& scan, const kernel::Operands& operands) {
  switch (operands.output().dtype) {
    case DType::Float32: Scan<float, float, Larger>(scan, operands).run(); break;
    case DType::Float64: Scan<double, double, Larger>(scan, operands).run(); break;
    default: Scan<std::int64_t, std::int64_t, Larger>(scan, operands).run();
  }
}

template <class T, class Total = T>
void scan_as(const kernel::Scan& scan, const kernel::Operands& operands) {
  if (scan.op == kernel::ReduceOp::Sum) {
    Scan<T, Total, std::plus<>>(scan, operands).run();
  } else {
    Scan<T, Total, std::multiplies<>>(scan, operands).run();
  }
}

/// Totals are unsigned, so that they may wrap.
void scan_integers(const kernel::Scan& scan, const kernel::Operands& operands) {
  switch (itemsize(operands.output().dtype)) {
    case 1: scan_as<std::uint8_t, std::uint64_t>(scan, operands); break;
    case 2: scan_as<std::uint16_t, std::uint64_t>(scan, operands); break;
    case 4: scan_as<std::uint32_t, std::uint64_t>(scan, operands); break;
    default: scan_as<std::uint64_t>(scan, operands);
  }
}

void run_scan(const kernel::Scan& scan, const kernel::Operands& operands) {
  if (scan.op == kernel::ReduceOp::Max) {
    scan_maxima(scan, operands);
    return;
  }
  switch (operands.output().dtype) {
    case DType::Float32: scan_as<float, double>(scan, operands); break;
    case DType::Float64: scan_as<double>(scan, operands); break;
    case DType::Complex64:
      scan_as<std::complex<float>, std::complex<double>>(scan, operands);
      break;
    case DType::Complex128: scan_as<std::complex<double>>(scan, operands); break;
    default: scan_integers(scan, operands);
  }
}

}  // namespace

void add_scan(kernel::Backend& backend) { backend.add_kernel<kernel::Scan>(run_scan); }

}  // namespace ndloom::cpu
