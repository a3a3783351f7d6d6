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

/// How many plain operations take as long as the step. Only the order of magnitude matters.
std::int64_t cost_of(const Step& step) {
  using kernel::Op;
  if (step.kind != Step::Kind::Apply) return 1;
  if (step.op == Op::Polygamma) return 4096;
  const bool is_function = step.op == Op::Pow || (step.op >= Op::Sqrt && step.op <= Op::Sigmoid);
  if (is_function && is_complex(step.source_dtype)) return 512;
  if (step.op >= Op::ErfInv && step.op <= Op::Digamma) return 128;
  if (step.op == Op::Pow || (step.op >= Op::FloorDivide && step.op <= Op::RemainderOrZero))
    return 16;
  return 1;
}

std::int64_t work_of(std::span<const Pass> passes) {
  std::int64_t work = 0;
  for (const Pass& pass : passes) {
    for (const Step& step : pass.program.steps) work += pass.program.size * cost_of(step);
  }
  return (passes[0].device.is_cpu() ? work : 0) +
         (passes[0].primitive ? passes[0].primitive->work() : 0);
}

/// Keeps a failure, its inputs' or its own, to the primitive's outputs.
void run_primitive_alone(const kernel::Primitive& primitive) {
  Failure failure;
  for (const Array* input : primitive.inputs) {
    if (failure == nullptr && input->storage->has_failed()) failure = input->storage->failure();
  }
  if (failure == nullptr) {
    try {
      for (const Array* output : primitive.outputs) output->storage->prepare_for_writing();
      backend_for(primitive.device()).run_primitive(primitive);
      return;
    } catch (...) {
      failure = current_failure();
    }
  }
  for (const Array* output : primitive.outputs) output->storage->set_failure(failure);
}

/// Programs, a primitive, or a primitive and its epilogue.
class PassTask final : public Task {
 public:
  explicit PassTask(std::span<Pass> passes)
      : Task(work_of(passes)),
        primitive_(std::move(passes[0].primitive)),
        series_{.rows = passes[0].rows, .temporaries = passes[0].temporaries},
        device_(passes[0].device) {
    if (primitive_) {
      for (const Array* input : primitive_->inputs) will_read(input->storage);
      for (const Array* output : primitive_->outputs) will_write(output->storage);
      passes = passes.subspan(1);
    }
    series_.programs.reserve(passes.size());
    for (Pass& pass : passes) {
      kernel::for_each_access(series_.programs.emplace_back(std::move(pass.program)),
                              [&](const kernel::Access& access, const Shape&, bool written) {
                                if (written) {
                                  will_write(access.storage);
                                } else if (access.storage != nullptr) {
                                  will_read(access.storage);
                                }
                              });
    }
  }

 private:
  void execute() override {
    const bool together = series_.programs.size() > (primitive_ ? 0 : 1) && prepare_series();
    if (together && !primitive_) {
      backend_for(device_).run_series(series_);
    } else if (!together || !run_with_epilogue()) {
      if (primitive_) run_primitive_alone(*primitive_);
      for (kernel::Program& program : series_.programs) run_alone(program);
    }
  }

  /// False, with nothing done, if the primitive's result lacks memory.
  bool run_with_epilogue() {
    kernel::Program& program = series_.programs[0];
    Array result = primitive_->output();
    if (Storage* heir = heir_of(result)) {
      for (kernel::Access& input : program.inputs) {
        if (input.storage == result.storage) input.storage = heir;
      }
      result.storage = heir;
    }
    if (!prepare(*result.storage, nullptr)) return false;
    SmallVector<const Array*, 4> outputs(primitive_->outputs.begin(), primitive_->outputs.end());
    outputs[0] = &result;
    kernel::Primitive call = *primitive_;
    call.outputs = {outputs.data(), outputs.size()};
    call.epilogue = &program;
    backend_for(device_).run_primitive(call);
    return true;
  }

