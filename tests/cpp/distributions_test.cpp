#include "ndloom/distributions.h"

#include <gtest/gtest.h>

#include <cmath>

#include "ndloom/ndloom.h"

namespace ndloom {
namespace {

TEST(Distribution, BroadcastsItsParametersAndHasGradients) {
  const Tensor mean = tensor({0.0, 1.0}).set_requires_grad();
  const random::Distribution normal("normal", {mean, full({}, 2, mean.dtype())});
  EXPECT_EQ(normal.sample({5}).shape(), (Shape{5, 2}));
  EXPECT_NEAR(normal.cdf(full({}, 3, mean.dtype()))[1].item<double>(), 0.841345, 1e-6);
  sum(normal.log_probability(ones({2}, mean.dtype()))).backward();
  EXPECT_EQ(mean.grad().to_vector<double>(), (std::vector{0.25, 0.0}));
}

TEST(Distribution, GammaDrawsMoveAsTheirQuantilesDo) {
  // With a concentration of one, the slope is `exp(z) * E1(z) + log(z) + gamma`.
  const Tensor a = ones({200}, DType::Float64).set_requires_grad();
  random::Generator generator(1);
  const Tensor draws = random::Distribution("gamma", {a, ones_like(a)}).sample({}, generator);
  sum(draws).backward();
  const auto slopes = a.grad().to_vector<double>();
  const auto values = draws.to_vector<double>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double z = values[i];
    EXPECT_NEAR(slopes[i], -std::exp(z) * std::expint(-z) + std::log(z) + 0.5772156649, 1e-5);
  }
}

TEST(Distribution, NamesWhatItLacks) {
  const Tensor x = ones({2});
  EXPECT_THROW(random::Distribution("zipf", {x}), Error);
  EXPECT_THROW(random::Distribution("normal", {x}), Error);
  EXPECT_THROW(random::Distribution("poisson", {x}).quantile(x), Error);
  EXPECT_THROW(random::Distribution("poisson", {x}).divergence({"exponential", {x}}), Error);
}

}  // namespace
}  // namespace ndloom
