#include "engine/meta_backend.h"

#include <limits>

#include "core/fail.h"

namespace ndloom::engine {
namespace {

class MetaAllocator final : public Allocator {
 public:
  MetaAllocator() : Allocator(Device::meta(), std::numeric_limits<std::ptrdiff_t>::max(), 0) {}

 private:
  /// A buffer must not be null, but is never read.
  void* obtain(std::size_t /*bytes*/) override { return this; }
  void give_back(void* /*buffer*/, std::size_t /*bytes*/) noexcept override {}
};

/// It has no kernels, so operations take their composed forms, which suit every device.
class MetaBackend final : public kernel::Backend {
 public:
  Allocator& allocator() override { return allocator_; }
  bool has_addresses() const override { return false; }
  void run(const kernel::Program& /*program*/) override {}
  void run_primitive(const kernel::Primitive& /*primitive*/) override {}
  void upload(Storage& /*to*/, std::size_t /*offset*/, const void* /*from*/,
              std::size_t /*bytes*/) override {}
  void download(void* /*to*/, const Storage& /*from*/, std::size_t /*offset*/,
                std::size_t /*bytes*/) override {
    fail(ErrorKind::Device, "a value is needed, but a tensor on meta has none");
  }
  void finish() override {}

 private:
  MetaAllocator allocator_;
};

}  // namespace

kernel::Backend& meta_backend() {
  static auto* const backend = new MetaBackend;
  return *backend;
}

}  // namespace ndloom::engine
