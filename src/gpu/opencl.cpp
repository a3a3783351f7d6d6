#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/fail.h"
#include "core/shared_library.h"
#include "gpu/driver.h"
#include "gpu/opencl_api.h"

namespace ndloom::gpu {
namespace {

using namespace opencl;

/// OpenCL's queue has no bound of its own: a loop that never reads would grow it for ever.
constexpr int kMostQueuedLaunches = 256;
constexpr unsigned kMostListed = 32;

NDLOOM_FUNCTION_TABLE(OpenclApi, NDLOOM_OPENCL_FUNCTIONS);

void check(int status, std::string_view action) {
  if (status == 0) return;
  const bool exhausted = status == kAllocationFailure || status == kOutOfHostMemory;
  fail(exhausted ? ErrorKind::OutOfMemory : ErrorKind::Device, "OpenCL could not {}: error {}",
       action, status);
}

/// Reads a text through one of the `clGet...Info` functions, whose first arguments are bound.
template <class Query>
std::string query_text(const Query& query) {
  Size size = 0;
  check(query(0, nullptr, &size), "describe an object");
  std::string result(size, '\0');
  check(query(size, result.data(), nullptr), "describe an object");
  return result.substr(0, result.find('\0'));
}

class OpenClDriver final : public Driver {
 public:
  OpenClDriver(const OpenclApi& api, void* device, bool is_gpu) : api_(api), device_(device) {
    properties_ = {.driver = "opencl",
                   .name = text_property(kDeviceName),
                   .memory = property(kDeviceMemory),
                   .largest_buffer = property(kDeviceLargestBuffer),
                   .argument_bytes = property(kDeviceArgumentBytes),
                   .unroll = is_gpu ? 4 : 1};
    options_ = text("-w -DUNROLL={}", properties_.unroll);
    if ((property(kDeviceSingleConfig) & kExactDivision) != 0) {
      options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    properties_.compiler =
        text("OpenCL {} on {} with {}", text_property(kDriverVersion), properties_.name, options_);
  }

  /// Why the kernels cannot run here; empty if they can.
  std::string shortcoming() const {
    if (property(kDeviceDoubleConfig) == 0) return "has no float64, which sums accumulate in";
    return property(kDeviceMostThreads) < kThreads ? "has too few threads in a group" : "";
  }

  const DeviceProperties& properties() const override { return properties_; }

  void* allocate(std::size_t bytes) override {
    open();
    // Drivers promise memory that they do not have and fail at its first use, so count it here.
    int status = kAllocationFailure;
    void* buffer = nullptr;
    if (allocated_.fetch_add(bytes) + bytes <= properties_.memory) {
      buffer = api_.clCreateBuffer(context_, kReadWrite, bytes, nullptr, &status);
    }
    if (status == 0) return buffer;
    allocated_ -= bytes;
    if (status != kAllocationFailure && status != kOutOfHostMemory &&
        status != kInvalidBufferSize) {
      check(status, "allocate memory");
    }
    return nullptr;
  }

  void free(void* buffer, std::size_t bytes) noexcept override {
    api_.clReleaseMemObject(buffer);
    allocated_ -= bytes;
  }

  void upload(void* buffer, std::size_t offset, const void* from, std::size_t bytes) override {
    check(api_.clEnqueueWriteBuffer(queue_, buffer, 1, offset, bytes, from, 0, nullptr, nullptr),
          "copy to the device");
  }

  void download(void* to, void* buffer, std::size_t offset, std::size_t bytes) override {
    check(api_.clEnqueueReadBuffer(queue_, buffer, 1, offset, bytes, to, 0, nullptr, nullptr),
          "copy from the device");
  }

  std::string compile(const std::string& source) override {
    open();
    const char* start = source.c_str();
    int status = 0;
    const Program program =
        build(api_.clCreateProgramWithSource(context_, 1, &start, nullptr, &status), status);
    Size size = 0;
    check(api_.clGetProgramInfo(program.get(), kProgramBinarySizes, sizeof(size), &size, nullptr),
          "compile a kernel");
    std::string binary(size, '\0');
    char* destination = binary.data();
    check(api_.clGetProgramInfo(program.get(), kProgramBinaries, sizeof(destination),
                                static_cast<void*>(&destination), nullptr),
          "compile a kernel");
    return binary;
  }

  void* load(const std::string& binary) override {
    open();
    const char* start = binary.data();
    const Size size = binary.size();
    int status = 0;
    const Program program = build(
        api_.clCreateProgramWithBinary(context_, 1, &device_, &size, &start, nullptr, &status),
        status);
    void* kernel = api_.clCreateKernel(program.get(), "run", &status);
    check(status, "load a kernel");
    return kernel;
  }

  void launch(void* kernel, const Launch& launch) override {
    // Arguments are state of the kernel, which threads share.
    const std::scoped_lock lock(mutex_);
    unsigned index = 0;
    const auto pass = [&](const void* value, Size bytes) {
      check(api_.clSetKernelArg(kernel, index++, bytes, value), "launch a kernel");
    };
    for (void* const& buffer : launch.buffers)
      pass(static_cast<const void*>(&buffer), sizeof(void*));
    if (!launch.words.empty())
      pass(launch.words.data(), launch.words.size() * sizeof(std::int64_t));
    const Size local = kThreads;
    const Size global = launch.groups * kThreads;
    check(api_.clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &global, &local, 0, nullptr,
                                      nullptr),
          "launch a kernel");
    check(++launches_ % kMostQueuedLaunches == 0 ? api_.clFinish(queue_) : api_.clFlush(queue_),
          "run a kernel");
  }

