#include "io/stream/local_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "core/fail.h"
#include "engine/blocking.h"
#include "ndloom/io/error.h"

namespace ndloom::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOwnDescriptors = "/proc/self/fd";

fs::path folder_of(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : fs::path(".");
}

/// Short, since the target's own name may be as long as a name can be.
fs::path temporary_beside(const fs::path& target) {
  std::random_device random;
  return folder_of(target) / text(".ndloom-{:08x}{:08x}.tmp", random(), random());
}

/// Makes a rename durable. Some file systems cannot, and the file is in place regardless.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

/// Only a privileged process may give a file away; others can still keep its group.
bool keep_owner(int descriptor, const struct stat& old) {
  return fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
         fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
}

}  // namespace

LocalFile::LocalFile(const fs::path& path, std::string_view operation)
    : path_(path.string()), operation_(operation) {
  if (path_.empty()) fail_with(ENOENT);
  if (path_.find('\0') != std::string::npos) fail_with(EINVAL);
}

LocalFile::~LocalFile() {
  if (descriptor >= 0) close(descriptor);
}

void LocalFile::fail_with(int code) const {
  throw FileError(text("{}: {}: {}", operation_, path_, std::generic_category().message(code)),
                  code, path_);
}

int LocalFile::checked(int result) const {
  if (result < 0) fail_with(errno);
  return result;
}

FileReader::FileReader(const fs::path& path, std::string_view operation)
    : LocalFile(path, operation) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  descriptor = checked(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  checked(fstat(descriptor, &status));
  if (S_ISDIR(status.st_mode)) fail_with(EISDIR);
  size_ = lseek(descriptor, 0, SEEK_END);
  if (size_ < 0) fail_with(errno);
  checked(fcntl(descriptor, F_SETFL, 0));
}

std::size_t FileReader::read(std::int64_t offset, std::span<std::byte> buffer) {
  while (true) {
    const ssize_t count = pread(descriptor, buffer.data(), buffer.size(), offset);
    if (count >= 0) return count;
    if (errno != EINTR) fail_with(errno);
  }
}

std::unique_ptr<Stream> FileReader::open_shard(const std::string& name) {
  return std::make_unique<FileReader>(fs::path(this->name()).parent_path() / name, operation());
}

std::shared_ptr<std::byte> FileReader::map() const {
  void* pages =
      mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
  if (pages == MAP_FAILED) fail_with(errno);
  return {static_cast<std::byte*>(pages), [size = size_](void* start) { munmap(start, size); }};
}

FileReplacer::FileReplacer(const fs::path& path) : LocalFile(path, "save") {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) fail_with(errno);
  if (exists && !S_ISREG(old.st_mode)) {
    const engine::Blocking blocking;
    descriptor = checked(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return;
  }
  // A rename would replace a read-only file, which its owner did not want.
  if (exists) checked(faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS));
  std::error_code error;
  target_ = fs::absolute(follow_links(path), error);
  if (error) fail_with(error.value());
  open_temporary(exists ? 0600 : 0666);
  if (exists) {
    // Under another group, the old group's rights would go to other people.
    const mode_t kept = keep_owner(descriptor, old) ? 0777 : 0707;
    fchmod(descriptor, old.st_mode & kept);  // Not every file system has permissions.
  }
}

FileReplacer::~FileReplacer() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

fs::path FileReplacer::follow_links(fs::path path) const {
  constexpr int kMostLinks = 40;
  for (int followed = 0; followed < kMostLinks; ++followed) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = folder_of(path) / next;
  }
  fail_with(ELOOP);
}

void FileReplacer::open_temporary(unsigned mode) {
#ifdef O_TMPFILE
  if (access(kOwnDescriptors, X_OK) == 0) {
    descriptor = open(folder_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (descriptor >= 0) return;
  }
#endif
  const fs::path name = temporary_beside(target_);
  descriptor = checked(open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  temporary_ = name;
}

void FileReplacer::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_with(errno);
    if (count > 0) bytes = bytes.subspan(count);
  }
}

void FileReplacer::commit() {
  if (target_.empty()) return;
  const engine::Blocking blocking;
  checked(fsync(descriptor));
  if (temporary_.empty()) {
    // A link cannot replace a file, so the new one needs a name of its own first.
    const fs::path name = temporary_beside(target_);
    const std::string unnamed = text("{}/{}", kOwnDescriptors, descriptor);
    checked(linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW));
    temporary_ = name;
  }
  checked(close(std::exchange(descriptor, -1)));
  checked(rename(temporary_.c_str(), target_.c_str()));
  temporary_.clear();
  sync_folder(folder_of(target_));
}

}  // namespace ndloom::io
