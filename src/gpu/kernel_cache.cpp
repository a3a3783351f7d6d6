// A kernel is two files named by a hash: `.source`, and `.binary`, which starts with a checksum of
// both. The cache only saves time, so a file that cannot be read or written is passed over.

#include "gpu/kernel_cache.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>
#include <vector>

#include "core/fail.h"
#include "core/system.h"

namespace ndloom::gpu {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFiles = 8192;
constexpr std::size_t kHashLength = 16;

/// FNV-1a, as `std::hash` may differ between builds.
std::string hash(std::string_view bytes) {
  std::uint64_t state = 0xcbf29ce484222325;
  for (const char byte : bytes) state = (state ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return text("{:016x}", state);
}

/// Empty if there is nowhere to keep it.
fs::path cache_folder() {
  if (const fs::path own = environment("NDLOOM_CACHE_DIR"); !own.empty()) return own / "kernels";
  if (const fs::path xdg = environment("XDG_CACHE_HOME"); !xdg.empty())
    return xdg / "ndloom/kernels";
  const fs::path home = environment("HOME");
  return home.empty() ? home : home / ".cache/ndloom/kernels";
}

std::string read_file(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

/// Other processes see the whole file or none of it.
void write_file(const fs::path& path, std::string_view contents) {
  static std::atomic<int> count{0};
  const fs::path partial = text("{}.{}-{}", path.string(), getpid(), count++);
  std::ofstream stream(partial, std::ios::binary);
  stream << contents;
  stream.close();
  std::error_code error;
  if (stream) fs::rename(partial, path, error);
  if (!stream || error) fs::remove(partial, error);
}

void drop_older_half_if_full(const fs::path& folder) {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const fs::path extension = entry.path().extension();
    if (extension != ".source" && extension != ".binary") continue;
    files.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  if (files.size() < kMostFiles) return;
  std::ranges::sort(files);
  for (std::size_t i = 0; i < files.size() / 2; ++i) fs::remove(files[i].second, ignored);
}

}  // namespace

void* KernelCache::find(const std::string& key, FunctionRef<std::string()> source) {
  std::unique_lock lock(mutex_);
  if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  lock.unlock();  // Compiling takes long, and other threads' kernels may be ready.
  void* kernel = load_or_compile(text("// {}\n{}", driver_.properties().compiler, source()));
  lock.lock();
  return kernels_.try_emplace(key, kernel).first->second;
}

void* KernelCache::load_or_compile(const std::string& source) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return driver_.load(driver_.compile(source));
  const fs::path source_path = folder / (hash(source) + ".source");
  const fs::path binary_path = fs::path(source_path).replace_extension(".binary");

  const std::string stored = read_file(binary_path);
  std::string binary = stored.substr(std::min(kHashLength, stored.size()));
  if (stored.starts_with(hash(source + binary)) && read_file(source_path) == source) {
    try {
      return driver_.load(binary);
    } catch (const Error& error) {
      // A new driver may refuse an old binary.
      if (error.kind() == ErrorKind::OutOfMemory) throw;
    }
  }
  binary = driver_.compile(source);
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  static std::once_flag pruned;
  std::call_once(pruned, drop_older_half_if_full, folder);
  write_file(source_path, source);
  write_file(binary_path, hash(source + binary) + binary);
  return driver_.load(binary);
}

}  // namespace ndloom::gpu
