// Names, modes, conversions and checkpoints.

#include <ndloom/io.h>

#include <ndloom/optim.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <future>

#include "support.h"

namespace ndloom::nn {
namespace {

struct Network : Module {
  Sequential body{Linear(3, 4), BatchNorm1d(4), [](const Tensor& x) { return tanh(x); }};
  Linear head{4, 2, {.bias = false}};
  Tensor scale = ones({}).set_requires_grad();
  Tensor table = arange(2);

  Members members() override {
    return {{"scale", scale}, buffer({"table", table}, false), {"body", body}, {"out.head", head}};
  }
  Tensor operator()(const Tensor& x) const { return head(body(x)) * scale; }
};

struct TiedPair : ModuleList<Linear> {
  TiedPair() : ModuleList{Linear(2, 2, {.bias = false}), Linear(2, 2, {.bias = false})} {
    back().weight = front().weight;
  }
};

bool same_state(const Module& a, const Module& b) {
  const io::Value ours = a.state_dict(), theirs = b.state_dict();
  return std::ranges::all_of(ours.as<io::Dict>().items, [&](const io::Item& item) {
    return same_values(item.value.tensor(), theirs[item.key.as<std::string>()].tensor());
  });
}

TEST(Module, NamesItsTensors) {
  const Network network;
  EXPECT_EQ(names_of(network),
            "scale body.0.weight body.0.bias body.1.weight body.1.bias body.1.running_mean "
            "body.1.running_var body.1.num_batches_tracked out.head.weight");
  EXPECT_EQ(network.parameters().size(), 6);
  EXPECT_EQ(network.named_parameters().back().name, "out.head.weight");
  EXPECT_EQ(network.named_buffers().size(), 4);
  EXPECT_EQ(network.named_buffers().front().name, "table");
  EXPECT_FALSE(network.state_dict()["scale"].tensor().requires_grad());
}

TEST(Module, PrintsItsTree) {
  const Sequential model{Network(), Conv2d(3, 8, 3, {.stride = 2, .bias = false}), ReLU()};
  EXPECT_EQ(to_string(model),
            "Sequential\n"
            "  0: Network\n"
            "    body: Sequential\n"
            "      0: Linear(3, 4)\n"
            "      1: BatchNorm1d(4)\n"
            "      2: Function\n"
            "    out.head: Linear(4, 2, no bias)\n"
            "  1: Conv2d(3, 8, (3, 3), stride 2, no bias)\n"
            "  2: ReLU");
  EXPECT_EQ(to_string(LSTM(2, 3, {.layers = 2})), "LSTM(2, 3, 2 layers)");
}

TEST(Module, SetsTheModeOfItsDescendants) {
  Network network;
  const auto& norm = network.body[1].as<BatchNorm1d>();
  EXPECT_TRUE(norm.is_training());
  network.eval();
  EXPECT_FALSE(norm.is_training());
  const Network before = clone(network);
  network(random::normal({5, 3}));
  EXPECT_TRUE(same_state(network, before));
  network.train();
  network(random::normal({5, 3}));
  EXPECT_FALSE(same_state(network, before));
}

TEST(Module, LearnsAndFreezes) {
  random::seed(0);
  const Network network;
  network.head.set_requires_grad(false);
  const Tensor head = copy(network.head.weight);
  const Tensor x = random::normal({16, 3}), y = tanh(x(ellipsis, Slice{0, 2})) * 0.1;
  optim::SGD optimizer(network.parameters(), {.lr = 0.5});
  std::vector<float> losses;
  for (int step = 0; step < 50; ++step) {
    network.zero_grad();
    const Tensor loss = mean(square(network(x) - y));
    loss.backward();
    losses.push_back(loss.item<float>());
    optimizer.step();
  }
  EXPECT_LT(losses.back(), losses.front() / 5);
  EXPECT_TRUE(same_values(network.head.weight, head));
  network.zero_grad();
  EXPECT_FALSE(network.scale.grad().defined());
}

TEST(Module, ConvertsFloatsAndTheirGradients) {
  Network network;
  network.head.set_requires_grad(false);
  sum(network(random::normal({5, 3}))).backward();
  network.to(DType::Float64);
  network.to(Device::cpu());
  EXPECT_EQ(network.scale.grad().dtype(), DType::Float64);
  EXPECT_TRUE(network.scale.is_leaf() && network.scale.requires_grad());
  EXPECT_FALSE(network.head.weight.requires_grad());
  EXPECT_EQ(network.table.dtype(), DType::Int64);
  EXPECT_EQ(network.state_dict()["body.1.running_var"].tensor().dtype(), DType::Float64);
  EXPECT_THROW(network.to(DType::Int32), Error);
  EXPECT_THROW(network.to(Device::gpu(99)), Error);
  network.to(DType::BFloat16);
  EXPECT_EQ(network(ones({2, 3}, DType::BFloat16)).dtype(), DType::BFloat16);
}

TEST(Module, CopiesShareTensorsAndClonesDoNot) {
  Network network;
  const Network copied = network, cloned = clone(network);
  network.load_state_dict(Network().state_dict());
  EXPECT_TRUE(same_state(network, copied));
  EXPECT_FALSE(same_state(network, cloned));
  EXPECT_TRUE(cloned.scale.is_leaf() && cloned.scale.requires_grad());
}

TEST(Module, KeepsTies) {
  TiedPair pair = clone(TiedPair());
  pair.to(DType::Float64);
  EXPECT_EQ(names_of(pair), "0.weight 1.weight");
  pair.load_state_dict(io::dict({{"1.weight", eye(2, 2, 0, DType::Float64)}}));
  EXPECT_EQ(pair.parameters().size(), 1);
  EXPECT_TRUE(same_values(pair[0].weight, eye(2, 2)));
  const io::Value unequal = io::dict({{"0.weight", ones({2, 2})}, {"1.weight", zeros({2, 2})}});
  EXPECT_EQ(error_of([&] { pair.load_state_dict(unequal); }),
            "load_state_dict: the entries do not fit TiedPair\n"
            "  unusable: 1.weight differs from 0.weight, to which it is tied");
}

TEST(Module, ServesSeveralThreads) {
  Sequential model{Linear(64, 256), LayerNorm(256), GELU(), Dropout(), Linear(256, 8)};
  model.eval();
  const Tensor x = random::normal({128, 64});
  std::vector<std::future<Tensor>> results(8);
  for (auto& result : results) result = std::async(std::launch::async, [&] { return model(x); });
  for (auto& result : results) EXPECT_TRUE(same_values(result.get(), model(x)));
}

TEST(Containers, FindTheirModules) {
  ModuleDict<> heads{{"b", Linear(2, 1)}, {"a", ReLU()}};
  heads.set("a", PReLU());
  heads.set("c", Identity());
  EXPECT_EQ(names_of(heads), "b.weight b.bias a.weight");
  EXPECT_EQ(heads.size(), 3);
  EXPECT_EQ(heads.at("a")(tensor({-4.0F})).item<float>(), -1);
  EXPECT_EQ(error_of([&] { heads.at("d"); }), "ModuleDict: no module is named 'd'");
  EXPECT_EQ(error_of([&] { heads.at("b").as<ReLU>(); }),
            "Layer: it holds Linear(2, 1), which is not of the class asked for");
}

TEST(Loading, ReadsWhatWasSaved) {
  Network network;
  network(random::normal({5, 3}));
  for (const char* ending : {".safetensors", ".pth", ".npz"}) {
    const std::string path = testing::TempDir() + std::to_string(getpid()) + ending;
    network.save(path);
    const auto loaded = pretrained<Network>(path);
    std::remove(path.c_str());
    EXPECT_TRUE(same_state(network, loaded)) << ending;
    EXPECT_FALSE(loaded.is_training());
    sum(loaded(ones({1, 3}))).backward();
    EXPECT_TRUE(loaded.head.weight.grad().defined());
  }
}

TEST(Loading, ResumesTrainingBitForBit) {
  const Tensor x = random::normal({16, 3});
  const auto train = [&](const Network& network, optim::Adam& adam) {
    for (int step = 0; step < 3; ++step) {
      adam.zero_grad();
      mean(square(network(x))).backward();
      adam.step();
    }
  };
  Network first, second;
  optim::Adam first_adam(first.parameters()), second_adam(second.parameters());
  train(first, first_adam);
  second.load_state_dict(first.state_dict());
  second_adam.load_state_dict(first_adam.state_dict());
  train(first, first_adam);
  EXPECT_FALSE(same_state(first, second));
  train(second, second_adam);
  EXPECT_TRUE(same_state(first, second));
}

TEST(Loading, NamesEveryFaultAndChangesNothing) {
  Sequential model{Linear(3, 2), Linear(2, 1)};
  const Sequential before = clone(model);
  const io::Value state = io::dict(
      {{"0.weight", ones({2, 3})}, {"0.bias", ones({3})}, {"1.bias", 7}, {"2.bias", ones({1})}});
  EXPECT_EQ(error_of([&] { model.load_state_dict(state); }),
            "load_state_dict: the entries do not fit Sequential\n"
            "  missing: 1.weight\n"
            "  extra: 2.bias\n"
            "  unusable: 1.bias has type int, not tensor\n"
            "  misshapen: 0.bias has shape (3,), not (2,)");
  EXPECT_THROW(model.load_state_dict(state, {.strict = false}), Error);
  EXPECT_THROW(model.load_state_dict(ones({2})), Error);
  EXPECT_TRUE(same_state(model, before));
}

TEST(Loading, ChangesNothingIfOneTensorCannotBeWritten) {
  Linear layer(3, 2);
  layer.bias = broadcast_to(zeros({}), {2});
  const Linear before = clone(layer);
  EXPECT_THROW(layer.load_state_dict(Linear(3, 2).state_dict()), Error);
  EXPECT_TRUE(same_state(layer, before));
}

TEST(Loading, ListsWhatIsUnmatchedUnlessStrict) {
  BatchNorm1d norm(2, {.affine = false});
  const Unmatched unmatched = norm.load_state_dict(
      io::dict({{"running_mean", ones({2}, DType::Float16)}, {"gamma", ones({2})}}),
      {.strict = false});
  EXPECT_EQ(unmatched.missing, std::vector<std::string>{"running_var"});
  EXPECT_EQ(unmatched.extra, std::vector<std::string>{"gamma"});
  const Tensor mean = norm.state_dict()["running_mean"].tensor();
  EXPECT_EQ(mean.dtype(), DType::Float32);
  EXPECT_TRUE(same_values(mean, ones({2})));
}

TEST(Loading, ReachesHandlesAndSharesNothingWithTheCaller) {
  Linear held(2, 2, {.bias = false}), alone(2, 2, {.bias = false});
  const Tensor handle = held.weight, source = ones({2, 2});
  held.load_state_dict(io::dict({{"weight", source}}));
  alone.load_state_dict(io::dict({{"weight", source}}));
  source.assign(5);
  EXPECT_TRUE(same_values(handle, ones({2, 2})));
  EXPECT_TRUE(same_values(alone.weight, ones({2, 2})));
}

TEST(Loading, SwapsAModulesOwnTensors) {
  LayerNorm norm(2);
  const io::Value own = norm.state_dict();
  norm.load_state_dict(io::dict({{"weight", own["bias"]}, {"bias", own["weight"]}}));
  EXPECT_TRUE(same_values(norm(tensor({1.0F, 2.0F})), ones({2})));
}

TEST(Loading, ReachesWeightsThatWerePacked) {
  const NoGrad no_grad;
  Linear layer(256, 256);
  const Tensor x = random::normal({8, 256});
  for (int use = 0; use < 3; ++use) layer(x).wait();
  const Tensors handles = layer.parameters();
  const Linear other(256, 256);
  layer.load_state_dict(other.state_dict());
  EXPECT_TRUE(same_values(layer(x), other(x)));
}

TEST(Loading, RefusesTwoMembersOfOneName) {
  struct Twice : Module {
    Tensor a = ones({}), b = ones({});
    Members members() override { return {{"w", a}, {"w", b}}; }
  };
  EXPECT_EQ(error_of([] { Twice().state_dict(); }), "state_dict: two members are named 'w'");
}

}  // namespace
}  // namespace ndloom::nn
