#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/kernels.h"

// What the Fourier transforms ask of each instruction set. Pointers are to complex elements.
namespace ndloom::cpu {

/// Butterflies whose `radix` points lie `span` apart, with the twiddles that follow them.
struct FftPass {
  std::int64_t radix;
  std::int64_t span;
  /// Powers of the block's root, `radix - 1` for each butterfly; the first butterfly needs none, so
  /// the powers of the radix's own root stand in its place.
  const void* twiddles;
};

/// Lines in memory. Either each is a row, and the rows are `pitch` elements apart, or each is a
/// column, and it is their points that are.
struct FftLines {
  std::byte* data;
  std::int64_t pitch;
  bool are_columns = false;
};

/// A transform of as many lines as a vector has lanes, or fewer. Each line gets a lane.
struct FftPanel {
  std::span<const FftPass> passes;
  /// Where the passes leave each frequency.
  std::span<const std::int32_t> places;
  std::int64_t lines;
  FftLines from;
  /// May be `from`.
  FftLines to;
  bool inverse;
  double scale;
  /// If given, the value at place `p` of lane `l` is also multiplied by `shared_twiddles[p]` and
  /// `lane_twiddles[p * lanes + l]`, or by their conjugates for an inverse.
  const void* shared_twiddles = nullptr;
  const void* lane_twiddles = nullptr;
};

/// A real line of `2 * half` points is transformed as a complex one of `half`. This turns the
/// result, halved, into the real line's spectrum, or with `inverse` that into the complex line's.
struct FftUntangling {
  /// May be `from`.
  void* to;
  const void* from;
  const void* twiddles;
  std::int64_t half;
  bool inverse;
};

struct FftLoops {
  std::int64_t lanes;
  void (*transform)(const FftPanel& panel);
  /// Does a range of the frequencies from zero to `half / 2`, and their mirror images.
  void (*untangle)(const FftUntangling& line, std::int64_t begin, std::int64_t end);
  /// Far quicker than the elementwise product, which rescues infinities. `to` may be `from`.
  void (*multiply)(void* to, const void* from, const void* factors, std::int64_t count);
};

struct FftKernels {
  FftLoops complex64;
  FftLoops complex128;
};

inline const FftLoops& fft_loops(DType dtype) {
  return dtype == DType::Complex64 ? kernels().fft->complex64 : kernels().fft->complex128;
}

}  // namespace ndloom::cpu
