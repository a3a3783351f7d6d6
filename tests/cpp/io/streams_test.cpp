// Local files, and streams that a caller supplies.

#include <sys/resource.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "checks.h"
#include "io/support/layout.h"

namespace ndloom::io {
namespace {

namespace fs = std::filesystem;

/// Gives short reads, counts them, and insists on the caller's thread.
class SlowStream final : public Stream {
 public:
  explicit SlowStream(std::string_view bytes) : memory_(bytes) {}
  std::int64_t size() override { return memory_.size() + missing; }
  std::size_t read(std::int64_t offset, std::span<std::byte> buffer) override {
    EXPECT_EQ(std::this_thread::get_id(), owner_);
    const std::size_t count = memory_.read(offset, buffer.first((buffer.size() + 1) / 2));
    bytes_read += count;
    return count;
  }

  std::size_t bytes_read = 0;
  std::int64_t missing = 0;

 private:
  MemoryReader memory_;
  std::thread::id owner_ = std::this_thread::get_id();
};

/// Large enough to be read in several pieces.
Tensor large() { return arange(1'500'001).astype(DType::Float32); }

template <class Action>
int errno_of(const Action& action) {
  try {
    action();
  } catch (const FileError& error) {
    return error.code();
  }
  return 0;
}

TEST(Streams, InspectReadsOnlyHeadersAndLoadReadsTheRest) {
  const Value value = dict({{"w", large()}});
  for (const char* name : {"safetensors", "pytorch", "mxnet", "mindspore", "npz"}) {
    const std::string file = saved(value, {.format = parse_format(name)});
    SlowStream stream(file);
    const Listing listing = inspect(stream);
    EXPECT_LT(stream.bytes_read, file.size() / 10) << name;
    EXPECT_EQ(to_string(listing.format), name);
    ASSERT_EQ(listing.entries.size(), 1);
    EXPECT_EQ(listing.entries[0].name, "w");
    EXPECT_EQ(listing.entries[0].bytes, 6'000'004);
    EXPECT_TRUE(floats(load(stream)["w"]) == floats(value["w"])) << name;
  }
}

TEST(Streams, OneThatEndsEarlyIsTruncated) {
  const std::string file = saved(large(), {.format = Format::Npy});
  SlowStream stream(std::string_view(file).substr(0, file.size() - 4));
  stream.missing = 4;
  EXPECT_TRUE(fails(Cause::Truncated, "reading stopped", [&] { load(stream); }));
}

class Files : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "ndloom-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
    path = folder / "\u5f20\u91cf.PTH";
    save(path, tensor({1.F}));
  }
  void TearDown() override { fs::remove_all(folder); }

  void expect_untouched() const {
    EXPECT_EQ(floats(load(path)), Floats{1});
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  }

  fs::path folder;
  fs::path path;
};

TEST_F(Files, TheExtensionChoosesTheFormatAndTheContentTellsIt) {
  fs::rename(path, folder / "a.npy");
  EXPECT_EQ(inspect(folder / "a.npy").format, Format::PyTorch);
  save(folder / "b", tensor({1}));
  EXPECT_EQ(inspect(folder / "b").format, Format::Safetensors);
}

TEST_F(Files, LoadedTensorsAreOrdinaryAndOutliveTheirFile) {
  std::vector<std::int64_t> done;
  const Progress progress = [&](std::int64_t bytes, std::int64_t) { done.push_back(bytes); };
  save(path, large(), {.progress = progress});
  const Tensor x = load(path, {.progress = progress}).tensor();
  EXPECT_EQ(done, (std::vector<std::int64_t>{0, 6'000'004, 0, 6'000'004}));
  EXPECT_FALSE(storage_of(x).is_shared());
  save(path, -x);
  EXPECT_TRUE(floats(x) == floats(large()));
  EXPECT_TRUE(floats(load(path)) == floats(-large()));
}

TEST_F(Files, ALinkIsFollowedAndPermissionsAreKept) {
  fs::permissions(path, fs::perms{0640});
  fs::create_symlink(path.filename(), folder / "link");
  save(folder / "link", tensor({2.F}));
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(floats(load(path)), Floats{2});
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0640});
}

TEST_F(Files, ARefusedValueLeavesTheOldFile) {
  EXPECT_THROW(save(path, list({}), {.format = Format::Npy}), FormatError);
  expect_untouched();
}

TEST_F(Files, AFailedWriteLeavesTheOldFile) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1 << 20, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const int code = errno_of([&] { save(path, large()); });
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(code, EFBIG);
  expect_untouched();
}

TEST_F(Files, AKillLeavesTheOldFile) {
  const Tensor x = large();
  const Progress die = [](std::int64_t done, std::int64_t) {
    if (done > 0) std::raise(SIGKILL);
  };
  // Neither qemu nor ThreadSanitizer lets the child of a process with threads start its own.
  const int threads = get_num_threads();
  set_num_threads(1);
  EXPECT_EXIT(save(path, x, {.progress = die}), testing::KilledBySignal(SIGKILL), "");
  set_num_threads(threads);
  EXPECT_EQ(floats(load(path)), Floats{1});
}

TEST_F(Files, TheSystemsErrorsKeepTheirCodes) {
  EXPECT_EQ(errno_of([&] { load(folder / "missing"); }), ENOENT);
  EXPECT_EQ(errno_of([&] { load(folder); }), EISDIR);
  EXPECT_EQ(errno_of([&] { save(folder, 1); }), EISDIR);
  EXPECT_EQ(errno_of([&] { save(folder / "missing" / "a", 1); }), ENOENT);
  EXPECT_EQ(errno_of([&] { save(path.string() + '\0' + "a", 1); }), EINVAL);
  expect_untouched();
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_EQ(errno_of([&] { load(folder / "pipe"); }), ESPIPE);
}

}  // namespace
}  // namespace ndloom::io
