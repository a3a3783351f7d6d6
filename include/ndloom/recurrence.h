#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ndloom/random.h"
#include "ndloom/tensor.h"

/// Recurrent layers, with PyTorch's weights. An LSTM's gates are input, forget, cell and output; a
/// GRU's are reset, update and new. Half types compute in float32 and round once.
namespace ndloom {

/// The parameters of one layer in one direction. Each has `units` rows for every gate.
struct RecurrentWeights {
  Tensor input;
  Tensor hidden;
  std::optional<Tensor> input_bias = std::nullopt;
  std::optional<Tensor> hidden_bias = std::nullopt;
  /// For an LSTM: a matrix with `units` columns, by which the hidden state is narrowed.
  std::optional<Tensor> projection = std::nullopt;
};

/// For a cell, each part has the shape `(batch, width)`; for layers, `(weights, batch, width)`. A
/// part that is undefined starts from zeros.
struct RecurrentState {
  Tensor hidden = {};
  /// An LSTM alone has one.
  Tensor cell = {};
};

struct RecurrenceOptions {
  /// Each layer then has two entries in `weights`, of which the second reads backward.
  bool bidirectional = false;
  /// Swaps the first two axes of the input and the output, but not of the state.
  bool batch_first = false;
  /// Applied to the output of each layer but the last.
  double dropout = 0;
  /// How many steps each sequence has. Later steps are not read, and their outputs are zero.
  std::optional<Tensor> lengths = std::nullopt;
};

struct Recurred {
  /// The last layer's hidden state at each step, with the directions side by side.
  Tensor output;
  /// Where each sequence ended.
  RecurrentState state;
};

/// Layers over `x` of shape `(steps, batch, features)`. If `x` has no batch axis, neither has the
/// state. `activation` is `tanh` or `relu`.
Recurred rnn(const Tensor& x, const std::vector<RecurrentWeights>& weights,
             const RecurrentState& state = {}, const RecurrenceOptions& options = {},
             std::string_view activation = "tanh",
             random::Generator& generator = random::default_generator());
Recurred lstm(const Tensor& x, const std::vector<RecurrentWeights>& weights,
              const RecurrentState& state = {}, const RecurrenceOptions& options = {},
              random::Generator& generator = random::default_generator());
Recurred gru(const Tensor& x, const std::vector<RecurrentWeights>& weights,
             const RecurrentState& state = {}, const RecurrenceOptions& options = {},
             random::Generator& generator = random::default_generator());

/// The state after one step, for `x` of shape `(batch, features)` or `(features)`.
RecurrentState rnn_cell(const Tensor& x, const RecurrentWeights& weights,
                        const RecurrentState& state = {}, std::string_view activation = "tanh");
RecurrentState lstm_cell(const Tensor& x, const RecurrentWeights& weights,
                         const RecurrentState& state = {});
RecurrentState gru_cell(const Tensor& x, const RecurrentWeights& weights,
                        const RecurrentState& state = {});

}  // namespace ndloom
