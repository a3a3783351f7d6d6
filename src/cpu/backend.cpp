#include "cpu/backend.h"

#include <algorithm>
#include <cstring>

#include "core/thread_pool.h"
#include "cpu/passes.h"

namespace ndloom::cpu {
namespace {

/// Above this many elements an operation is worth a program, which can use the pool.
constexpr std::int64_t kMostDirectElements = 16 * kBlock;
constexpr std::int64_t kCopyGrain = std::int64_t{1} << 20;

/// Most small operations need only their loop: every array is row-major, of the right dtype, and
/// either of full size or a single element. Returns false for the others.
bool run_directly(const kernel::Operation& operation) {
  const Array& out = *operation.out;
  const kernel::OpInfo& info = kernel::info(operation.op);
  if (operation.reduction != nullptr || !out.row_major || out.size > kMostDirectElements ||
      is_half(operation.dtype) || out.dtype != info.result_dtype(operation.dtype)) {
    return false;
  }
  const Kernels& table = kernels();
  std::array<Stream, kernel::kMaxArity> streams;
  alignas(64) std::array<std::array<std::byte, kGroup * kWidestElement>, kernel::kMaxArity> groups;
  for (std::size_t i = 0; i < info.arity; ++i) {
    const kernel::Argument& argument = operation.arguments[i];
    const Array* array = argument.array;
    const DType dtype = kernel::argument_dtype(operation.op, i, operation.dtype);
    if (argument.dtype() != dtype || (array != nullptr && array->storage == nullptr)) return false;
    if (array != nullptr && array->size == out.size && array->row_major) {
      streams[i] = {array->data(), Stream::kAdvancing};
      continue;
    }
    if (array != nullptr && array->size != 1) return false;
    table.copy[dtype](groups[i].data(),
                      array == nullptr ? argument.constant.bytes.data() : array->data(),
                      {1, std::min<std::int64_t>(kGroup, out.size), 0, 1, 0, 0});
    streams[i] = {groups[i].data(), Stream::kRepeating};
  }
  table.loop(operation.op, operation.dtype)(out.data(), streams.data(), out.size);
  return true;
}

void copy_bytes(void* to, const void* from, std::size_t bytes) {
  parallel_for(static_cast<std::int64_t>(bytes), kCopyGrain,
               [&](std::int64_t begin, std::int64_t end) {
                 std::memcpy(static_cast<std::byte*>(to) + begin,
                             static_cast<const std::byte*>(from) + begin, end - begin);
               });
}

class CpuBackend final : public kernel::Backend {
 public:
  Allocator& allocator() override { return host_allocator(); }

  void run(const kernel::Program& program) override {
    const Routine routine(program);
    if (program.reduced) {
      run_reduction(routine, *program.reduced);
    } else {
      run_elementwise(routine);
    }
  }
  void run_one(const kernel::Operation& operation) override {
    if (!run_directly(operation)) Backend::run_one(operation);
  }
  void matmul(const kernel::MatmulCall& call) override { run_matmul(call); }
  void random(const kernel::RandomCall& call) override { run_random(call); }
  void scan(const kernel::ScanCall& call) override { run_scan(call); }
  void sort(const kernel::SortCall& call) override { run_sort(call); }
  void move(const kernel::MoveCall& call) override { run_move(call); }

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

kernel::Backend& backend() {
  static auto* const instance = new CpuBackend;
  return *instance;
}

}  // namespace ndloom::cpu
