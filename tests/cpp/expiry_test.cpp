// Temporaries are not stored, and a value that was only taken for one is still right.

#include <gtest/gtest.h>
#include <ndloom/ndloom.h>

#include <random>

namespace ndloom {
namespace {

template <class Action>
std::size_t buffers_for(const Action& action) {
  synchronize();
  const std::size_t before = memory_stats().allocations;
  action();
  synchronize();
  return memory_stats().allocations - before;
}

class Expiry : public testing::Test {
 protected:
  void SetUp() override { set_engine(Engine::Fused); }
  void TearDown() override { set_engine(earlier_); }

  const Tensor a = arange(100'000) % 7 * 1.0;
  const Tensor b = arange(100'000) % 5 * 1.0;

 private:
  Engine earlier_ = get_engine();
};

TEST_F(Expiry, OneStatementStoresNoMoreThanTwo) {
  EXPECT_EQ(buffers_for([&] { EXPECT_NEAR(mean(square(a - b)).item<float>(), 7, 1e-3); }), 0U);
  EXPECT_EQ(buffers_for([&] { (a - b).square().mean().sqrt().item(); }), 0U);
  EXPECT_EQ(buffers_for([&] { (a * b + a * 2).to_vector<float>(); }), 1U);
  EXPECT_EQ(buffers_for([&] { cumulative_sum(tanh(a * b) + a).wait(); }), 2U);
}

TEST_F(Expiry, ANamedValueIsComputedAtMostTwice) {
  const Tensor gaps = a - b;
  EXPECT_EQ(gaps.max().item<float>(), 6);
  EXPECT_EQ(gaps.min().item<float>(), -4);
  EXPECT_EQ(explain(gaps), "no passes: it is computed");
}

/// Statements whose operands are named, moved from or overwritten, in a seeded order.
std::vector<std::vector<float>> random_statements(unsigned seed) {
  std::mt19937 choose(seed);
  std::vector<Tensor> names;
  names.reserve(5);
  for (int i = 0; i < 5; ++i)
    names.push_back(sin(arange(300 * 300) * (i + 1.0)).reshape({300, 300}));
  std::vector<std::vector<float>> seen;
  for (int step = 0; step < 60; ++step) {
    Tensor& x = names[choose() % 5];
    Tensor& y = names[choose() % 5];
    Tensor& z = names[choose() % 5];
    switch (choose() % 10) {
      case 0: z = tanh(x * y + 1); break;
      case 1: z = x - y.T(); break;
      case 2: x += cos(y); break;
      case 3: x[7] = 0.5; break;
      case 4: seen.push_back({mean(square(x - y)).item<float>()}); break;
      case 5: seen.push_back((x - max(x * y, 1, true))[3].to_vector<float>()); break;
      // NOLINTNEXTLINE(bugprone-use-after-move): nothing is taken from it.
      case 6: z = matmul(sin(std::move(x)) + y, y) / 300; break;
      case 7: seen.push_back({sum(tanh(matmul(x, y) + z)).item<float>()}); break;
      case 8: z = x / (sum(exp(tanh(y)), 1, true) + 1); break;
      default: x.span<float>()[step] = 2;
    }
  }
  for (const Tensor& x : names) seen.push_back(x.to_vector<float>());
  return seen;
}

TEST_F(Expiry, RandomStatementsGiveTheSyncEnginesBits) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    set_engine(Engine::Sync);
    const auto expected = random_statements(seed);
    set_engine(Engine::Fused);
    EXPECT_TRUE(random_statements(seed) == expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace ndloom
