#pragma once

#include <cstddef>
#include <cstdint>

#include "core/allocator.h"
#include "kernel/operation.h"
#include "kernel/program.h"
#include "kernel/series.h"

namespace ndloom::kernel {

/// A stack of matrices.
struct Matrices {
  Storage* storage;
  std::int64_t offset;
  Strides batch_strides;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

/// `a` (m x k) times `b` (k x n) at each position of `batch`, filling `out` in row-major order.
/// No length is zero.
struct MatmulCall {
  /// Not bool, and not a half type.
  DType dtype;
  Shape batch;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  Matrices a;
  Matrices b;
  Storage* out;
};

enum class Distribution : std::uint8_t { Uniform, Normal, Integer };

/// Fills `out` with `min(draw * scale + shift, limit)`. Philox4x32-10 under the key `seed` turns
/// each counter from `counter` on into four float32 draws or two float64 ones. An integer draw
/// takes a whole counter, and is below `range`, or has any 64 bits if that is zero.
struct RandomCall {
  Distribution distribution;
  /// float32 or float64; uint64 for integers.
  DType dtype;
  std::uint64_t seed;
  std::uint64_t counter;
  double scale;
  double shift;
  double limit;
  std::uint64_t range;
  Storage* out;
  std::int64_t size;

  std::int64_t counters() const {
    return distribution == Distribution::Integer ? size : ceil_div(size * itemsize(dtype), 16);
  }
};

/// Row-major elements, seen as `outer x length x inner`. No length is zero.
struct Slabs {
  Storage* storage;
  std::int64_t offset;
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

/// Running sums, products or maxima along the middle axis, accumulated as `accumulator_dtype` says.
struct ScanCall {
  ReduceOp op;
  /// int64, or an inexact dtype that is not a half type.
  DType dtype;
  Slabs in;
  Storage* out;
};

/// Orders each row stably, and keeps `count` places from `first` on. NaN is the largest value, and
/// the two zeros are equal.
struct SortCall {
  /// Real, and not a half type.
  DType dtype;
  /// `inner` is one.
  Slabs in;
  bool descending;
  std::int64_t first;
  std::int64_t count;
  /// Whether `out` gets the elements' int64 positions rather than the elements.
  bool positions;
  Storage* out;
};

enum class Move : std::uint8_t { Gather, Scatter, ScatterAdd };

/// Moves elements between `packed`, which is row-major `outer x count x inner`, and `strided`,
/// where the middle index stands for an element offset from a list. Scatters act as if in the
/// list's order. No length is zero.
struct MoveCall {
  Move move;
  /// Not a half type if it adds.
  DType dtype;
  Storage* packed;
  std::int64_t packed_offset;
  Storage* strided;
  std::int64_t strided_offset;
  Shape outer;
  Strides outer_strides;
  Shape inner;
  Strides inner_strides;
  /// `count` int64 offsets.
  Storage* offsets;
  std::int64_t count;
  /// No offset that matters is repeated, so order is of no concern.
  bool distinct;
};

/// What a device can do. Every storage it is given has its buffer. A call may return before the
/// work is done, as long as the device does its work in the order of the calls.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual Allocator& allocator() = 0;
  /// Whether a buffer is an address, which can be offset and shown to other libraries.
  virtual bool has_addresses() const { return true; }

  virtual void run(const Program& program) = 0;
  /// Unless a device does better, gives the temporaries their buffers and runs each program whole.
  virtual void run_series(const Series& series);
  /// One operation alone, with the same result as the program made of it.
  virtual void run_one(const Operation& operation);
  virtual void matmul(const MatmulCall& call) = 0;
  virtual void random(const RandomCall& call) = 0;
  virtual void scan(const ScanCall& call) = 0;
  virtual void sort(const SortCall& call) = 0;
  virtual void move(const MoveCall& call) = 0;

  /// Both are done with the host memory when they return. Offsets are in bytes.
  virtual void upload(Storage& to, std::size_t offset, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const Storage& from, std::size_t offset, std::size_t bytes) = 0;
  /// Waits for the work of all earlier calls.
  virtual void finish() = 0;
};

}  // namespace ndloom::kernel
