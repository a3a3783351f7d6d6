// The CUDA driver. Its modules are host libraries, which the stand-in for NVRTC makes.

#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <memory>
#include <sstream>

#include "card.h"

namespace stand_in {
namespace {

constexpr int kInvalidValue = 1;
constexpr int kOutOfMemory = 2;
constexpr int kNotInitialised = 3;
constexpr int kInvalidContext = 201;
constexpr int kNoBinaryForCard = 209;
constexpr int kIllegalAddress = 700;
constexpr int kMisalignedAddress = 716;
constexpr std::size_t kModuleBytes = std::size_t{2} << 20;
constexpr std::size_t kPage = 4096;
constexpr unsigned kThreads = 256;

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : otherwise;
}

std::size_t whole_pages(std::size_t bytes) { return (bytes + kPage - 1) / kPage * kPage; }

struct Cards {
  Cards() {
    std::istringstream list(setting("STAND_IN_CARDS", "90"));
    architectures.assign(std::istream_iterator<int>(list), {});
  }

  std::recursive_mutex mutex;
  std::vector<int> architectures;
  std::size_t memory = std::stoul(setting("STAND_IN_MEMORY", "2048")) << 20;
  std::size_t used = 0;
  std::map<char*, std::size_t, std::less<>> buffers;
  pid_t started_in = 0;
  /// A fault ends the context, and every later call reports it.
  int fault = 0;
};

Cards& cards() {
  static auto* const all = new Cards;
  return *all;
}

thread_local std::vector<int*> contexts;  // NOLINT(bugprone-throwing-static-initialization)

int started() { return cards().started_in == getpid() ? 0 : kNotInitialised; }
int usable() {
  return started() != 0 ? started() : contexts.empty() ? kInvalidContext : cards().fault;
}

/// What a module exports under the name `kernel`.
struct Kernel {
  void (*run_thread)(void** arguments);
  /// Of each leading parameter that is a pointer, and then zero.
  const std::size_t* alignments;
  bool has_barriers;
  unsigned block;
  unsigned thread;
  void (*barrier)();
};

/// A block's threads as fibres, which take turns from one barrier to the next.
class Block {
 public:
  static void run(Kernel& kernel, void** arguments) {
    static const auto block = std::make_unique<Block>();
    self = block.get();
    self->kernel_ = &kernel;
    self->arguments_ = arguments;
    self->finished_ = 0;
    kernel.barrier = [] { swapcontext(&self->fibres_[self->kernel_->thread], &self->turns_); };
    for (unsigned i = 0; i < kThreads; ++i) {
      ucontext_t& fibre = self->fibres_[i];
      getcontext(&fibre);
      fibre.uc_stack = {self->stacks_[i].data(), 0, self->stacks_[i].size()};
      fibre.uc_link = &self->turns_;
      makecontext(
          &fibre, [] { self->kernel_->run_thread(self->arguments_), ++self->finished_; }, 0);
    }
    while (self->finished_ == 0) {
      for (kernel.thread = 0; kernel.thread < kThreads; ++kernel.thread) {
        swapcontext(&self->turns_, &self->fibres_[kernel.thread]);
      }
    }
    if (self->finished_ != kThreads) cards().fault = kIllegalAddress;  // Some missed a barrier.
  }

 private:
  static inline Block* self = nullptr;
  Kernel* kernel_;
  void** arguments_;
  unsigned finished_;
  ucontext_t turns_;
  std::array<ucontext_t, kThreads> fibres_;
  std::array<std::array<char, 64 << 10>, kThreads> stacks_;
};

int copy(void* to, const void* from, const void* on_device, std::size_t bytes) {
  if (const int status = usable()) return status;
  Access access;
  if (access.open(on_device, bytes, 1)) std::memcpy(to, from, bytes);
  return cards().fault;
}

}  // namespace

void note(const std::string& line) {
  std::ofstream(setting("STAND_IN_LOG", "/dev/null"), std::ios::app) << line + '\n';
}

int architecture() { return usable() == 0 ? *contexts.back() : 0; }

bool reserve(std::size_t bytes) {
  const std::scoped_lock lock(cards().mutex);
  if (bytes > cards().memory - cards().used) return false;
  cards().used += bytes;
  return true;
}

Access::Access() : lock_(cards().mutex) {}

Access::~Access() {
  for (const auto& [start, bytes] : opened_) mprotect(start, bytes, PROT_NONE);
}

bool Access::open(const void* address, std::size_t bytes, std::size_t alignment) {
  const auto* const start = static_cast<const char*>(address);
  const auto after = cards().buffers.upper_bound(start);
  const auto buffer = after == cards().buffers.begin() ? cards().buffers.end() : std::prev(after);
  if (buffer == cards().buffers.end() || start + bytes > buffer->first + buffer->second) {
    cards().fault = kIllegalAddress;
  } else if (reinterpret_cast<std::uintptr_t>(address) % alignment != 0) {
    cards().fault = kMisalignedAddress;
  } else {
    opened_.emplace_back(buffer->first, whole_pages(buffer->second));
    mprotect(buffer->first, opened_.back().second, PROT_READ | PROT_WRITE);
  }
  return cards().fault == 0;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned flags) {
  if (cards().started_in == 0) cards().started_in = getpid();
  return flags != 0 ? kInvalidValue : started();
}

