#include "gpu/backend.h"

#include <pthread.h>

#include <atomic>
#include <memory>

#include "core/fail.h"
#include "core/system.h"
#include "gpu/census.h"
#include "gpu/queue.h"
#include "kernel/primitives/transfer.h"

namespace ndloom::gpu {
namespace {

/// Neither driver survives `fork`: a child that called one would fail obscurely or hang.
std::atomic<bool> forked{false};

class DeviceAllocator final : public Allocator {
 public:
  DeviceAllocator(Driver& driver, Device device)
      : Allocator(device, driver.properties().largest_buffer, driver.properties().memory),
        driver_(driver) {}

 private:
  void* obtain(std::size_t bytes) override { return driver_.allocate(bytes); }
  void give_back(void* buffer, std::size_t bytes) noexcept override {
    if (!forked) driver_.free(buffer, bytes);
  }

  Driver& driver_;
};

void transfer(const Array& from, Storage& to) {
  const auto offset = static_cast<std::size_t>(from.offset * itemsize(from.dtype));
  const auto bytes = static_cast<std::size_t>(from.size * itemsize(from.dtype));
  const auto owner = [](const Storage& storage) { return &backend(storage.device().index, "to"); };
  if (from.device().is_cpu()) {
    owner(to)->upload(to, 0, from.data(), bytes);
  } else if (to.device().is_cpu()) {
    owner(*from.storage)->download(to.data(), *from.storage, offset, bytes);
  } else {
    const auto staging = std::make_unique_for_overwrite<std::byte[]>(bytes);
    owner(*from.storage)->download(staging.get(), *from.storage, offset, bytes);
    owner(to)->upload(to, 0, staging.get(), bytes);
  }
}

class GpuBackend final : public kernel::Backend {
 public:
  GpuBackend(std::unique_ptr<Driver> driver, Device device)
      : driver_(std::move(driver)), allocator_(*driver_, device), queue_(*driver_, allocator_) {
    using kernel::Operands;
    add_kernel<kernel::Matmul>([this](const auto& /*matmul*/, const Operands& operands) {
      multiply(kernel::MatmulCall(operands));
    });
    add_kernel<kernel::Random>([this](const auto& random, const Operands& operands) {
      run_random(queue_, random, operands.output());
    });
    add_kernel<kernel::Scan>(
        [this](const auto& scan, const Operands& operands) { run_scan(queue_, scan, operands); });
    add_kernel<kernel::Sort>([this](const auto& sort, const Operands& operands) {
      run_sort(queue_, kernel::call_of(sort, operands), operands.output().storage->data());
    });
    add_kernel<kernel::Move>(
        [this](const auto& move, const Operands& operands) { run_move(queue_, {move, operands}); });
    add_kernel<kernel::Transfer>([](const auto& /*transfer*/, const Operands& operands) {
      transfer(operands.input(), *operands.output().storage);
    });
  }

  const DeviceProperties& properties() const { return driver_->properties(); }
  Allocator& allocator() override { return allocator_; }
  bool has_addresses() const override { return properties().has_addresses; }

  void run(const kernel::Program& program) override {
    if (program.reduced) {
      run_reduction(queue_, program, *program.reduced);
    } else {
      run_elementwise(queue_, program);
    }
  }

  void upload(Storage& to, std::size_t offset, const void* from, std::size_t bytes) override {
    queue_.with_room([&] { driver_->upload(to.data(), offset, from, bytes); });
  }
  void download(void* to, const Storage& from, std::size_t offset, std::size_t bytes) override {
    driver_->download(to, from.data(), offset, bytes);
  }
  void finish() override { driver_->finish(); }

  std::atomic<bool> used{false};

 private:
  void multiply(const kernel::MatmulCall& call) {
    try {
      if (run_library_matmul(queue_, *driver_, call)) return;
    } catch (const Error& error) {
      // The generated kernel needs no memory of its own.
      if (error.kind() != ErrorKind::OutOfMemory) throw;
    }
    run_matmul(queue_, call);
  }

