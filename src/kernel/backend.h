#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "core/allocator.h"
#include "kernel/operation.h"
#include "kernel/primitive.h"
#include "kernel/program.h"
#include "kernel/series.h"

namespace ndloom::kernel {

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
  /// It must have a kernel for the primitive's kind.
  virtual void run_primitive(const Primitive& primitive);
  virtual bool has_kernel(const Kind& kind) const { return find_kernel(kind) != nullptr; }
  /// Makes `run(description, operands)` the kernel of one kind. No work may be under way.
  template <Description T, class Run>
  void add_kernel(Run run) {
    kernels_.emplace_back(&kKindOf<T>, [run](const Primitive& primitive) {
      run(primitive.description<T>(), primitive);
    });
  }

  /// Both are done with the host memory when they return. Offsets are in bytes.
  virtual void upload(Storage& to, std::size_t offset, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const Storage& from, std::size_t offset, std::size_t bytes) = 0;
  /// Waits for the work of all earlier calls.
  virtual void finish() = 0;

 private:
  using Kernel = std::function<void(const Primitive&)>;

  const Kernel* find_kernel(const Kind& kind) const;

  std::vector<std::pair<const Kind*, Kernel>> kernels_;
};

}  // namespace ndloom::kernel
