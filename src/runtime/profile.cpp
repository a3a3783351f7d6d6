#include "ndloom/profile.h"

#include <algorithm>
#include <map>

#include "core/fail.h"
#include "engine/engine.h"
#include "engine/profiler.h"

namespace ndloom {
namespace {

std::string joined(const std::vector<std::string>& operations) {
  std::string line;
  for (const std::string& operation : operations) line += (line.empty() ? "" : ", ") + operation;
  return line;
}

struct Total {
  std::int64_t calls = 0;
  double seconds = 0;
  std::int64_t bytes = 0;
};

}  // namespace

void start_profile() {
  engine::drain();
  engine::begin_recording();
}

std::vector<KernelRun> stop_profile() {
  try {
    engine::drain();
  } catch (...) {
    engine::end_recording();
    throw;
  }
  return engine::end_recording();
}

std::string summarise(const std::vector<KernelRun>& runs) {
  std::map<std::string, Total> by_kernel;
  for (const KernelRun& run : runs) {
    Total& total = by_kernel[text("{:<6} {:<24} {}", run.device, run.size, joined(run.operations))];
    ++total.calls;
    total.seconds += run.duration;
    total.bytes += run.bytes_read + run.bytes_written;
  }
  std::vector<std::pair<std::string, Total>> rows(by_kernel.begin(), by_kernel.end());
  std::ranges::stable_sort(rows, std::greater(),
                           [](const auto& row) { return row.second.seconds; });
  std::string table = text("{:>10} {:>7} {:>10} {:>7}  {:<6} {:<24} {}", "ms", "calls", "MB",
                           "GB/s", "device", "size", "operations");
  for (const auto& [kernel, total] : rows) {
    const auto bytes = static_cast<double>(total.bytes);
    table += text("\n{:10.3f} {:7} {:10.3f} {:7.1f}  {}", total.seconds * 1e3, total.calls,
                  bytes / 1e6, bytes / 1e9 / total.seconds, kernel);
  }
  return table;
}

std::string to_trace(const std::vector<KernelRun>& runs) {
  // The library's own names need no escaping.
  std::string trace =
      R"({"traceEvents": [)"
      "\n"
      R"({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "ndloom"}})";
  for (const KernelRun& run : runs) {
    trace += text(
        ",\n"
        R"({{"ph": "X", "pid": 1, "tid": {}, "ts": {:.3f}, "dur": {:.3f}, "cat": "{}", "name": "{}", )"
        R"("args": {{"device": "{}", "size": "{}", "bytes_read": {}, "bytes_written": {}}}}})",
        run.thread + 1, run.start * 1e6, run.duration * 1e6, run.kind, joined(run.operations),
        run.device, run.size, run.bytes_read, run.bytes_written);
  }
  return trace + "\n]}\n";
}

}  // namespace ndloom