  void finish() override {
    open();
    check(api_.clFinish(queue_), "finish its work");
  }

 private:
  using Program = std::unique_ptr<void, int (*)(void*)>;

  /// Every numeric property that is asked for has 64 bits.
  std::uint64_t property(unsigned name) const {
    std::uint64_t value = 0;
    check(api_.clGetDeviceInfo(device_, name, sizeof(value), &value, nullptr), "describe a device");
    return value;
  }

  std::string text_property(unsigned name) const {
    return query_text([&](Size size, void* value, Size* needed) {
      return api_.clGetDeviceInfo(device_, name, size, value, needed);
    });
  }

  void open() {
    const std::scoped_lock lock(mutex_);
    if (queue_ != nullptr) return;
    int status = 0;
    context_ = api_.clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status);
    check(status, "open the device");
    queue_ = api_.clCreateCommandQueue(context_, device_, 0, &status);
    check(status, "open the device");
  }

  /// `status` is a reference so that it is read after the call that creates the program.
  Program build(void* created, const int& status) const {
    check(status, "create a program");
    Program program(created, api_.clReleaseProgram);
    if (api_.clBuildProgram(created, 1, &device_, options_.c_str(), nullptr, nullptr) != 0) {
      fail(ErrorKind::Device, "OpenCL could not compile a kernel: {}",
           query_text([&](Size size, void* value, Size* needed) {
             return api_.clGetProgramBuildInfo(created, device_, kProgramBuildLog, size, value,
                                               needed);
           }));
    }
    return program;
  }

  OpenclApi api_;
  void* device_;
  DeviceProperties properties_;
  std::string options_;
  std::atomic<std::size_t> allocated_{0};
  std::mutex mutex_;
  void* context_ = nullptr;
  void* queue_ = nullptr;
  std::uint64_t launches_ = 0;
};

/// Calls one of the `clGet...IDs` functions, for which an error means that there are none.
template <class Query>
std::vector<void*> query_list(const Query& query) {
  std::vector<void*> found(kMostListed);
  unsigned count = 0;
  if (query(kMostListed, found.data(), &count) != 0) count = 0;
  found.resize(std::min(count, kMostListed));
  return found;
}

}  // namespace

Drivers open_opencl_devices(bool accept_cpus) {
  const OpenclApi api(SharedLibrary::open("libOpenCL.so.1"));
  const std::vector<void*> platforms = query_list(api.clGetPlatformIDs);
  Drivers drivers;
  std::string reason = platforms.empty() ? "no platform is installed" : "no platform has a GPU";
  for (const Flags type : {kGpuType, kCpuType}) {
    if (type == kCpuType && !accept_cpus) break;
    for (void* platform : platforms) {
      for (void* device : query_list([&](unsigned most, void** found, unsigned* count) {
             return api.clGetDeviceIDs(platform, type, most, found, count);
           })) {
        auto driver = std::make_unique<OpenClDriver>(api, device, type == kGpuType);
        if (const std::string shortcoming = driver->shortcoming(); !shortcoming.empty()) {
          reason = text("{} {}", driver->properties().name, shortcoming);
        } else {
          drivers.push_back(std::move(driver));
        }
      }
    }
  }
  if (drivers.empty()) fail(ErrorKind::Device, "{}", reason);
  return drivers;
}

}  // namespace ndloom::gpu
