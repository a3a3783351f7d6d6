#include "core/system.h"

#include <unistd.h>
#ifdef __linux__
#include <sched.h>
#include <sys/sysinfo.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>
#include <vector>

namespace ndloom {
namespace {

/// The numbers at the start of a file; `max` and a missing file give none.
std::vector<double> read_numbers(const std::string& path) {
  std::ifstream file(path);
  std::vector<double> numbers;
  for (double number = 0; file >> number;) numbers.push_back(number);
  return numbers;
}

/// This process's version 2 cgroup and its ancestors, each of which may set a limit.
std::vector<std::string> cgroup_folders() {
  const std::string root = "/sys/fs/cgroup";
  std::vector<std::string> folders{root};
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::string path = line.substr(3); path.size() > 1; path.erase(path.rfind('/'))) {
      folders.push_back(root + path);
    }
  }
  return folders;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value == nullptr ? "" : value;
}

int usable_cpus() {
  double cpus = std::thread::hardware_concurrency();
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) cpus = CPU_COUNT(&allowed);
#endif
  for (const std::string& folder : cgroup_folders()) {
    const std::vector<double> quota = read_numbers(folder + "/cpu.max");
    if (quota.size() == 2) cpus = std::min(cpus, quota[0] / quota[1]);
  }
  const std::vector<double> quota = read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  const std::vector<double> period = read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  if (!quota.empty() && !period.empty() && quota[0] > 0) {
    cpus = std::min(cpus, quota[0] / period[0]);
  }
  return std::max(1, static_cast<int>(std::ceil(cpus)));
}

std::size_t usable_memory() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  std::vector<std::string> limits{"/sys/fs/cgroup/memory/memory.limit_in_bytes"};
  for (const std::string& folder : cgroup_folders()) limits.push_back(folder + "/memory.max");
  for (const std::string& path : limits) {
    const std::vector<double> limit = read_numbers(path);
    if (!limit.empty()) bytes = std::min(bytes, limit[0]);
  }
#ifdef __linux__
  struct sysinfo info{};
  if (sysinfo(&info) == 0) bytes += static_cast<double>(info.totalswap) * info.mem_unit;
#endif
  return static_cast<std::size_t>(bytes);
}

}  // namespace ndloom
