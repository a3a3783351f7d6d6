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

using Storages = std::span<Storage* const>;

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

void wait_until(FunctionRef<bool()> done) {
  if (done()) return;
  Blocking blocking;
  Scheduler::instance().wait_until(done, &blocking);
}

void wait_for(Storage& storage, std::uint64_t blockers) {
  if ((storage.activity() & blockers) == 0) return;
  Window::instance().flush(storage, blockers);
  const std::uint64_t tasks = blockers & (Storage::kTaskReads | Storage::kTaskWrites);
  wait_until([&] { return (storage.activity() & tasks) == 0; });
  if (storage.has_failed()) std::rethrow_exception(*storage.failure());
}

/// Comes before a call changes anything, so that an interrupt here loses nothing.
void wait_for_room() {
  ThreadPool::instance();  // A bad thread setting is an error at the call, not inside a task.
  wait_until([] { return !Scheduler::instance().is_full(); });
}

/// Others can see shared memory at any time, so work on it cannot be put off.
bool must_finish_at_call(Storages reads, const Storage& out) {
  return is_sync() || out.is_shared() ||
         std::ranges::any_of(reads, [](const Storage* input) { return input->is_shared(); });
}

void finish_at_call(Storages reads, Storage& out, FunctionRef<void()> body) {
  for (Storage* input : reads) wait_to_read(*input);
  wait_to_write(out);
  out.allocate();
  const Blocking blocking;
  body();
  backend_for(out.device()).finish();
}

[[gnu::noinline]] void submit_large(const kernel::Operation& operation) {
  SmallVector<Storage*, kernel::kMaxArity> reads;
  for (std::size_t i = 0; i < operation.arity(); ++i) {
    if (Storage* input = operation.arguments[i].storage()) reads.push_back(input);
  }
  Storage& out = *operation.out->storage;
  if (must_finish_at_call(reads, out)) {
    finish_at_call(reads, out, [&] { backend_for(out.device()).run_one(operation); });
    return;
  }
  wait_for_room();
  if (Window::instance().add(operation)) Scheduler::instance().start();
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
  out.allocate();
  (is_profiling() ? backend_for(out.device()) : cpu::backend()).run_one(operation);
}

void detail::submit_opaque(Storages reads, Storage& out, std::int64_t work,
                           std::function<void()> body) {
  if (must_finish_at_call(reads, out)) {
    finish_at_call(reads, out, body);
    return;
  }
  wait_for_room();
  Window::instance().add(reads, out, work, std::move(body));
  Scheduler::instance().start();
}

void wait_to_read(Storage& storage) { wait_for(storage, kBlocksReading); }
void wait_to_write(Storage& storage) { wait_for(storage, kBlocksWriting); }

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