  std::unique_ptr<Driver> driver_;
  DeviceAllocator allocator_;
  Queue queue_;
};

struct Devices {
  Devices() {
    const std::string choice = environment("NDLOOM_GPU");
    if (choice == "none") {
      problems.emplace_back("NDLOOM_GPU is 'none'");
    } else if (!choice.empty() && choice != "cuda" && choice != "opencl") {
      fail(ErrorKind::Value, "NDLOOM_GPU: '{}' is not 'cuda', 'opencl' or 'none'", choice);
    }
    if (choice.empty() || choice == "cuda") try_driver("CUDA", open_cuda_devices);
    if ((choice.empty() && backends.empty()) || choice == "opencl") {
      try_driver("OpenCL", [&] { return open_opencl_devices(choice == "opencl"); });
    }
    if (!backends.empty()) pthread_atfork(nullptr, nullptr, [] { forked = true; });
  }

  template <class Open>
  void try_driver(std::string_view name, const Open& open) {
    try {
      for (std::unique_ptr<Driver>& driver : open()) {
        const Device device = Device::gpu(static_cast<int>(backends.size()));
        backends.push_back(std::make_unique<GpuBackend>(std::move(driver), device));
      }
    } catch (const Error& error) {
      problems.push_back(text("{} is unavailable: {}", name, error.what()));
    }
  }

  std::vector<std::unique_ptr<GpuBackend>> backends;
  std::vector<std::string> problems;
};

std::atomic<const Devices*> found{nullptr};

const Devices& devices() {
  // Never destroyed: the drivers may already be gone when the process exits.
  static const Devices* const all = found = new Devices;
  return *all;
}

[[noreturn]] void fail_missing(int index, std::string_view operation) {
  const Devices& all = devices();
  if (!all.backends.empty()) {
    fail(ErrorKind::Device, "{}: there is no gpu:{}; the last is gpu:{}", operation, index,
         all.backends.size() - 1);
  }
  std::string problems;
  for (const std::string& problem : all.problems) problems += problem + ". ";
  fail(ErrorKind::Device,
       "{}: there is no gpu:{}. {}Use the cpu, or install NVIDIA's driver or your GPU's OpenCL "
       "driver. To run GPU code without a GPU, install PoCL (pocl-opencl-icd, ocl-icd-libopencl1) "
       "and set "
       "NDLOOM_GPU=opencl",
       operation, index, problems);
}

}  // namespace

int device_count() {
  if (const std::string choice = environment("NDLOOM_GPU");
      found == nullptr && (choice.empty() || choice == "cuda")) {
    // Not a guarded static: a child that was forked meanwhile would wait for it for ever.
    static std::atomic<int> counted{0};
    if (counted == 0) counted = count_cuda_devices_in_child();
    if (counted > 0) return counted;
  }
  return static_cast<int>(devices().backends.size());
}

kernel::Backend& backend(int index, std::string_view operation) {
  if (index < 0 || index >= std::ssize(devices().backends)) fail_missing(index, operation);
  if (forked) {
    fail(ErrorKind::Device, "{}: a forked child cannot use its parent's GPUs; spawn it instead",
         operation);
  }
  GpuBackend& chosen = *devices().backends[index];
  chosen.used.store(true, std::memory_order_relaxed);
  return chosen;
}

std::vector<kernel::Backend*> active_backends() {
  std::vector<kernel::Backend*> active;
  if (const Devices* all = found.load(); all != nullptr && !forked) {
    for (const auto& candidate : all->backends) {
      if (candidate->used) active.push_back(candidate.get());
    }
  }
  return active;
}

std::vector<std::string> describe_devices() {
  std::vector<std::string> lines;
  for (const auto& each : devices().backends) {
    const DeviceProperties& properties = each->properties();
    lines.push_back(text("gpu:{}: {} ({}, {:.1f} GiB)", lines.size(), properties.name,
                         properties.driver, static_cast<double>(properties.memory) / 0x1p30));
  }
  lines.insert(lines.end(), devices().problems.begin(), devices().problems.end());
  return lines;
}

}  // namespace ndloom::gpu
