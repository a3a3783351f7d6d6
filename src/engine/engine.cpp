#include "engine/engine.h"

#include <algorithm>
#include <atomic>

#include "core/fail.h"
#include "core/system.h"
#include "core/thread_pool.h"
#include "cpu/backend.h"
#include "engine/devices.h"
#include "engine/fork.h"
#include "engine/profiler.h"
#include "engine/scheduler.h"
#include "engine/window.h"

namespace ndloom::engine {
namespace {

[[maybe_unused]] const bool kHandlesFork = install_fork_handlers();

std::atomic<bool>& sync_setting() {
  static std::atomic<bool> sync = [] {
    const std::string setting = environment("NDLOOM_ENGINE");
    if (!setting.empty() && setting != "fused" && setting != "sync") {
      fail(ErrorKind::Value, "NDLOOM_ENGINE: '{}' is neither 'fused' nor 'sync'", setting);
    }
    return setting == "sync";
  }();
  return sync;
}

/// `wanted`, if given, is the storage that the wait is for.
void wait_until(FunctionRef<bool()> done, const Storage* wanted = nullptr) {
  if (done()) return;
  Blocking blocking;
  Scheduler::instance().wait_until(done, &blocking, wanted);
}

void wait_until_free(Storage& storage, std::uint64_t blockers) {
  if ((storage.activity() & blockers) == 0) return;
  Window::instance().flush(storage, blockers);
  const std::uint64_t tasks = blockers & (Storage::kTaskReads | Storage::kTaskWrites);
  wait_until([&] { return (storage.activity() & tasks) == 0; }, &storage);
}

void wait_for(Storage& storage, std::uint64_t blockers) {
  wait_until_free(storage, blockers);
  if (!storage.has_failed()) return;
  if (const Failure failure = storage.failure()) std::rethrow_exception(*failure);
}

/// Comes before a call changes anything, so that an interrupt here loses nothing.
void wait_for_room() {
  ThreadPool::instance();  // A bad thread setting is an error at the call, not inside a task.
  Scheduler& scheduler = Scheduler::instance();
  if (scheduler.is_full()) wait_until([&] { return scheduler.has_room(); });
}

/// Others can see shared memory at any time, so work on it cannot be put off.
bool must_finish_at_call(const kernel::Operands& operands) {
  const auto is_shared = [](const Array* array) { return array->storage->is_shared(); };
  return is_sync() || std::ranges::any_of(operands.inputs, is_shared) ||
         std::ranges::any_of(operands.outputs, is_shared);
}

void finish_at_call(const kernel::Operands& operands, Device device,
                    FunctionRef<void(kernel::Backend&)> run) {
  for (const Array* input : operands.inputs) wait_to_read(*input->storage);
  for (const Array* output : operands.outputs) {
    Storage& storage = *output->storage;
    const bool whole = storage.is_covered_by(output->size, output->dtype);
    (whole ? wait_until_free : wait_for)(storage, kBlocksWriting);
    storage.prepare_for_writing();
    storage.clear_failure();
  }
  const Blocking blocking;
  kernel::Backend& backend = backend_for(device);
  run(backend);
  backend.finish();
}

/// A new result that must be finished at its call can still share a pass with the work that feeds
/// it.
bool finish_with_chain(const kernel::Operation& operation, const kernel::Operands& operands) {
  Storage& out = *operation.out->storage;
  const auto is_pending = [](const Array* input) {
    return (input->storage->activity() & Storage::kWindowWrites) != 0;
  };
  if (is_sync() || !out.device().is_cpu() || out.data() != nullptr || out.activity() != 0 ||
      std::ranges::none_of(operands.inputs, is_pending)) {
    return false;
  }
  wait_for_room();
  Window::instance().add(operation);
  Window::instance().flush(out, kBlocksReading);
  {
    // Not to be interrupted: the shared memory's owner must outlive the pass.
    const Blocking blocking;
    Scheduler::instance().wait_until([&] { return (out.activity() & Storage::kTaskWrites) == 0; },
                                     nullptr, &out);
  }
  wait_to_read(out);
  return true;
}

[[gnu::noinline]] void submit_large(const kernel::Operation& operation) {
  if (operation.out->device().is_meta()) return;
  SmallVector<const Array*, kernel::kMaxArity> inputs;
  for (std::size_t i = 0; i < operation.arity(); ++i) {
    if (operation.arguments[i].storage() != nullptr) inputs.push_back(operation.arguments[i].array);
  }
  const kernel::Operands operands{{inputs.data(), inputs.size()}, {&operation.out, 1}};
  if (must_finish_at_call(operands)) {
    if (finish_with_chain(operation, operands)) return;
    finish_at_call(operands, operation.out->device(),
                   [&](kernel::Backend& backend) { backend.run_one(operation); });
    return;
  }
  wait_for_room();
  if (Window::instance().add(operation)) Scheduler::instance().start();
}

[[gnu::noinline]] void submit_large(const kernel::Primitive& primitive) {
  if (primitive.device().is_meta()) return;
  if (must_finish_at_call(primitive)) {
    finish_at_call(primitive, primitive.device(),
                   [&](kernel::Backend& backend) { backend.run_primitive(primitive); });
    return;
  }
  wait_for_room();
  Window::instance().add(primitive);
  Scheduler::instance().start();
}

kernel::Backend& cpu_backend() {
  return is_profiling() ? backend_for(Device::cpu()) : cpu::backend();
}

}  // namespace

void submit(const kernel::Operation& operation) {
  Storage& out = *operation.out->storage;
  std::uint64_t in_the_way = out.activity() & kBlocksWriting;
  for (const kernel::Argument& argument : operation.arguments) {
    if (const Storage* input = argument.storage()) in_the_way |= input->activity() & kBlocksReading;
  }
  if (in_the_way != 0 || operation.domain().size >= kInlineWork || !out.device().is_cpu()) {
    submit_large(operation);
    return;
  }
  out.prepare_for_writing();
  cpu_backend().run_one(operation);
}

void submit(const kernel::Primitive& primitive) {
  std::uint64_t in_the_way = 0;
  for (const Array* input : primitive.inputs)
    in_the_way |= input->storage->activity() & kBlocksReading;
  for (const Array* out : primitive.outputs)
    in_the_way |= out->storage->activity() & kBlocksWriting;
  if (in_the_way != 0 || !primitive.device().is_cpu() || primitive.work() >= kInlineWork) {
    submit_large(primitive);
    return;
  }
  for (const Array* output : primitive.outputs) output->storage->prepare_for_writing();
  cpu_backend().run_primitive(primitive);
}

bool has_kernel(const kernel::Kind& kind, Device device) {
  return backend_for(device).has_kernel(kind);
}

void wait_to_read(Storage& storage) { wait_for(storage, kBlocksReading); }
void wait_to_write(Storage& storage) { wait_for(storage, kBlocksWriting); }

void start_expiring(Storage& storage) {
  if ((storage.activity() & Storage::kWindowWrites) != 0)
    Window::instance().flush_expiring(storage);
}

void drain() {
  Window::instance().flush_all();
  const Scheduler& scheduler = Scheduler::instance();
  // Other threads may keep adding tasks: only those that exist now are waited for.
  const std::uint64_t count = scheduler.next_number();
  wait_until([&] { return scheduler.finished_below() >= count; });
  for (kernel::Backend* backend : active_backends()) {
    if (backend == &cpu::backend()) continue;
    const Blocking blocking;
    backend->finish();
  }
}

std::string explain(const Storage& storage) {
  std::string passes = Window::instance().explain(storage);
  if (!passes.empty()) return passes;
  if ((storage.activity() & Storage::kTaskWrites) != 0) return "no passes: it is being computed";
  return storage.has_failed() ? "no passes: computing it failed" : "no passes: it is computed";
}

bool is_sync() { return sync_setting().load(std::memory_order_relaxed); }
void set_sync(bool sync) { sync_setting().store(sync); }

}  // namespace ndloom::engine
