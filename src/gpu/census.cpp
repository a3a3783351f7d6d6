#include "gpu/census.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "core/shared_library.h"
#include "gpu/cuda_api.h"
#include "gpu/driver.h"

namespace ndloom::gpu {
namespace {

/// A lock that another thread held at the fork would stop the child for good.
constexpr int kPatienceMilliseconds = 30'000;

[[noreturn]] void report_count(int channel) noexcept {
  int count = 0;
  try {
    count = static_cast<int>(open_cuda_devices().size());
  } catch (...) {  // NOLINT(bugprone-empty-catch): the parent will find the reason itself.
  }
  _exit(write(channel, &count, sizeof count) == sizeof count ? 0 : 1);
}

}  // namespace

int count_cuda_devices_in_child() {
  std::array<int, 2> ends{};
  if (try_to_load(cuda::kDriverLibrary) == nullptr || pipe2(ends.data(), O_CLOEXEC) != 0) return 0;
  const pid_t child = fork();
  if (child == 0) report_count(ends[1]);
  close(ends[1]);
  int count = 0;
  if (child > 0) {
    pollfd answer{ends[0], POLLIN, 0};
    int ready = 0;
    do {
      ready = poll(&answer, 1, kPatienceMilliseconds);
    } while (ready < 0 && errno == EINTR);
    if (ready <= 0) kill(child, SIGKILL);
    if (ready <= 0 || read(ends[0], &count, sizeof count) != sizeof count) count = 0;
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  close(ends[0]);
  return count;
}

}  // namespace ndloom::gpu
