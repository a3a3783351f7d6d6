#include <gtest/gtest.h>
#include <ndloom/ndloom.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "core/thread_pool.h"
#include "cpu/backend.h"
#include "ops/support/primitive.h"

namespace ndloom {
namespace {

/// Fills one float with what `body` returns. It is enough work that the caller hands it to the
/// pool.
struct Probe {
  static constexpr std::string_view kName = "probe";

  std::function<float()> body;

  static std::int64_t work(const kernel::Operands& /*operands*/) { return std::int64_t{1} << 24; }
  static kernel::Summary summary(const kernel::Operands& operands) {
    return kernel::summarise_whole("probe", operands, {});
  }
};

class Scheduler : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    cpu::backend().add_kernel<Probe>([](const Probe& probe, const kernel::Operands& operands) {
      *reinterpret_cast<float*>(operands.output().data()) = probe.body();
    });
  }
  void SetUp() override {
    set_engine(Engine::Fused);
    set_num_threads(4);
  }
};

/// Submits `body` as a primitive that reads `input`.
Tensor task_reading(const Tensor& input, std::function<float()> body) {
  Tensor result = new_tensor({}, DType::Float32, Device::cpu(), "test");
  ops::submit(Probe{std::move(body)}, {&input}, {&result});
  return result;
}

/// False if it did not happen within a time that only a hang would take.
bool await(const std::atomic<int>& counter, int value) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (counter < value && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  return counter >= value;
}

TEST_F(Scheduler, ReadersOfOneStorageRunAtTheSameTime) {
  const Tensor input = ones({4});
  std::atomic<int> started{0};
  const auto meet = [&] {
    ++started;
    return await(started, 2) ? 1.F : 0.F;
  };
  const Tensor first = task_reading(input, meet);
  const Tensor second = task_reading(input, meet);
  EXPECT_EQ((first + second).item<float>(), 2);
}

TEST_F(Scheduler, AWriteWaitsForAnEarlierReaderButItsCallDoesNot) {
  const Tensor input = ones({4});
  const auto* data = reinterpret_cast<const float*>(array_of(input).data());
  std::atomic<int> written{0};
  const Tensor seen = task_reading(input, [&] { return await(written, 1) ? *data : -1.F; });
  input += 1;
  written = 1;
  EXPECT_EQ(input[0].item<float>(), 2);
  EXPECT_EQ(seen.item<float>(), 1);
}

TEST_F(Scheduler, AFailureReachesOnlyWhatDependsOnIt) {
  const Tensor input = ones({});
  {
    const Tensor lost =
        task_reading(input, []() -> float { throw Error(ErrorKind::Device, "lost"); });
    const Tensor tainted = lost + input;
    input += 1;  // Shares a pass with the line above.
    EXPECT_EQ(input.item<float>(), 2);
    EXPECT_THROW(tainted.item(), Error);
    EXPECT_THROW(matmul(tainted.reshape({1, 1}), ones({1, 1})).wait(), Error);
    EXPECT_THROW(synchronize(), Error);
  }
  EXPECT_NO_THROW(synchronize());
}

TEST_F(Scheduler, TheQueueIsBounded) {
  const Tensor input = ones({});
  std::atomic<int> finished{0};
  std::vector<Tensor> results;
  for (int submitted = 1; submitted <= 300; ++submitted) {
    results.push_back(task_reading(input, [&] {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      return static_cast<float>(++finished);
    }));
    ASSERT_LE(submitted - finished, 32 + 1) << "the queue's, and one in the window";
  }
  synchronize();
  EXPECT_EQ(finished, 300);
}

TEST_F(Scheduler, OneThreadDoesNotWaitBehindTheQueueOfAnother) {
  const Tensor input = ones({});
  std::atomic<int> released{0};
  std::atomic<int> submitted{0};
  std::thread other([&] {
    std::vector<Tensor> results;
    for (; submitted < 33; ++submitted) {
      results.push_back(task_reading(input, [&] { return await(released, 1) ? 1.F : 0.F; }));
    }
    EXPECT_EQ(sum(stack(results)).item<float>(), 33);
  });
  EXPECT_TRUE(await(submitted, 33));
  EXPECT_EQ(sum(ones({100000}) * 2).item<float>(), 200000);
  released = 1;
  other.join();
}

TEST_F(Scheduler, APrimitiveThatNothingReadsNeverRuns) {
  std::atomic<int> runs{0};
  task_reading(ones({}), [&] { return static_cast<float>(++runs); });
  synchronize();
  EXPECT_EQ(runs, 0);
}

TEST_F(Scheduler, ALoopVisitsEachItemOnceAndPassesOnItsError) {
  std::vector<std::atomic<int>> visits(1000);
  const auto visit = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) ++visits[i];
    if (begin == 700) throw Error(ErrorKind::Value, "thrown in a loop");
  };
  EXPECT_THROW(parallel_for(std::ssize(visits), 7, visit), Error);
  for (const std::atomic<int>& count : visits) ASSERT_EQ(count, 1);
}

}  // namespace
}  // namespace ndloom