  /// An output of the epilogue in whose memory a result that nothing else sees can be made.
  Storage* heir_of(const Array& result) const {
    const kernel::Program& program = series_.programs[0];
    if (std::ranges::count(series_.temporaries, result.storage) == 0) return nullptr;
    for (const kernel::Output& output : program.outputs) {
      const kernel::Access& access = output.access;
      if (access.dtype == result.dtype && kernel::is_in_order(access, program.shape) &&
          std::ranges::count(reads(), access.storage) == 0) {
        return access.storage;
      }
    }
    return nullptr;
  }

  /// False if anything has failed: only passes that run one by one keep each failure to itself.
  bool prepare_series() {
    const auto is_ready = [&](Storage* out) {
      return std::ranges::count(series_.temporaries, out) > 0 || prepare(*out, nullptr);
    };
    return std::ranges::none_of(reads(), &Storage::has_failed) &&
           std::ranges::all_of(writes(), is_ready);
  }

  void run_alone(kernel::Program& program) {
    const auto failures = isolate_failed_inputs(program);
    for (std::size_t i = program.outputs.size(); i-- > 0;) {
      const kernel::Output& output = program.outputs[i];
      Storage& out = *output.access.storage;
      if (out.is_covered_by(program.size, output.access.dtype)) out.clear_failure();
      if (!prepare(out, failures[output.value])) program.outputs.erase(&output);
    }
    if (program.reduced &&
        !prepare(*program.reduced->access.storage, failures[program.reduced->value])) {
      program.reduced.reset();
    }
    if (program.reduced || !program.outputs.empty()) backend_for(device_).run(program);
  }

  /// Fusion must not spread a failure to values that do not depend on it. Returns each value's
  /// failure, and makes the program read something harmless in place of a failed input.
  static SmallVector<Failure, 32> isolate_failed_inputs(kernel::Program& program) {
    SmallVector<Failure, 32> failures(program.steps.size(), Failure());
    for (std::size_t i = 0; i < program.steps.size(); ++i) {
      Step& step = program.steps[i];
      for (std::size_t j = 0; j < step.value_arguments(); ++j) {
        if (failures[i] == nullptr) failures[i] = failures[step.arguments[j]];
      }
      if (step.kind != Step::Kind::Load) continue;
      Storage*& source = program.inputs[step.arguments[0]].storage;
      if (source == nullptr || !source->has_failed()) continue;
      failures[i] = std::exchange(source, nullptr)->failure();
      step.kind = Step::Kind::Constant;
      step.arguments[0] = static_cast<kernel::Value>(program.constants.size());
      program.constants.push_back({.dtype = step.dtype});
    }
    return failures;
  }

  static bool prepare(Storage& out, const Failure& failure) {
    if (failure != nullptr) out.set_failure(failure);
    if (out.has_failed()) return false;
    try {
      out.prepare_for_writing();
    } catch (const Error&) {
      out.set_failure(current_failure());
    }
    return !out.has_failed();
  }

  std::shared_ptr<const kernel::Primitive> primitive_;
  kernel::Series series_;
  Device device_;
};

void add_use(Task::Storages& storages, Storage* storage, Storage::Activity use) {
  if (std::ranges::find(storages, storage) != storages.end()) return;
  storages.push_back(storage);
  storage->begin_use(use);
}

}  // namespace

Task::~Task() { release_storages(); }

void Task::release_storages() {
  // Inputs go first: whoever waits for an output then finds the dead inputs' memory free.
  for (Storage* storage : reads_) storage->end_use(Storage::kTaskRead);
  for (Storage* storage : writes_) storage->end_use(Storage::kTaskWrite);
  reads_.clear();
  writes_.clear();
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

std::unique_ptr<Task> make_task(std::span<Pass> passes) {
  return std::make_unique<PassTask>(passes);
}

void raise_live_failure() {
  const std::scoped_lock lock(failure_log->mutex);
  for (const auto& logged : failure_log->failures) {
    if (const Failure failure = logged.lock()) std::rethrow_exception(*failure);
  }
}

}  // namespace ndloom::engine
