// All work goes to the legacy default stream of the primary context. Other libraries use the same
// by default, so their work and ours on a shared buffer stay in order.

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>

#include "core/fail.h"
#include "gpu/cublas.h"
#include "gpu/driver.h"
#include "gpu/nvrtc.h"

namespace ndloom::gpu {
namespace {

/// CUDA 13 dropped the cards before this architecture.
constexpr int kOldestForCuda13 = 75;
constexpr int kOldestWithBFloat16 = 80;

NDLOOM_FUNCTION_TABLE(CudaApi, NDLOOM_CUDA_FUNCTIONS);

struct Cuda : CudaApi {
  Cuda() : CudaApi(SharedLibrary::open(cuda::kDriverLibrary)), release(initialise()) {}

  void check(int status, std::string_view action) const {
    if (status == 0) return;
    const char* reason = nullptr;
    cuGetErrorString(status, &reason);
    fail(status == cuda::kOutOfMemory ? ErrorKind::OutOfMemory : ErrorKind::Device,
         "CUDA could not {}: {}", action, reason == nullptr ? "unknown error" : reason);
  }

  int initialise() const {
    check(cuInit(0), "start");
    int version = 0;
    check(cuDriverGetVersion(&version), "start");
    return version / 1000;
  }

  /// The newest major release of CUDA that the driver runs.
  int release;
};

class CudaDriver final : public Driver {
 public:
  CudaDriver(std::shared_ptr<const Cuda> cuda, int ordinal) : cuda_(std::move(cuda)) {
    const auto check = [&](int status) { cuda_->check(status, "describe a device"); };
    std::array<char, 256> name{};
    int major = 0;
    int minor = 0;
    std::size_t memory = 0;
    check(cuda_->cuDeviceGet(&device_, ordinal));
    check(cuda_->cuDeviceGetName(name.data(), name.size() - 1, device_));
    check(cuda_->cuDeviceGetAttribute(&major, cuda::kComputeCapabilityMajor, device_));
    check(cuda_->cuDeviceGetAttribute(&minor, cuda::kComputeCapabilityMinor, device_));
    check(cuda_->cuDeviceTotalMem_v2(&memory, device_));
    architecture_ = 10 * major + minor;
    release_ = architecture_ < kOldestForCuda13 ? std::min(cuda_->release, 12) : cuda_->release;
    try {
      nvrtc_.emplace(release_);
    } catch (const Error& error) {
      missing_compiler =
          text("{} is an sm_{} card, and {}", name.data(), architecture_, error.what());
    }
    properties_ = {
        .driver = "cuda",
        .name = name.data(),
        .compiler = text("NVRTC {} for sm_{}", nvrtc_ ? nvrtc_->version() : "", architecture_),
        .memory = memory,
        .largest_buffer = memory,
        .argument_bytes = 4096,
        .unroll = Nvrtc::kUnroll,
        .has_addresses = true};
  }

  const DeviceProperties& properties() const override { return properties_; }

  void* allocate(std::size_t bytes) override {
    const Current current(*this);
    void* buffer = nullptr;
    const int status = cuda_->cuMemAlloc_v2(&buffer, bytes);
    if (status == cuda::kOutOfMemory) return nullptr;
    cuda_->check(status, "allocate memory");
    return buffer;
  }

  void free(void* buffer, std::size_t /*bytes*/) noexcept override {
    // Errors here mean that the device is lost, which the next real call will report.
    if (cuda_->cuCtxPushCurrent_v2(context_) != 0) return;
    void* popped = nullptr;
    cuda_->cuStreamSynchronize(nullptr);
    cuda_->cuMemFree_v2(buffer);
    cuda_->cuCtxPopCurrent_v2(&popped);
  }

  void upload(void* buffer, std::size_t offset, const void* from, std::size_t bytes) override {
    const Current current(*this);
    cuda_->check(cuda_->cuMemcpyHtoD_v2(static_cast<std::byte*>(buffer) + offset, from, bytes),
                 "copy to the device");
  }

  void download(void* to, void* buffer, std::size_t offset, std::size_t bytes) override {
    const Current current(*this);
    cuda_->check(cuda_->cuMemcpyDtoH_v2(to, static_cast<std::byte*>(buffer) + offset, bytes),
                 "copy from the device");
  }

