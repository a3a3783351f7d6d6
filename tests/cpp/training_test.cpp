// Initializers and optimizer steps, as a C++ user writes them. The Python tests cover the values.

#include <gtest/gtest.h>
#include <ndloom/creation.h>
#include <ndloom/initializers.h>
#include <ndloom/linalg.h>
#include <ndloom/operators.h>
#include <ndloom/optimizers.h>
#include <ndloom/reduction.h>

namespace ndloom {
namespace {

TEST(Training, AdamFitsALinearMap) {
  random::seed(0);
  const Tensor x = random::laplace({64, 4});
  const Tensor truth = init::orthogonal({4, 3});
  const Tensor weights = init::kaiming({4, 3}).set_requires_grad();
  const optim::AdamState state{optim::new_state(weights), optim::new_state(weights)};
  for (std::int64_t step = 1; step <= 300; ++step) {
    weights.set_grad({});
    mean(square(matmul(x, weights - truth))).backward();
    optim::clip_gradient_norm({weights.grad()}, 1);
    optim::adam(weights, weights.grad(), state, 0.05, {.step = step}, {.decoupled_decay = 1e-4});
  }
  EXPECT_LT(max(abs(weights - truth)).item<float>(), 1e-2);
}

TEST(Training, AdamAsksForTheNumberOfItsStep) {
  const Tensor weights = ones({2});
  const optim::AdamState state{optim::new_state(weights), optim::new_state(weights)};
  EXPECT_THROW(optim::adam(weights, ones({2}), state, 0.1, {}), Error);
  EXPECT_THROW(optim::adam(weights, weights.grad(), state, 0.1, {.step = 1}), Error);
  EXPECT_EQ(sum(weights + state.mean).item<float>(), 2);
}

}  // namespace
}  // namespace ndloom
