#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>

#include "ndloom/device.h"
#include "ndloom/dtype.h"

namespace ndloom {

class Allocator;

/// Why a value could not be computed. It lives as long as a storage that lacks its value for it.
using Failure = std::shared_ptr<const std::exception_ptr>;

/// A buffer, or the promise of one, and what the engine must know about who uses it.
class Storage {
 public:
  /// Host buffers up to this size are part of the storage's own allocation.
  static constexpr std::size_t kInlineBytes = std::size_t{64} << 10;

  /// The fields of `activity()`, each a count with this value as its unit.
  enum Activity : std::uint64_t {
    kWindowRead = 1ULL << 0,
    kWindowWrite = 1ULL << 8,
    kTaskRead = 1ULL << 16,
    kTaskWrite = 1ULL << 30,
    kFailed = 1ULL << 43,
    kShared = 1ULL << 44,
  };
  static constexpr std::uint64_t kWindowReads = kWindowWrite - kWindowRead;
  static constexpr std::uint64_t kWindowWrites = kTaskRead - kWindowWrite;
  static constexpr std::uint64_t kTaskReads = kTaskWrite - kTaskRead;
  static constexpr std::uint64_t kTaskWrites = kFailed - kTaskWrite;
  static constexpr std::uint64_t kShares = ~(kShared - 1);

  /// Both factories return a storage with one handle, followed in the same allocation by
  /// `companion_bytes` for that handle's own use.
  static Storage* create_inline(std::size_t bytes, std::size_t companion_bytes);
  /// Has no buffer until `prepare_for_writing()`.
  static Storage* create(std::size_t bytes, Allocator& allocator, std::size_t companion_bytes);
  /// Somebody else's memory, which counts as shared for good.
  static Storage* adopt(void* data, std::size_t bytes, Device device, bool read_only,
                        std::function<void()> release, std::size_t companion_bytes);

  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  void* companion() { return this + 1; }
  /// An address on the host and on CUDA; an opaque buffer on OpenCL.
  void* data() const { return data_; }
  std::size_t bytes() const { return bytes_; }
  /// Whether this many different elements are all of it.
  bool is_covered_by(std::int64_t count, DType dtype) const {
    return static_cast<std::size_t>(count * itemsize(dtype)) == bytes_;
  }
  Device device() const { return device_; }
  bool read_only() const { return read_only_; }
  /// Gives the storage its buffer if it has none, and drops what was packed from it. Its sole
  /// writer calls this before every write.
  void prepare_for_writing() {
    if (data_ == nullptr) allocate_buffer();
    drop_packed_forms();
  }
  /// In place of `prepare_for_writing()`: gives it memory that nobody else writes, which `owner`
  /// keeps alive.
  void borrow(void* data, std::shared_ptr<void> owner);

  /// Handles are tensors, which could read the value.
  void add_handle() { owners_.fetch_add(kHandle, std::memory_order_relaxed); }
  void drop_handle() { drop(kHandle); }
  std::uint64_t handles() const { return owners_.load(std::memory_order_acquire) / kHandle; }

  /// One load tells whether an operation may touch the buffer right now.
  std::uint64_t activity() const { return activity_.load(std::memory_order_acquire); }
  /// A use by the window or a task, which also keeps the object alive. The bounds on those two keep
  /// each count within its field.
  void begin_use(Activity use) {
    owners_.fetch_add(kPin, std::memory_order_relaxed);
    begin(use);
  }
  void end_use(Activity use) {
    end(use);
    drop(kPin);
  }
  /// Any number of others may see the memory.
  void begin_sharing();
  void end_sharing();
  bool is_shared() const { return (activity() & kShares) != 0; }
  /// True of shared memory, and of a mapped file.
  bool can_change_unseen() const { return is_shared() || release_ != nullptr; }

  bool has_failed() const { return (activity() & kFailed) != 0; }
  Failure failure() const;
  /// Only the storage's sole writer may call these. The first failure stays until it is cleared.
  void set_failure(const Failure& failure);
  void clear_failure();

  /// Advances at each call that writes the storage, so that autograd can tell.
  std::uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  void advance_version() { version_.store(version() + 1, std::memory_order_relaxed); }

  /// Belongs to the fusion window, under its mutex.
  struct WindowState {
    /// Only the window knows how to fill it, so it holds no memory yet.
    bool unborn = false;
    /// Set while the window counts its bytes, so that they count once.
    bool counted = false;
    /// A hint that its handle is a temporary, which anybody may give without the mutex.
    std::atomic<bool> expiring{false};
  } window;
  /// Belongs to the cache of packed weights. Zero if that knows nothing of this storage.
  std::atomic<std::uint64_t> packings{0};

 private:
  static constexpr std::uint64_t kPin = 1;
  static constexpr std::uint64_t kHandle = 1ULL << 24;

  Storage(std::size_t bytes, Device device) : bytes_(bytes), device_(device) {}
  ~Storage() = default;
  static Storage* construct(std::size_t bytes, Device device, std::size_t extra_bytes);

  void begin(Activity use) { activity_.fetch_add(use, std::memory_order_acq_rel); }
  void end(Activity use) { activity_.fetch_sub(use, std::memory_order_acq_rel); }
  void drop(std::uint64_t owner) {
    // A sole owner has nobody to race with, and skips the locked instruction.
    if (owners_.load(std::memory_order_acquire) == owner ||
        owners_.fetch_sub(owner, std::memory_order_acq_rel) == owner) {
      destroy();
    }
  }
  void destroy() noexcept;
  void allocate_buffer();
  void drop_packed_forms() noexcept {
    if (packings.load(std::memory_order_relaxed) != 0) forget_packings();
  }
  void forget_packings() noexcept;

  bool read_only_ = false;
  std::uint32_t block_bytes_ = 0;
  std::atomic<std::uint64_t> owners_{kHandle};
  std::atomic<std::uint64_t> activity_{0};
  std::atomic<std::uint64_t> version_{0};
  std::atomic<std::uint64_t> sharers_{0};
  void* data_ = nullptr;
  std::size_t bytes_;
  Device device_;
  Allocator* allocator_ = nullptr;
  std::unique_ptr<std::function<void()>> release_;
  Failure failure_;
};

}  // namespace ndloom
