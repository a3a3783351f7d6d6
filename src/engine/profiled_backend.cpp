// Describes each call to a backend for the profiler.

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>

#include "core/fail.h"
#include "engine/profiler.h"
#include "kernel/program_builder.h"

namespace ndloom::engine {
namespace {

using kernel::Step;

/// The positions that differ in memory: a broadcast axis counts once.
std::int64_t distinct(const Shape& shape, const Strides& strides) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] != 0) count *= shape[axis];
  }
  return count;
}

KernelRun describe(const kernel::Program& program) {
  KernelRun run{.kind = program.reduced ? "reduction" : "elementwise"};
  for (const Step& step : program.steps) {
    if (step.kind == Step::Kind::Cast) {
      run.operations.push_back(text("to {}", step.dtype));
    } else if (step.kind == Step::Kind::Apply) {
      run.operations.emplace_back(kernel::info(step.op).name);
    }
  }
  if (program.reduced) run.operations.emplace_back(to_string(program.reduced->op));
  if (run.operations.empty()) run.operations.emplace_back(program.inputs.empty() ? "fill" : "copy");
  run.size = text("{} {}", program.steps.back().dtype, program.size);
  for (const kernel::Access& input : program.inputs) {
    if (input.storage == nullptr) continue;
    run.bytes_read += distinct(program.shape, input.strides) * itemsize(input.dtype);
  }
  for (const kernel::Output& output : program.outputs) {
    run.bytes_written += program.size * itemsize(output.access.dtype);
  }
  if (const auto& reduced = program.reduced) {
    run.bytes_written += reduced->outer * reduced->inner * itemsize(reduced->access.dtype);
  }
  return run;
}

/// A storage is read from memory only the first time that the series meets it.
KernelRun describe(const kernel::Series& series) {
  KernelRun run{.kind = "row by row", .size = describe(series.programs.front()).size};
  std::vector<const Storage*> seen{nullptr};
  for (const kernel::Program& program : series.programs) {
    std::ranges::move(describe(program).operations, std::back_inserter(run.operations));
    kernel::for_each_access(program, [&](const auto& access, const Shape& shape, bool written) {
      if (std::ranges::count(series.temporaries, access.storage) > 0) return;
      if (!written && std::ranges::count(seen, access.storage) > 0) return;
      seen.push_back(access.storage);
      (written ? run.bytes_written : run.bytes_read) +=
          distinct(shape, access.strides) * itemsize(access.dtype);
    });
  }
  return run;
}

/// A kernel that does one operation, and moves whole elements of one dtype.
KernelRun single(std::string_view kind, std::string_view operation, DType dtype,
                 const Dims& lengths, std::int64_t read, std::int64_t written) {
  std::string size(to_string(dtype));
  for (std::size_t i = 0; i < lengths.size(); ++i)
    size += text("{}{}", i == 0 ? " " : "x", lengths[i]);
  return {.kind = std::string(kind),
          .operations = {std::string(operation)},
          .size = std::move(size),
          .bytes_read = read * itemsize(dtype),
          .bytes_written = written * itemsize(dtype)};
}

class ProfiledBackend final : public kernel::Backend {
 public:
  ProfiledBackend(kernel::Backend& inner, Device device) : inner_(inner), device_(device) {}

  Allocator& allocator() override { return inner_.allocator(); }
  bool has_addresses() const override { return inner_.has_addresses(); }
  void finish() override { inner_.finish(); }

  void run(const kernel::Program& program) override {
    record(describe(program), [&] { inner_.run(program); });
  }
  void run_series(const kernel::Series& series) override {
    record(describe(series), [&] { inner_.run_series(series); });
  }
  void run_one(const kernel::Operation& operation) override {
    kernel::Program program;
    kernel::ProgramBuilder builder(program, operation.domain().shape);
    builder.add(operation, true);
    builder.finish();
    record(describe(program), [&] { inner_.run_one(operation); });
  }
  void matmul(const kernel::MatmulCall& call) override {
    Dims lengths = call.batch;
    for (const std::int64_t length : {call.m, call.k, call.n}) lengths.push_back(length);
    const std::int64_t read = call.k * (distinct(call.batch, call.a.batch_strides) * call.m +
                                        distinct(call.batch, call.b.batch_strides) * call.n);
    record(single("matmul", "matmul", call.dtype, lengths, read, product(lengths) / call.k),
           [&] { inner_.matmul(call); });
  }
  void random(const kernel::RandomCall& call) override {
    constexpr std::array kNames{"uniform", "normal", "integers"};
    const char* name = kNames[static_cast<std::size_t>(call.distribution)];
    record(single("random", name, call.dtype, {call.size}, 0, call.size),
           [&] { inner_.random(call); });
  }
  void scan(const kernel::ScanCall& call) override {
    const std::int64_t size = call.in.outer * call.in.length * call.in.inner;
    record(single("scan", text("cumulative_{}", call.op), call.dtype, {size}, size, size),
           [&] { inner_.scan(call); });
  }
  void sort(const kernel::SortCall& call) override {
    KernelRun run = single("sort", call.positions ? "argsort" : "sort", call.dtype,
                           {call.in.outer, call.in.length}, call.in.outer * call.in.length, 0);
    run.bytes_written =
        call.in.outer * call.count * itemsize(call.positions ? DType::Int64 : call.dtype);
    record(std::move(run), [&] { inner_.sort(call); });
  }
  void move(const kernel::MoveCall& call) override {
    constexpr std::array kNames{"gather", "scatter", "scatter_add"};
    const std::int64_t size = product(call.outer) * call.count * product(call.inner);
    KernelRun run =
        single("move", kNames[static_cast<std::size_t>(call.move)], call.dtype, {size}, size, size);
    run.bytes_read += call.count * itemsize(DType::Int64);
    record(std::move(run), [&] { inner_.move(call); });
  }
  void upload(Storage& to, std::size_t offset, const void* from, std::size_t bytes) override {
    record(transfer("upload", bytes), [&] { inner_.upload(to, offset, from, bytes); });
  }
  void download(void* to, const Storage& from, std::size_t offset, std::size_t bytes) override {
    record(transfer("download", bytes), [&] { inner_.download(to, from, offset, bytes); });
  }

 private:
  static KernelRun transfer(std::string_view name, std::size_t bytes) {
    const auto count = static_cast<std::int64_t>(bytes);
    return single("transfer", name, DType::UInt8, {count}, count, count);
  }

  void record(KernelRun run, FunctionRef<void()> body) {
    run.device = device_;
    record_kernel(std::move(run), [&] {
      body();
      inner_.finish();
    });
  }

  kernel::Backend& inner_;
  Device device_;
};

}  // namespace

kernel::Backend& profiled(kernel::Backend& inner, Device device) {
  static std::mutex mutex;
  static auto* const made = new std::map<kernel::Backend*, ProfiledBackend>;
  const std::scoped_lock lock(mutex);
  return made->try_emplace(&inner, inner, device).first->second;
}

}  // namespace ndloom::engine
