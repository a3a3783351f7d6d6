#include "gpu/cuda_libraries.h"

#include <filesystem>
#include <utility>

#include "core/fail.h"
#include "core/system.h"

namespace ndloom::gpu {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestCuda = 12;

std::vector<std::string>& package_roots() {
  static auto* const roots = new std::vector<std::string>;
  return *roots;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code ignored;  // A folder that cannot be listed holds nothing of use.
  return {fs::directory_iterator(folder, ignored), fs::directory_iterator()};
}

std::vector<fs::path> cuda_folders() {
  std::vector<fs::path> folders;
  for (const fs::path root : package_roots()) {
    for (const fs::path& package : entries_of(root / "nvidia")) folders.push_back(package / "lib");
  }
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    const fs::path toolkit = environment(variable);
    if (!toolkit.empty()) folders.insert(folders.end(), {toolkit / "lib64", toolkit / "lib"});
  }
  folders.emplace_back("/usr/local/cuda/lib64");
  return folders;
}

/// NVRTC later loads a companion by bare name, which works only if that is loaded already.
void open_companions(const fs::path& folder, std::string_view name, int release) {
  const std::string prefix = text("lib{}-builtins.so.{}.", name, release);
  for (const fs::path& entry : entries_of(folder)) {
    if (entry.filename().string().starts_with(prefix)) try_to_load(entry);
  }
}

}  // namespace

void set_package_roots(std::vector<std::string> roots) { package_roots() = std::move(roots); }

SharedLibrary open_from_cuda(std::string_view name, int newest) {
  const std::vector<fs::path> folders = cuda_folders();
  for (int release = newest; release >= kOldestCuda; --release) {
    const std::string file = text("lib{}.so.{}", name, release);
    for (const fs::path& folder : folders) {
      if (void* handle = try_to_load(folder / file)) {
        open_companions(folder, name, release);
        return {handle, file};
      }
    }
    if (void* handle = try_to_load(file)) return {handle, file};
  }
  fail(ErrorKind::Device,
       "lib{} for CUDA {}{} was not found; install that CUDA toolkit, or ndloom's cuda extra", name,
       kOldestCuda, newest > kOldestCuda ? " or later" : "");
}

}  // namespace ndloom::gpu
