#include "engine/task.h"

#include <algorithm>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "engine/devices.h"

namespace ndloom::engine {
namespace {

using kernel::Step;

struct FailureLog {
  std::mutex mutex;
  std::vector<std::weak_ptr<const std::exception_ptr>> failures;
  /// For when there is no memory even to describe a failure.
  Failure last_resort = std::make_shared<std::exception_ptr>(
      std::make_exception_ptr(Error(ErrorKind::OutOfMemory, "out of memory on cpu")));
};
// Never destroyed, as workers may outlive `main`.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
FailureLog* const failure_log = new FailureLog;

Failure current_failure() noexcept {
  try {
    Failure failure = std::make_shared<std::exception_ptr>(std::current_exception());
    const std::scoped_lock lock(failure_log->mutex);
    std::erase_if(failure_log->failures, [](const auto& old) { return old.expired(); });
    failure_log->failures.emplace_back(failure);
    return failure;
  } catch (const std::bad_alloc&) {
    return failure_log->last_resort;
  }
}

class PassTask final : public Task {
 public:
  PassTask(kernel::Program program, Device device)
      : Task(device.is_cpu() ? program.size * std::ssize(program.steps) : 0),
        program_(std::move(program)),
        device_(device) {
    for (const kernel::Access& input : program_.inputs) {
      if (input.storage != nullptr) will_read(input.storage);
    }
    for (const kernel::Output& output : program_.outputs) will_write(output.access.storage);
    if (program_.reduced) will_write(program_.reduced->access.storage);
  }

 private:
  void execute() override {
    const auto failures = isolate_failed_inputs();
    for (std::size_t i = program_.outputs.size(); i-- > 0;) {
      const kernel::Output& output = program_.outputs[i];
      if (!prepare(*output.access.storage, failures[output.value])) program_.outputs.erase(&output);
    }
    if (program_.reduced &&
        !prepare(*program_.reduced->access.storage, failures[program_.reduced->value])) {
      program_.reduced.reset();
    }
    if (program_.reduced || !program_.outputs.empty()) backend_for(device_).run(program_);
  }

  /// Fusion must not spread a failure to values that do not depend on it. Returns each value's
  /// failure, and makes the program read something harmless in place of a failed input.
  SmallVector<const Failure*, 32> isolate_failed_inputs() {
    SmallVector<const Failure*, 32> failures(program_.steps.size(), nullptr);
    for (std::size_t i = 0; i < program_.steps.size(); ++i) {
      Step& step = program_.steps[i];
      for (std::size_t j = 0; j < step.value_arguments(); ++j) {
        if (failures[i] == nullptr) failures[i] = failures[step.arguments[j]];
      }
      if (step.kind != Step::Kind::Load) continue;
      Storage*& source = program_.inputs[step.arguments[0]].storage;
      if (source == nullptr || !source->has_failed()) continue;
      failures[i] = &std::exchange(source, nullptr)->failure();
      step.kind = Step::Kind::Constant;
      step.arguments[0] = static_cast<kernel::Value>(program_.constants.size());
      program_.constants.push_back({.dtype = step.dtype});
    }
    return failures;
  }

  static bool prepare(Storage& out, const Failure* failure) {
    if (failure != nullptr) out.set_failure(*failure);
    if (out.has_failed()) return false;
    try {
      out.allocate();
    } catch (const Error&) {
      out.set_failure(current_failure());
    }
    return !out.has_failed();
  }

  kernel::Program program_;
  Device device_;
};

class OpaqueTask final : public Task {
 public:
  OpaqueTask(std::span<Storage* const> reads, Storage& out, std::int64_t work,
             std::function<void()> body)
      : Task(work), body_(std::move(body)) {
    for (Storage* storage : reads) will_read(storage);
    will_write(&out);
  }

 private:
  void execute() override {
    Storage& out = *writes()[0];
    for (const Storage* input : reads()) {
      if (input->has_failed()) out.set_failure(input->failure());
    }
    if (out.has_failed()) return;
    out.allocate();
    body_();
  }

  std::function<void()> body_;
};

void add_use(Task::Storages& storages, Storage* storage, Storage::Activity use) {
  if (std::ranges::find(storages, storage) != storages.end()) return;
  storages.push_back(storage);
  storage->pin();
  storage->begin(use);
}

}  // namespace

Task::~Task() {
  // Inputs go first: whoever waits for an output then finds the dead inputs' memory free.
  for (Storage* storage : reads_) {
    storage->end(Storage::kTaskRead);
    storage->unpin();
  }
  for (Storage* storage : writes_) {
    storage->end(Storage::kTaskWrite);
    storage->unpin();
  }
}

void Task::will_read(Storage* storage) { add_use(reads_, storage, Storage::kTaskRead); }
void Task::will_write(Storage* storage) { add_use(writes_, storage, Storage::kTaskWrite); }

void Task::run() noexcept {
  try {
    execute();
  } catch (...) {
    const Failure failure = current_failure();
    for (Storage* storage : writes_) storage->set_failure(failure);
  }
}

std::unique_ptr<Task> make_pass_task(kernel::Program program, Device device) {
  return std::make_unique<PassTask>(std::move(program), device);
}

std::unique_ptr<Task> make_opaque_task(std::span<Storage* const> reads, Storage& out,
                                       std::int64_t work, std::function<void()> body) {
  return std::make_unique<OpaqueTask>(reads, out, work, std::move(body));
}

void raise_live_failure() {
  const std::scoped_lock lock(failure_log->mutex);
  for (const auto& logged : failure_log->failures) {
    if (const Failure failure = logged.lock()) std::rethrow_exception(*failure);
  }
}

}  // namespace ndloom::engine
