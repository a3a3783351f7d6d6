// What this machine can do at best on all its cores. Prints multiply-adds a second in float32,
// then the bytes a second that it can move over each size of memory given.

#include <sched.h>
#include <sys/mman.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <barrier>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
using Vector [[gnu::vector_size(kLanes * sizeof(float))]] = float;

/// The shortest time in which every thread has run what `prepare()` gives it.
template <class Prepare>
double best_seconds(int threads, const Prepare& prepare) {
  std::barrier meeting(threads);
  double best = 1e9;
  std::vector<std::jthread> team;
  team.reserve(threads);
  for (int seat = 0; seat < threads; ++seat) {
    team.emplace_back([&, seat] {
      auto work = prepare();
      for (int round = 0; round < 9; ++round) {
        meeting.arrive_and_wait();
        const auto start = std::chrono::steady_clock::now();
        work();
        meeting.arrive_and_wait();
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        if (seat == 0) best = std::min(best, taken.count());
      }
    });
  }
  team.clear();
  return best;
}

double multiply_add_rate(int threads) {
  constexpr int kSteps = 5'000'000;
  constexpr int kChains = 12;
  const auto work = [] {
    static volatile float opaque = 0.5F;
    const Vector factor = Vector{} + opaque;
    std::array<Vector, kChains> sums{};
    for (Vector& sum : sums) sum += opaque;
    for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
      for (Vector& sum : sums) sum = sum * factor + factor;
    }
    for (const Vector& sum : sums) asm volatile("" : : "m"(sum));
  };
  return 1.0 * threads * kSteps * kChains * kLanes / best_seconds(threads, [&] { return work; });
}

std::shared_ptr<char> in_huge_pages(std::size_t bytes) {
  constexpr std::size_t kPage = std::size_t{2} << 20;
  bytes = (bytes / kPage + 1) * kPage;
  auto* memory = static_cast<char*>(std::aligned_alloc(kPage, bytes));
  madvise(memory, bytes, MADV_HUGEPAGE);
  std::fill_n(memory, bytes, 1);
  return {memory, std::free};
}

/// Past the cache, where the processor can.
void write_line(char* line) {
#ifdef __SSE2__
  for (int i = 0; i < 4; ++i) _mm_stream_si128(reinterpret_cast<__m128i*>(line) + i, __m128i{});
#else
  std::fill_n(line, 64, 0);
#endif
}

/// The first `written` streams are written and the others read. The best mix differs between
/// processors.
double move_rate(int threads, std::size_t bytes, std::size_t streams, std::size_t written) {
  constexpr std::size_t kLine = 64;
  const std::size_t length = bytes / threads / streams / kLine * kLine;
  const std::size_t repeats = std::max<std::size_t>(1, (std::size_t{128} << 20) / bytes);
  const double seconds = best_seconds(threads, [&] {
    return [=, owner = in_huge_pages(length * streams)] {
      char* memory = owner.get();
      for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
        for (std::size_t at = 0; at < length; at += kLine) {
          for (std::size_t stream = 0; stream < written; ++stream)
            write_line(memory + stream * length + at);
          for (std::size_t stream = written; stream < streams; ++stream) {
            asm volatile("" : : "r"(memory[stream * length + at]) : "memory");
          }
        }
      }
    };
  });
  return static_cast<double>(length * streams * threads * repeats) / seconds;
}

}  // namespace

int main(int count, char** arguments) {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof(cpus), &cpus);
  const int threads = CPU_COUNT(&cpus);
  std::cout << multiply_add_rate(threads) << '\n';
  for (int i = 1; i < count; ++i) {
    double best = 0;
    for (const auto [streams, written] : {std::pair{1, 0}, {3, 0}, {6, 0}, {3, 1}, {2, 1}}) {
      best = std::max(best, move_rate(threads, std::stoul(arguments[i]), streams, written));
    }
    std::cout << best << '\n';
  }
}