  std::string compile(const std::string& source) override {
    if (!nvrtc_) fail(ErrorKind::Device, "{}", missing_compiler);
    return nvrtc_->compile(source, architecture_);
  }

  void* load(const std::string& binary) override {
    const Current current(*this);
    void* module = nullptr;
    void* kernel = nullptr;
    cuda_->check(cuda_->cuModuleLoadData(&module, binary.c_str()), "load a kernel");
    const int status = cuda_->cuModuleGetFunction(&kernel, module, "run");
    if (status != 0) cuda_->cuModuleUnload(module);
    cuda_->check(status, "load a kernel");
    return kernel;
  }

  void launch(void* kernel, const Launch& launch) override {
    const Current current(*this);
    // NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): the driver only reads the arguments.
    SmallVector<void*, 17> arguments;
    for (void* const& buffer : launch.buffers) {
      arguments.push_back(static_cast<void*>(const_cast<void**>(&buffer)));
    }
    if (!launch.words.empty()) arguments.push_back(const_cast<std::int64_t*>(launch.words.data()));
    // NOLINTEND(cppcoreguidelines-pro-type-const-cast)
    cuda_->check(cuda_->cuLaunchKernel(kernel, launch.groups, 1, 1, kThreads, 1, 1, 0, nullptr,
                                       arguments.data(), nullptr),
                 "launch a kernel");
  }

  void finish() override {
    const Current current(*this);
    cuda_->check(cuda_->cuStreamSynchronize(nullptr), "finish its work");
  }

  bool library_multiplies(DType dtype) override {
    if (!is_inexact(dtype) || (dtype == DType::BFloat16 && architecture_ < kOldestWithBFloat16))
      return false;
    std::call_once(cublas_tried_, [&] {
      try {
        cublas_.emplace(release_);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): generated kernels stand in.
      }
    });
    return cublas_.has_value();
  }

  void library_multiply(const LibraryProduct& product) override {
    const Current current(*this);
    if (cublas_) cublas_->multiply(product);
  }

  /// Why no kernel can be compiled for this card; empty if one can.
  std::string missing_compiler;

 private:
  /// Leaves the thread's own choice of device as it found it.
  class Current {
   public:
    explicit Current(CudaDriver& driver) : cuda_(*driver.cuda_) {
      cuda_.check(cuda_.cuCtxPushCurrent_v2(driver.context()), "use the device");
    }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() {
      void* popped = nullptr;
      cuda_.cuCtxPopCurrent_v2(&popped);
    }

   private:
    const Cuda& cuda_;
  };

  /// A context takes hundreds of megabytes, so an unused device gets none.
  void* context() {
    const std::scoped_lock lock(context_mutex_);
    if (context_ == nullptr) {
      cuda_->check(cuda_->cuDevicePrimaryCtxRetain(&context_, device_), "open the device");
    }
    return context_;
  }

  std::shared_ptr<const Cuda> cuda_;
  int device_ = 0;
  int architecture_ = 0;
  /// The newest major release of CUDA that both the driver and the card run.
  int release_ = 0;
  std::optional<Nvrtc> nvrtc_;
  DeviceProperties properties_;
  std::mutex context_mutex_;
  void* context_ = nullptr;
  std::once_flag cublas_tried_;
  std::optional<Cublas> cublas_;
};

}  // namespace

Drivers open_cuda_devices() {
  const auto cuda = std::make_shared<const Cuda>();
  int count = 0;
  cuda->check(cuda->cuDeviceGetCount(&count), "count devices");
  if (count == 0) fail(ErrorKind::Device, "the driver reports no device");
  Drivers drivers;
  std::string problem;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    auto driver = std::make_unique<CudaDriver>(cuda, ordinal);
    if (ordinal == 0 || !problem.empty()) problem = driver->missing_compiler;
    drivers.push_back(std::move(driver));
  }
  // A card that cannot be used keeps its number as long as another can.
  if (!problem.empty()) fail(ErrorKind::Device, "{}", problem);
  return drivers;
}

}  // namespace ndloom::gpu
