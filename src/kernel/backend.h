#pragma once

#include <cstddef>
#include <cstdint>

#include "core/allocator.h"
#include "kernel/operation.h"
#include "kernel/program.h"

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

enum class Distribution : std::uint8_t { Uniform, Normal };

/// Fills `out` with `min(draw * scale + shift, limit)`. Philox4x32-10 under the key `seed` turns
/// each counter from `counter` on into four float32 draws or two float64 ones.
struct RandomCall {
  Distribution distribution;
  /// float32 or float64.
  DType dtype;
  std::uint64_t seed;
  std::uint64_t counter;
  double scale;
  double shift;
  double limit;
  Storage* out;
  std::int64_t size;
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
  /// One operation alone, with the same result as the program made of it.
  virtual void run_one(const Operation& operation);
  virtual void matmul(const MatmulCall& call) = 0;
  virtual void random(const RandomCall& call) = 0;

  /// Both are done with the host memory when they return. Offsets are in bytes.
  virtual void upload(Storage& to, std::size_t offset, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const Storage& from, std::size_t offset, std::size_t bytes) = 0;
  /// Waits for the work of all earlier calls.
  virtual void finish() = 0;
};

}  // namespace ndloom::kernel
