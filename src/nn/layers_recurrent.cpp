#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/nn/recurrence.h"
#include "nn/layers_support.h"

namespace ndloom::nn {
namespace {

std::string recurrent_layer_name(CellKind kind, std::string_view ending = "") {
  return text("{}{}",
              kind == CellKind::RNN    ? "RNN"
              : kind == CellKind::LSTM ? "LSTM"
                                       : "GRU",
              ending);
}

std::int64_t gates_of_cell(CellKind kind) {
  return kind == CellKind::RNN ? 1 : kind == CellKind::LSTM ? 4 : 3;
}

RecurrentWeights draw_recurrent_weights(CellKind kind, std::int64_t inputs, std::int64_t units,
                                        const RecurrentSettings& settings, std::string_view layer) {
  require_positive(units, "number of units", layer);
  if (settings.relu && kind != CellKind::RNN) {
    fail(ErrorKind::Value, "{}: only an RNN takes relu", layer);
  }
  if (settings.projection && kind != CellKind::LSTM) {
    fail(ErrorKind::Value, "{}: only an LSTM takes a projection", layer);
  }
  const std::int64_t width = settings.projection.value_or(units);
  require_positive(width, "projection", layer);
  const std::int64_t rows = checked_size({gates_of_cell(kind), units}, layer);
  const auto draw = [&](const Shape& shape) { return fan_parameter(shape, units, layer); };
  RecurrentWeights weights{draw({rows, inputs}), draw({rows, width})};
  if (settings.bias) {
    weights.input_bias = draw({rows});
    weights.hidden_bias = draw({rows});
  }
  if (settings.projection) weights.projection = draw({width, units});
  return weights;
}

void list_recurrent_weights(RecurrentWeights& weights, const std::string& ending, Members& all) {
  all.emplace_back("weight_ih" + ending, weights.input);
  all.emplace_back("weight_hh" + ending, weights.hidden);
  all.emplace_back("bias_ih" + ending, weights.input_bias);
  all.emplace_back("bias_hh" + ending, weights.hidden_bias);
  all.emplace_back("weight_hr" + ending, weights.projection);
}

std::string describe_recurrent_widths(CellKind kind, const RecurrentWeights& weights) {
  return text("{}, {}", weights.input.shape(1), weights.input.shape(0) / gates_of_cell(kind));
}

}  // namespace

template <CellKind Kind>
Recurrent<Kind>::Recurrent(std::int64_t inputs, std::int64_t units, RecurrentSettings settings)
    : settings_(settings) {
  const std::string layer = recurrent_layer_name(Kind);
  require_positive(settings.layers, "number of layers", layer);
  require_probability(settings.dropout, layer);
  const int directions = settings.bidirectional ? 2 : 1;
  for (std::int64_t depth = 0; depth < settings.layers; ++depth) {
    for (int direction = 0; direction < directions; ++direction) {
      weights.push_back(draw_recurrent_weights(Kind, inputs, units, settings, layer));
    }
    inputs = directions * settings.projection.value_or(units);
  }
}

template <CellKind Kind>
Recurred Recurrent<Kind>::operator()(const Tensor& x, const RecurrentState& state,
                                     const std::optional<Tensor>& lengths) const {
  const RecurrenceOptions options{.bidirectional = settings_.bidirectional,
                                  .batch_first = settings_.batch_first,
                                  .dropout = is_training() ? settings_.dropout : 0,
                                  .lengths = lengths};
  if (Kind == CellKind::LSTM) return lstm(x, weights, state, options);
  if (Kind == CellKind::GRU) return gru(x, weights, state, options);
  return rnn(x, weights, state, options, settings_.relu ? "relu" : "tanh");
}

template <CellKind Kind>
Members Recurrent<Kind>::members() {
  const std::size_t directions = settings_.bidirectional ? 2 : 1;
  Members all;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    list_recurrent_weights(
        weights[i], text("_l{}{}", i / directions, i % directions == 1 ? "_reverse" : ""), all);
  }
  return all;
}

template <CellKind Kind>
std::string Recurrent<Kind>::describe() const {
  return text("{}({}{}{})", recurrent_layer_name(Kind),
              describe_recurrent_widths(Kind, weights.at(0)),
              settings_.layers == 1 ? "" : text(", {} layers", settings_.layers),
              settings_.bidirectional ? ", bidirectional" : "");
}

template <CellKind Kind>
RecurrentCell<Kind>::RecurrentCell(std::int64_t inputs, std::int64_t units, CellSettings settings)
    : weights(draw_recurrent_weights(Kind, inputs, units,
                                     {.bias = settings.bias, .relu = settings.relu},
                                     recurrent_layer_name(Kind, "Cell"))),
      relu_(settings.relu) {}

template <CellKind Kind>
RecurrentState RecurrentCell<Kind>::operator()(const Tensor& x, const RecurrentState& state) const {
  if (Kind == CellKind::LSTM) return lstm_cell(x, weights, state);
  if (Kind == CellKind::GRU) return gru_cell(x, weights, state);
  return rnn_cell(x, weights, state, relu_ ? "relu" : "tanh");
}

template <CellKind Kind>
Members RecurrentCell<Kind>::members() {
  Members all;
  list_recurrent_weights(weights, "", all);
  return all;
}

template <CellKind Kind>
std::string RecurrentCell<Kind>::describe() const {
  return text("{}({})", recurrent_layer_name(Kind, "Cell"),
              describe_recurrent_widths(Kind, weights));
}

template class Recurrent<CellKind::RNN>;
template class Recurrent<CellKind::LSTM>;
template class Recurrent<CellKind::GRU>;
template class RecurrentCell<CellKind::RNN>;
template class RecurrentCell<CellKind::LSTM>;
template class RecurrentCell<CellKind::GRU>;

}  // namespace ndloom::nn
