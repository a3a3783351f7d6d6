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
    run.bytes_read +=
        kernel::distinct_positions(program.shape, input.strides) * itemsize(input.dtype);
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
          kernel::distinct_positions(shape, access.strides) * itemsize(access.dtype);
    });
  }
  return run;
}

KernelRun describe(std::string_view kind, const kernel::Summary& summary) {
  std::string size(to_string(summary.dtype));
  for (std::size_t i = 0; i < summary.lengths.size(); ++i) {
    size += text("{}{}", i == 0 ? " " : "x", summary.lengths[i]);
  }
  return {.kind = std::string(kind),
          .operations = {summary.operation},
          .size = std::move(size),
          .bytes_read = summary.bytes_read,
          .bytes_written = summary.bytes_written};
}

KernelRun describe(const kernel::Primitive& primitive) {
  KernelRun run = describe(primitive.kind().name, primitive.summary());
  if (primitive.epilogue == nullptr) return run;
  KernelRun after = describe(*primitive.epilogue);
  std::ranges::move(after.operations, std::back_inserter(run.operations));
  // The epilogue finds the result in cache, and may write its own over that.
  const Array& result = primitive.output();
  const std::int64_t tiles = result.size * itemsize(result.dtype);
  const bool overwrites = std::ranges::any_of(primitive.epilogue->outputs, [&](const auto& output) {
    return output.access.storage == result.storage;
  });
  run.bytes_read += after.bytes_read - tiles;
  run.bytes_written += after.bytes_written - (overwrites ? tiles : 0);
  return run;
}

class ProfiledBackend final : public kernel::Backend {
 public:
  ProfiledBackend(kernel::Backend& inner, Device device) : inner_(inner), device_(device) {}

  Allocator& allocator() override { return inner_.allocator(); }
  bool has_addresses() const override { return inner_.has_addresses(); }
  bool has_kernel(const kernel::Kind& kind) const override { return inner_.has_kernel(kind); }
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
  void run_primitive(const kernel::Primitive& primitive) override {
    record(describe(primitive), [&] { inner_.run_primitive(primitive); });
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
    return describe("transfer", {std::string(name), DType::UInt8, {count}, count, count});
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
