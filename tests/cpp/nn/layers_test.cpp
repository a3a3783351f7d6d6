// Each layer loads PyTorch's state and gives its results, which record.py wrote.

#include <ndloom/io.h>

#include <cmath>

#include "support.h"

namespace ndloom::nn {
namespace {

class Layers : public testing::Test {
 protected:
  Tensor given(const std::string& name) const { return file_.value[name].tensor(); }

  /// `model` with the state of a case, in evaluation mode. `expect` then refers to that case.
  template <class Model>
  Model loaded(const std::string& name, Model model) {
    load_case(name, model);
    return model;
  }

  void expect(const Tensors& results) const {
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Tensor wanted = given(case_ + '=' + std::to_string(i));
      ASSERT_EQ(results[i].shape(), wanted.shape()) << case_ << ' ' << i;
      EXPECT_TRUE(all(abs(results[i] - wanted) < 1e-5).item<bool>()) << case_ << ' ' << i << '\n'
                                                                     << results[i] << '\n'
                                                                     << wanted;
    }
  }

  void check(const std::string& name, Layer layer, const Tensor& x) {
    load_case(name, layer);
    expect({layer(x)});
  }

 private:
  void load_case(const std::string& name, Module& module) {
    case_ = name;
    EXPECT_EQ(names_of(module), file_.metadata.at(name));
    io::Dict state;
    for (const auto& [key, value] : file_.value.as<io::Dict>().items) {
      const auto& full = key.as<std::string>();
      if (full.starts_with(name + ':'))
        state.items.push_back({full.substr(name.size() + 1), value});
    }
    module.load_state_dict(state);
    module.eval();
  }

