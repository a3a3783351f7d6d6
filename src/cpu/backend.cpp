#include "cpu/backend.h"

#include <cstring>

#include "core/thread_pool.h"
#include "cpu/passes.h"
#include "cpu/primitives/registration.h"

namespace ndloom::cpu {
namespace {

constexpr std::int64_t kCopyGrain = std::int64_t{1} << 20;

void copy_bytes(void* to, const void* from, std::size_t bytes) {
  parallel_for(static_cast<std::int64_t>(bytes), kCopyGrain,
               [&](std::int64_t begin, std::int64_t end) {
                 std::memcpy(static_cast<std::byte*>(to) + begin,
                             static_cast<const std::byte*>(from) + begin, end - begin);
               });
}

class CpuBackend final : public kernel::Backend {
 public:
  CpuBackend() { add_primitives(*this); }

  Allocator& allocator() override { return host_allocator(); }

  void run(const kernel::Program& program) override { run_program(program); }
  void run_series(const kernel::Series& series) override { cpu::run_series(series); }
  void run_one(const kernel::Operation& operation) override {
    const bool done =
        operation.reduction == nullptr ? apply_directly(operation) : reduce_directly(operation);
    if (!done) Backend::run_one(operation);
  }

  void upload(Storage& to, std::size_t offset, const void* from, std::size_t bytes) override {
    copy_bytes(static_cast<std::byte*>(to.data()) + offset, from, bytes);
  }
  void download(void* to, const Storage& from, std::size_t offset, std::size_t bytes) override {
    copy_bytes(to, static_cast<const std::byte*>(from.data()) + offset, bytes);
  }
  /// Every call above has finished its work when it returns.
  void finish() override {}
};

}  // namespace

void run_program(const kernel::Program& program) {
  const Routine routine(program);
  if (program.reduced) {
    run_reduction(routine, *program.reduced);
  } else {
    run_elementwise(routine);
  }
}

kernel::Backend& backend() {
  static auto* const instance = new CpuBackend;
  return *instance;
}

}  // namespace ndloom::cpu
