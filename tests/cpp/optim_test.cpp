// Optimizers, schedules and the CTC loss, as a C++ user writes them. The Python tests cover the
// values.

#include <gtest/gtest.h>
#include <ndloom/creation.h>
#include <ndloom/ctc.h>
#include <ndloom/io.h>
#include <ndloom/manipulation.h>
#include <ndloom/operators.h>
#include <ndloom/reduction.h>
#include <ndloom/schedules.h>
#include <ndloom/statistics.h>

#include <filesystem>

namespace ndloom {
namespace {

/// Learns to spell two labels in four steps.
struct Speller {
  Tensor logits = zeros({4, 3}).set_requires_grad();
  optim::AdamW optimizer{{logits}, {.lr = 0.3, .amsgrad = true}};
  optim::Scheduler scheduler{optimizer, optim::schedules::warm_up(3, optim::schedules::cosine(60))};

  float train(int steps) {
    Tensor loss;
    for (int i = 0; i < steps; ++i) {
      optimizer.zero_grad();
      loss = ctc_loss(log_softmax(logits), tensor({2, 1}));
      loss.backward();
      optimizer.clip_grad_norm(1);
      optimizer.step();
      scheduler.step();
    }
    return loss.item<float>();
  }
};

TEST(Optim, TrainingResumesBitForBit) {
  const auto path = std::filesystem::path(testing::TempDir()) / "ndloom_optim.safetensors";
  Speller first;
  first.train(10);
  io::save(path, io::list({first.logits.detach(), first.optimizer.state_dict(),
                           first.scheduler.state_dict()}));
  const io::Value saved = io::load(path);
  std::filesystem::remove(path);

  Speller second;
  second.logits.detach().assign(saved[std::int64_t{0}].tensor());
  EXPECT_THROW(second.optimizer.load_state_dict(saved[2]), Error);
  second.optimizer.load_state_dict(saved[1]);
  second.scheduler.load_state_dict(saved[2]);
  EXPECT_LT(first.train(40), 0.02);
  second.train(40);
  EXPECT_EQ(second.logits.to_vector<float>(), first.logits.to_vector<float>());
}

TEST(Optim, GroupsHaveTheirOwnSettings) {
  const Tensor a = ones({}).set_requires_grad();
  const Tensor b = ones({}).set_requires_grad();
  optim::SGD descent({a}, {.lr = 0.5});
  descent.add_group({b}, {.lr = 4, .maximize = true});
  EXPECT_THROW(descent.add_group({a}, {}), Error);
  EXPECT_THROW(descent.lr(2), Error);
  (4 * (a + b)).backward();
  descent.clip_grad_value(1);
  descent.settings(1).lr = -1;
  EXPECT_THROW(descent.step(), Error);
  descent.set_lr(2, 1);
  descent.step();
  EXPECT_EQ(stack({a, b}).to_vector<float>(), (std::vector<float>{0.5, 3}));

  optim::Plateau plateau({.factor = 0.5, .patience = 1});
  for (const double loss : {3, 2, 2, 2}) plateau.step(descent, loss);
  EXPECT_EQ(descent.lr(0), 0.25);
  EXPECT_EQ(descent.lr(1), 1);
}

TEST(Optim, GroupsShareOneAlgorithm) {
  EXPECT_THROW(
      optim::Optimizer({{{ones({1})}, optim::SgdSettings()}, {{ones({1})}, optim::AdamSettings()}}),
      Error);
}

}  // namespace
}  // namespace ndloom