int cuDriverGetVersion(int* version) { return *version = 13000, 0; }

int cuGetErrorString(int status, const char** reason) {
  static const std::map<int, const char*> reasons{
      {kInvalidValue, "invalid argument"},
      {kOutOfMemory, "out of memory"},
      {kNotInitialised, "initialization error"},
      {kInvalidContext, "invalid device context"},
      {kNoBinaryForCard, "no kernel image is available"},
      {kIllegalAddress, "illegal address"},
      {kMisalignedAddress, "misaligned address"}};
  return *reason = reasons.at(status), 0;
}

int cuDeviceGetCount(int* count) {
  return *count = static_cast<int>(cards().architectures.size()), started();
}
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, started(); }
int cuDeviceGetName(char* name, int room, int /*device*/) {
  return std::strncpy(name, "Stand-in", room), started();
}
int cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) {
  return *bytes = cards().memory, started();
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int own = cards().architectures.at(device);
  *value = attribute == 75 ? own / 10 : own % 10;
  return attribute == 75 || attribute == 76 ? started() : kInvalidValue;
}

int cuDevicePrimaryCtxRetain(int** context, int device) {
  return *context = &cards().architectures.at(device), started();
}

int cuCtxPushCurrent_v2(int* context) {
  if (context == nullptr) return kInvalidContext;
  if (started() == 0) contexts.push_back(context);
  return started();
}

int cuCtxPopCurrent_v2(int** context) {
  if (contexts.empty()) return kInvalidContext;
  *context = contexts.back();
  contexts.pop_back();
  return 0;
}

int cuStreamSynchronize(void* /*stream*/) { return usable(); }

int cuMemAlloc_v2(void** buffer, std::size_t bytes) {
  if (const int status = bytes == 0 ? kInvalidValue : usable()) return status;
  const std::scoped_lock lock(cards().mutex);
  if (!reserve(bytes)) return kOutOfMemory;
  // The page after it stays closed.
  *buffer = mmap(nullptr, whole_pages(bytes) + kPage, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  cards().buffers[static_cast<char*>(*buffer)] = bytes;
  return 0;
}

int cuMemFree_v2(char* buffer) {
  const std::scoped_lock lock(cards().mutex);
  const auto found = cards().buffers.extract(buffer);
  if (!found) return cards().fault = kInvalidValue;
  cards().used -= found.mapped();
  munmap(buffer, whole_pages(found.mapped()) + kPage);
  return usable();
}

int cuMemcpyHtoD_v2(void* to, const void* from, std::size_t bytes) {
  return copy(to, from, to, bytes);
}

int cuMemcpyDtoH_v2(void* to, void* from, std::size_t bytes) {
  note("download " + std::to_string(bytes));
  return copy(to, from, from, bytes);
}

/// An image is its architecture, whether it is PTX, its length, a line's end, and a library.
int cuModuleLoadData(void** module, const char* image) {
  if (const int status = usable()) return status;
  int built_for = 0;
  bool is_portable = false;
  std::streamsize length = 0;
  const char* const library = std::strchr(image, '\n') + 1;
  std::istringstream(std::string(image, library)) >> built_for >> is_portable >> length;
  if (built_for > architecture() || (!is_portable && built_for / 10 != architecture() / 10))
    return kNoBinaryForCard;
  if (!reserve(kModuleBytes)) return kOutOfMemory;
  std::string path = std::filesystem::temp_directory_path() / "module-XXXXXX";
  close(mkstemp(path.data()));
  std::ofstream(path, std::ios::binary).write(library, length);
  *module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  unlink(path.c_str());
  return *module != nullptr ? 0 : kInvalidValue;
}

int cuModuleUnload(void* module) { return dlclose(module); }

int cuModuleGetFunction(void** kernel, void* module, const char* name) {
  *kernel = dlsym(module, "kernel");
  return std::strcmp(name, "run") == 0 ? usable() : kInvalidValue;
}

int cuLaunchKernel(void* function, unsigned blocks, unsigned grid_y, unsigned grid_z,
                   unsigned threads, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void* stream, void** arguments, void** extra) {
  if (const int status = usable()) return status;
  if (blocks == 0 || blocks >> 31 != 0 || grid_y * grid_z * block_y * block_z != 1 ||
      threads != kThreads || shared_bytes != 0 || stream != nullptr || extra != nullptr) {
    return kInvalidValue;
  }
  auto& kernel = *static_cast<Kernel*>(function);
  Access access;
  for (std::size_t i = 0; kernel.alignments[i] != 0; ++i) {
    // As on a card, a later call reports it.
    if (!access.open(*static_cast<void**>(arguments[i]), 0, kernel.alignments[i])) return 0;
  }
  for (kernel.block = 0; kernel.block < blocks; ++kernel.block) {
    if (kernel.has_barriers) {
      Block::run(kernel, arguments);
    } else {
      for (kernel.thread = 0; kernel.thread < kThreads; ++kernel.thread)
        kernel.run_thread(arguments);
    }
  }
  return 0;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace stand_in
