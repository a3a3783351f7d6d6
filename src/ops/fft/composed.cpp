#include "ops/fft/composed.h"

#include <bit>
#include <numbers>

#include "kernel/primitives/fft.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/support/axes.h"

namespace ndloom::ops {
namespace {

/// A pass reads this many values for each that it writes, at most.
constexpr std::int64_t kLargestComposedRadix = 7;

/// `exp(-2 pi i * powers / order)`, or its conjugate. The angle is reduced while it is an integer.
Tensor unit_roots(const Tensor& powers, std::int64_t order, bool conjugate, DType dtype) {
  const Tensor turns = ((powers + order / 2) % order - order / 2).astype(DType::Float64) / order;
  const Tensor angles = turns * ((conjugate ? 2 : -2) * std::numbers::pi);
  return (cos(angles) + sin(angles) * std::complex<double>(0, 1)).astype(dtype);
}

/// Stockham's passes. Before each, a row holds the `done` frequencies of interleaved subsequences.
Tensor stockham_passes(Tensor rows, bool inverse) {
  const Shape shape = rows.shape();
  for (std::int64_t done = 1, radix = 2; done < shape[1]; done *= radix) {
    while (shape[1] / done % radix != 0) ++radix;
    const Tensor parts = reshape(rows, {shape[0], 1, done, radix, -1});
    const Tensor frequencies = arange(0, radix * done, 1, {}, rows.device());
    rows = along(parts, 3, 0);
    for (std::int64_t part = 1; part < radix; ++part) {
      const Tensor twiddles = unit_roots(frequencies * part, radix * done, inverse, rows.dtype());
      rows = rows + along(parts, 3, part) * reshape(twiddles, {radix, done, 1});
    }
  }
  return reshape(rows, shape);
}

/// Bluestein's convolution with a chirp, padded to a power of two.
Tensor chirp_convolution(const Tensor& rows, bool inverse) {
  const std::int64_t length = rows.shape(1);
  const auto padded = static_cast<std::int64_t>(std::bit_ceil(2 * std::uint64_t(length) - 1));
  const Tensor positions = arange(0, padded, 1, {}, rows.device());
  const Tensor distances = minimum(positions, padded - positions);
  const Tensor chirps = unit_roots(distances * distances, 2 * length, inverse, rows.dtype());
  const Tensor filter = where(distances < length, conj(chirps), 0) / padded;
  const Tensor chirp = chirps[Slice{.stop = length}];
  const Tensor spectra = stockham_passes(pad(rows * chirp, {{0, 0}, {0, padded - length}}), false) *
                         stockham_passes(reshape(filter, {1, padded}), false);
  return along(stockham_passes(spectra, true), 1, Slice{.stop = length}) * chirp;
}

}  // namespace

Tensor composed_fft(const Tensor& rows, bool inverse) {
  const bool is_smooth = kernel::rough_part(rows.shape(1), kLargestComposedRadix) == 1;
  return is_smooth ? stockham_passes(rows, inverse) : chirp_convolution(rows, inverse);
}

}  // namespace ndloom::ops
