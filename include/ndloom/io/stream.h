#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace ndloom::io {

/// Where a file's bytes come from or go to. Loading needs `size` and `read`, and saving needs
/// `write`; those that a subclass leaves out throw. Whatever they throw reaches the caller.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  /// What error messages call it.
  virtual std::string name() const { return "the stream"; }

  virtual std::int64_t size();
  /// Reads from `offset` and returns the count, which may be short, and is zero only at the end.
  /// Headers are read ahead 64 KiB at a time, and elements in pieces of up to 64 MiB.
  virtual std::size_t read(std::int64_t offset, std::span<std::byte> buffer);
  /// Appends all of `bytes`, in pieces of up to 64 MiB. A save never seeks.
  virtual void write(std::span<const std::byte> bytes);

  /// Opens a shard that this stream, an index, names. `name` is relative to the index's folder, and
  /// has been checked not to leave it. Null, the default, means that there is no such folder.
  virtual std::unique_ptr<Stream> open_shard(const std::string& /*name*/) { return nullptr; }

  /// Whether any thread may use the stream, and several may `read` at once. If not, only the thread
  /// that called `load` or `save` touches it.
  virtual bool is_thread_safe() const { return false; }
};

/// Reads memory that the caller keeps alive.
class MemoryReader final : public Stream {
 public:
  explicit MemoryReader(std::string_view bytes) : bytes_(bytes) {}
  std::string name() const override { return "the buffer"; }
  std::int64_t size() override { return static_cast<std::int64_t>(bytes_.size()); }
  std::size_t read(std::int64_t offset, std::span<std::byte> buffer) override;
  bool is_thread_safe() const override { return true; }

 private:
  std::string_view bytes_;
};

/// Collects what is written.
class MemoryWriter final : public Stream {
 public:
  std::string name() const override { return "the buffer"; }
  void write(std::span<const std::byte> bytes) override;
  /// Hands over the bytes, and starts again with none.
  std::string take() { return std::exchange(bytes_, {}); }

 private:
  std::string bytes_;
};

}  // namespace ndloom::io
