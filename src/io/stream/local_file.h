#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "ndloom/io/stream.h"

namespace ndloom::io {

/// What reading and writing a path share: the descriptor, and errors that name the path.
class LocalFile : public Stream {
 public:
  ~LocalFile() override;
  std::string name() const override { return path_; }
  bool is_thread_safe() const override { return true; }

 protected:
  LocalFile(const std::filesystem::path& path, std::string_view operation);
  [[noreturn]] void fail_with(int code) const;
  /// Returns the result of a system call, unless it reports a failure.
  int checked(int result) const;

  std::string_view operation() const { return operation_; }

  int descriptor = -1;

 private:
  std::string path_;
  std::string_view operation_;
};

class FileReader final : public LocalFile {
 public:
  FileReader(const std::filesystem::path& path, std::string_view operation);
  std::int64_t size() override { return size_; }
  std::size_t read(std::int64_t offset, std::span<std::byte> buffer) override;
  std::unique_ptr<Stream> open_shard(const std::string& name) override;
  /// The whole file, in pages that are copied when written.
  std::shared_ptr<std::byte> map() const;

 private:
  std::int64_t size_ = 0;
};

/// Writes a new file beside the target, and moves it over the target at `commit`. A device or a
/// pipe, which cannot be replaced, is written directly.
class FileReplacer final : public LocalFile {
 public:
  explicit FileReplacer(const std::filesystem::path& path);
  ~FileReplacer() override;
  void write(std::span<const std::byte> bytes) override;
  void commit();

 private:
  std::filesystem::path follow_links(std::filesystem::path path) const;
  void open_temporary(unsigned mode);

  /// Empty when writing directly.
  std::filesystem::path target_;
  /// Empty while the new file has no name, which leaves nothing behind if the process is killed.
  std::filesystem::path temporary_;
};

}  // namespace ndloom::io