  io::Contents file_ = io::load_contents(NDLOOM_RECORDED);
  std::string case_;
};

TEST_F(Layers, PlainOnesMatchPyTorch) {
  const Tensor line = given("line");
  check("linear", Linear(5, 3), line);
  check("embedding", Embedding(5, 3), given("ids"));
  check("sequential", Sequential{PReLU(4), Dropout(), Flatten(), Linear(20, 1)}, line);
  const ModuleList<> activations{ReLU(),       ReLU6(),   Sigmoid(),     Tanh(),      SiLU(),
                                 SELU(),       Mish(),    Hardsigmoid(), Hardswish(), LeakyReLU(),
                                 ELU(2),       GELU(),    GELU("tanh"),  Softplus(2), Softmax(0),
                                 LogSoftmax(), Identity()};
  Tensors results;
  for (const Layer& layer : loaded("activations", activations))
    results.push_back(layer(line[0] * 4));
  expect({stack(results)});
}

TEST_F(Layers, ThoseForImagesMatchPyTorch) {
  const Tensor line = given("line"), image = given("image"), volume = given("volume");
  check("conv1d", Conv1d(4, 2, 3, {.same = true, .dilation = 2, .padding_mode = "reflect"}), line);
  check("conv2d", Conv2d(4, 2, {3, 2}, {.stride = {2, 1}, .padding = 1, .groups = 2}), image);
  check("conv3d", Conv3d(4, 1, 2, {.bias = false}), volume[0]);
  check("transposed",
        ConvTranspose2d(
            4, 2, 2,
            {.stride = 2, .padding = 1, .output_padding = 1, .dilation = {2, 1}, .groups = 2}),
        image);
  check("max_pool", MaxPool1d(2, {.padding = 1, .dilation = 2, .ceil_mode = true}), line);
  check("avg_pool",
        AvgPool2d(3, {.stride = 2, .padding = 1, .ceil_mode = true, .count_padding = false}),
        image[0]);
  check("adaptive_max", AdaptiveMaxPool3d({2, 1, 2}), volume);
  check("adaptive_avg", AdaptiveAvgPool2d(2), image);
  check("upsample", Upsample({.scale = {1.5}, .mode = "linear", .align_corners = true}), line);
}

TEST_F(Layers, NormsMatchPyTorch) {
  const Tensor line = given("line");
  check("layer_norm", LayerNorm({4, 5}, {.eps = 0.1}), line);
  check("rms_norm", RMSNorm(5), line * 1e-4);
  check("group_norm", GroupNorm(2, 4), line);
  check("batch_norm", BatchNorm1d(4, {.eps = 0.1}), line);
  check("batch_moments", BatchNorm1d(4, {.affine = false, .track_running_stats = false}), line);
  check("instance_norm", InstanceNorm1d(4), line[0]);
  check("instance_running", InstanceNorm1d(4, {.affine = true, .track_running_stats = true}), line);
}

TEST_F(Layers, RunningMomentsMatchPyTorch) {
  const auto train_twice = [&](auto norm) {
    norm.train();
    norm(given("image"));
    const Tensor y = norm(given("image") * 2 + 1);
    expect({y, norm.running_mean.value(), norm.running_var.value()});
    return norm.num_batches_tracked.value().template item<int>();
  };
  EXPECT_EQ(train_twice(loaded("batch_training", BatchNorm2d(4, {.momentum = 0.3}))), 2);
  EXPECT_EQ(train_twice(loaded("batch_average", BatchNorm2d(4, {.momentum = std::nullopt}))), 2);
  train_twice(loaded("instance_training", InstanceNorm2d(4, {.track_running_stats = true})));
}

TEST_F(Layers, AttentionMatchesPyTorch) {
  const Tensor steps = given("steps"), memory = given("memory"), line = given("line");
  const Masks masks{.allowed = given("allowed"), .padding = given("padding")};
  const auto usual = loaded("attention", MultiheadAttention(4, 2, {.dropout = 0.5}));
  Attended attended = usual.with_weights(steps, memory, memory, masks);
  expect({attended.output, attended.weights});
  expect({usual(steps, memory, memory, masks)});

  const AttentionSettings unusual{.bias = false,
                                  .add_trained_key = true,
                                  .add_zero_key = true,
                                  .key_width = 5,
                                  .value_width = 5,
                                  .batch_first = true};
  attended = loaded("unusual_attention", MultiheadAttention(4, 2, unusual))
                 .with_weights(swapaxes(steps, 0, 1), line, line);
  expect({attended.output, attended.weights});
}

TEST_F(Layers, TransformersMatchPyTorch) {
  const TransformerEncoderLayer encoding(
      4, 2, {.hidden = 3, .activation = GELU(), .norm_first = true, .bias = false});
  const auto encoder = loaded("encoder", TransformerEncoder(encoding, 2, LayerNorm(4)));
  expect({encoder(given("memory"), {.padding = given("padding")})});

  const TransformerDecoderLayer decoding(4, 2, {.hidden = 3, .eps = 0.1, .batch_first = true});
  const auto decoder = loaded("decoder", TransformerDecoder(decoding, 1));
  expect({decoder(swapaxes(given("steps"), 0, 1), swapaxes(given("memory"), 0, 1), {.causal = true},
                  {.allowed = given("allowed")})});
}

TEST_F(Layers, RecurrentOnesMatchPyTorch) {
  const Tensor steps = given("steps"), memory = given("memory");
  Recurred y = loaded("rnn", RNN(4, 3, {.bias = false, .batch_first = true, .relu = true}))(steps);
  expect({y.output, y.state.hidden});
  const LSTM deep(4, 3, {.layers = 2, .dropout = 0.5, .bidirectional = true, .projection = 2});
  y = loaded("lstm", deep)(memory, {}, tensor({5, 2}));
  expect({y.output, y.state.hidden, y.state.cell});
  y = loaded("gru", GRU(4, 4))(steps, {memory(Slice{0, 1})});
  expect({y.output, y.state.hidden});

  expect({loaded("rnn_cell", RNNCell(4, 3))(steps[0]).hidden});
  const RecurrentState state = loaded("lstm_cell", LSTMCell(4, 4))(steps[0], {steps[1], steps[2]});
  expect({state.hidden, state.cell});
  expect({loaded("gru_cell", GRUCell(4, 3, {.bias = false}))(steps[0]).hidden});
}

TEST_F(Layers, StartWithPyTorchsDistributions) {
  random::seed(0);
  const auto expect_uniform = [](const Tensor& x, double bound) {
    EXPECT_NEAR(max(x).item<double>() / bound, 0.99, 0.0101);
    EXPECT_NEAR(min(x).item<double>() / bound, -0.99, 0.0101);
  };
  expect_uniform(Linear(25, 100).weight, 0.2);
  expect_uniform(Conv2d(8, 100, 5, {.groups = 2}).weight, 0.1);
  expect_uniform(ConvTranspose2d(100, 4, 5).weight, 0.1);
  expect_uniform(GRU(10, 100).weights[0].input, 0.1);
  expect_uniform(MultiheadAttention(24, 2).state_dict()["in_proj_weight"].tensor(), 0.25);
  EXPECT_NEAR(stddev(Embedding(100, 100).weight).item<double>(), 1, 0.05);
  EXPECT_TRUE(same_values(BatchNorm1d(2).state_dict()["running_var"].tensor(), ones({2})));
}

TEST_F(Layers, APaddingRowStartsAsZerosAndGetsNoGradient) {
  const Embedding table(3, 2, {.padding_index = -1});
  EXPECT_TRUE(same_values(table.weight[2], zeros({2})));
  sum(table(tensor({2, 0, 0}))).backward();
  EXPECT_EQ(sum(table.weight.grad(), 1).to_vector<float>(), (std::vector<float>{4, 0, 0}));
}

TEST_F(Layers, DropOnlyInTrainingMode) {
  random::seed(0);
  const LSTM recurrent(4, 4, {.layers = 2, .dropout = 0.5});
  Sequential droppers{Dropout(), MultiheadAttention(4, 2, {.dropout = 0.5}),
                      TransformerEncoderLayer(4, 2, {.hidden = 3, .dropout = 0.5})};
  const Tensor x = given("memory");
  for (const Layer& layer : droppers) EXPECT_FALSE(same_values(layer(x), layer(x)));
  EXPECT_FALSE(same_values(recurrent(x).output, recurrent(x).output));
  droppers.eval();
  EXPECT_TRUE(same_values(droppers(x), droppers(x)));

  const Tensor channels = Dropout(0.5, {2})(ones({8, 8, 3}));
  EXPECT_TRUE(same_values(max(channels, 2), min(channels, 2)));
}

TEST_F(Layers, GiveEveryParameterAGradient) {
  const TransformerDecoder decoder(TransformerDecoderLayer(4, 2, {.hidden = 8}), 2, LayerNorm(4));
  const LSTM recurrent(4, 3, {.layers = 2, .bidirectional = true, .projection = 2});
  sum(square(decoder(given("steps"), recurrent(given("memory")).output))).backward();
  EXPECT_EQ(decoder.parameters().size(), 38);
  for (const auto& all : {decoder.named_parameters(), recurrent.named_parameters()}) {
    for (const auto& [name, tensor] : all) EXPECT_TRUE(tensor.grad().defined()) << name;
  }
}

TEST_F(Layers, NameThemselvesAndTheValuesInErrors) {
  const Tensor line = given("line");
  const std::vector<std::pair<std::function<void()>, std::string>> calls{
      {[] { Linear(-1, 2); }, "Linear: "},
      {[] { Embedding(3, 2, {.padding_index = 3}); }, "Embedding: the padding index 3 "},
      {[] { Dropout(1.5); }, "Dropout: the chance of dropping is 1.5"},
      {[] { Conv2d(3, 4, 1, {.groups = 2}); }, "Conv2d: 3 channels do not split into 2 "},
      {[] { Conv2d(3, 4, {1, 2, 3}); }, "Conv2d: the size is (1, 2, 3)"},
      {[] { ConvTranspose1d(3, 4, 1, {.stride = 0}); }, "ConvTranspose1d: the stride is (0,)"},
      {[] { MaxPool3d(2, {.padding = -1}); }, "MaxPool3d: the padding is (-1,)"},
      {[] { GroupNorm(0, 4); }, "GroupNorm: 4 channels do not split into 0 "},
      {[] { LayerNorm(4, {.eps = NAN}); }, "LayerNorm: eps is nan"},
      {[] { MultiheadAttention(10, 3); }, "MultiheadAttention: 10 features do not split into 3 "},
      {[] { GRU(2, 3, {.projection = 2}); }, "GRU: only an LSTM takes a projection"},
      {[] { LSTMCell(2, 3, {.relu = true}); }, "LSTMCell: only an RNN takes relu"},
      {[] { LSTM(2, 3, {.layers = 0}); }, "LSTM: the number of layers is 0"},
      {[&] { Linear(4, 2)(line); }, "linear: "},
      {[&] { AvgPool3d(1)(line); }, "AvgPool3d: the input needs 5 axes"},
      {[&] { BatchNorm2d(4)(line); }, "BatchNorm2d: it needs 4 axes and 4 channels"},
      {[&] { InstanceNorm1d(3)(line); }, "InstanceNorm: it has 3 channels"},
      {[&] { LayerNorm(4)(line); }, "LayerNorm: the input's shape (2, 4, 5) must end with (4,)"},
      {[&] { PReLU(5)(line); }, "PReLU: it has 5 channels"},
      {[&] { Flatten(2, 1)(line); }, "Flatten: axis 2 of shape (2, 4, 5) comes after axis 1"}};
  for (const auto& [call, start] : calls) EXPECT_EQ(error_of(call).substr(0, start.size()), start);
}

}  // namespace
}  // namespace ndloom::nn
