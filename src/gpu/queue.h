#pragma once

#include <string>
#include <string_view>

#include "core/allocator.h"
#include "gpu/driver.h"
#include "gpu/kernel_cache.h"
#include "kernel/primitives/matmul.h"
#include "kernel/primitives/move.h"
#include "kernel/primitives/random.h"
#include "kernel/primitives/scan.h"
#include "kernel/primitives/sort.h"
#include "kernel/program.h"

namespace ndloom::gpu {

/// What each kind of kernel needs from its device.
class Queue {
 public:
  /// A buffer for one call. It goes back while the device may still be using it, which is safe
  /// because its next user comes later in the same queue.
  class Scratch {
   public:
    Scratch(Queue& queue, std::size_t bytes)
        : allocator_(queue.allocator_), bytes_(bytes), buffer_(allocator_.allocate(bytes)) {}
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() { allocator_.release(buffer_, bytes_); }
    void* buffer() const { return buffer_; }

   private:
    Allocator& allocator_;
    std::size_t bytes_;
    void* buffer_;
  };

  /// A kernel, apart from its heading. The body reads the launch's words as `W[i]`.
  struct Source {
    std::string definitions;
    /// One for each buffer, each followed by a comma.
    std::string parameters;
    std::string body;
  };

  Queue(Driver& driver, Allocator& allocator)
      : driver_(driver), allocator_(allocator), kernels_(driver) {}

  int unroll() const { return driver_.properties().unroll; }
  /// `key` must hold everything that `source()` and the number of words depend on.
  void run(const std::string& key, FunctionRef<Source()> source, const Launch& launch);
  /// Drivers and libraries take memory of their own. If `action` finds none, this empties the cache
  /// of buffers and tries again.
  void with_room(FunctionRef<void()> action);

 private:
  void try_to_run(const std::string& key, FunctionRef<Source()> source, const Launch& launch);

  Driver& driver_;
  Allocator& allocator_;
  KernelCache kernels_;
};

void run_elementwise(Queue& queue, const kernel::Program& program);
void run_reduction(Queue& queue, const kernel::Program& program,
                   const kernel::ReducedOutput& reduced);
void run_matmul(Queue& queue, const kernel::MatmulCall& call);
/// False if there is no library for this product.
bool run_library_matmul(Queue& queue, Driver& driver, const kernel::MatmulCall& call);
void run_random(Queue& queue, const kernel::Random& call, const Array& out);
void run_scan(Queue& queue, const kernel::Scan& call, const kernel::Operands& operands);
/// `out` may be any buffer.
void run_sort(Queue& queue, const kernel::SortCall& call, void* out);
void run_move(Queue& queue, const kernel::MoveCall& call);

}  // namespace ndloom::gpu
