// Recurrent layers and cells: their checks, and how layers and directions are joined.

#include "ndloom/recurrence.h"

#include <span>

#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/layers.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/nn/recurrence_steps.h"
#include "ops/support/checks.h"
#include "ops/support/submit.h"

namespace ndloom {
namespace {

using kernel::RecurrentCell;

RecurrentCell plain_cell(std::string_view activation, std::string_view name) {
  if (activation != "tanh" && activation != "relu") {
    fail(ErrorKind::Value, "{}: the activation '{}' is neither 'tanh' nor 'relu'", name,
         activation);
  }
  return activation == "tanh" ? RecurrentCell::Tanh : RecurrentCell::Relu;
}

/// Checks a call, and finds its sizes and its dtype.
class RecurrentCall {
 public:
  /// `leading` is the state's shape without its last axis.
  RecurrentCall(RecurrentCell cell, const Tensor& x, std::span<const RecurrentWeights> weights,
                std::size_t directions, const RecurrentState& state, Shape leading,
                std::string_view name)
      : name_(name), device_(x.device()), dtype_(x.dtype()), leading_(std::move(leading)) {
    admit(x, x.shape(), "input");
    find_sizes(cell, weights[0]);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::int64_t joined = static_cast<std::int64_t>(directions) * layer_.width;
      admit_weights(weights[i], i < directions ? x.shape(-1) : joined, i);
    }
    if (state.hidden.defined()) admit(state.hidden, state_shape(layer_.width), "hidden state");
    if (!state.cell.defined()) return;
    if (cell != RecurrentCell::Lstm) fail(ErrorKind::Value, "{}: only an LSTM has a cell", name);
    admit(state.cell, state_shape(layer_.units), "cell state");
  }

  kernel::RecurrentLayer layer(bool reversed) const {
    kernel::RecurrentLayer directed = layer_;
    directed.reversed = reversed;
    return directed;
  }

  Tensor widened(const Tensor& x) const { return x.astype(compute_dtype(dtype_)); }
  Tensor rounded(const Tensor& x) const { return x.defined() ? x.astype(dtype_) : x; }

  /// The state to compute with, with zeros for the parts that were left out.
  RecurrentState completed(const RecurrentState& state) const {
    const auto part = [&](const Tensor& x, std::int64_t width) {
      return x.defined() ? widened(x) : zeros(state_shape(width), compute_dtype(dtype_), device_);
    };
    return {part(state.hidden, layer_.width),
            layer_.cell == RecurrentCell::Lstm ? part(state.cell, layer_.units) : Tensor()};
  }

 private:
  Shape state_shape(std::int64_t width) const {
    Shape shape = leading_;
    shape.push_back(width);
    return shape;
  }

  void find_sizes(RecurrentCell cell, const RecurrentWeights& first) {
    const Tensor& hidden = first.hidden;
    const std::int64_t gates = kernel::gate_count(cell);
    if (hidden.ndim() != 2 || hidden.size() == 0 || hidden.shape(0) % gates != 0) {
      fail(ErrorKind::Shape, "{}: a hidden weight of shape {} does not hold {} gates", name_,
           hidden.shape(), gates);
    }
    const bool projects = first.projection.has_value();
    if (projects && cell != RecurrentCell::Lstm) {
      fail(ErrorKind::Value, "{}: only an LSTM has a projection", name_);
    }
    const std::int64_t units = hidden.shape(0) / gates;
    layer_ = {cell, false, projects, units, projects ? hidden.shape(1) : units};
  }

  void admit_weights(const RecurrentWeights& weights, std::int64_t features, std::size_t entry) {
    const std::int64_t rows = layer_.gate_width();
    admit(weights.input, {rows, features}, "input weight", entry);
    admit(weights.hidden, {rows, layer_.width}, "hidden weight", entry);
    if (weights.input_bias) admit(*weights.input_bias, {rows}, "input bias", entry);
    if (weights.hidden_bias) admit(*weights.hidden_bias, {rows}, "hidden bias", entry);
    if (weights.projection.has_value() != layer_.projects) {
      fail(ErrorKind::Value, "{}: of entries 0 and {}, only one has a projection", name_, entry);
    }
    if (weights.projection) {
      admit(*weights.projection, {layer_.width, layer_.units}, "projection", entry);
    }
  }

  void admit(const Tensor& x, const Shape& shape, std::string_view role, std::size_t entry = 0) {
    ops::check_same_device(device_, x.device(), name_);
    if (!is_float(x.dtype())) fail(ErrorKind::DType, "{}: not defined for {}", name_, x.dtype());
    if (x.shape() != shape) {
      fail(ErrorKind::Shape, "{}: the {}{} has shape {}, not {}", name_, role,
           entry == 0 ? "" : text(" of entry {}", entry), x.shape(), shape);
    }
    dtype_ = promote(dtype_, x.dtype(), name_);
  }

  std::string_view name_;
  Device device_;
  DType dtype_;
  Shape leading_;
  kernel::RecurrentLayer layer_{};
};

/// An int64 vector on the device of `x`, whose shape is `(steps, batch, features)`.
Tensor checked_step_counts(const Tensor& lengths, const Tensor& x, std::string_view name) {
  if (!is_integer(lengths.dtype())) {
    fail(ErrorKind::DType, "{}: lengths must be integers, not {}", name, lengths.dtype());
  }
  if (lengths.ndim() > 1 || lengths.size() != x.shape(1)) {
    fail(ErrorKind::Shape, "{}: lengths of shape {} do not suit {} sequences", name,
         lengths.shape(), x.shape(1));
  }
  const Tensor counts = astype(lengths, DType::Int64).reshape({x.shape(1)});
  ops::require_all((counts >= 0) & (counts <= x.shape(0)), counts,
                   text("lengths must lie from 0 to {}", x.shape(0)), name);
  return counts.to(x.device());
}

void check_recurrent_options(const Tensor& x, std::size_t entries, const RecurrenceOptions& options,
                             std::string_view name) {
  if (x.ndim() != 2 && x.ndim() != 3) {
    fail(ErrorKind::Shape, "{}: an input of shape {} has neither 2 axes nor 3", name, x.shape());
  }
  if (entries == 0 || (options.bidirectional && entries % 2 != 0)) {
    fail(ErrorKind::Value, "{}: {} entries of weights are not {} for each layer", name, entries,
         options.bidirectional ? "two" : "one");
  }
  if (!(options.dropout >= 0 && options.dropout <= 1)) {
    fail(ErrorKind::Value, "{}: dropout is {}, but must lie from 0 to 1", name, options.dropout);
  }
}

Recurred recurrent_layers(RecurrentCell cell, const Tensor& x,
                          const std::vector<RecurrentWeights>& weights, const RecurrentState& state,
                          const RecurrenceOptions& options, random::Generator& generator,
                          std::string_view name) {
  check_recurrent_options(x, weights.size(), options, name);
  const bool batched = x.ndim() == 3;
  const bool swapped = batched && options.batch_first;
  const std::size_t directions = options.bidirectional ? 2 : 1;
  Shape leading{static_cast<std::int64_t>(weights.size())};
  if (batched) leading.push_back(x.shape(swapped ? 0 : 1));
  const RecurrentCall call(cell, x, weights, directions, state, leading, name);

  Tensor signal = call.widened(swapped ? swapaxes(x, 0, 1) : x);
  if (!batched) signal = expand_dims(signal, 1);
  Tensor lengths;
  if (options.lengths) {
    lengths = checked_step_counts(*options.lengths, signal, name);
    // Padding may hold NaN, which must not reach the input weight's gradient.
    signal = mask_sequences(signal, lengths);
  }
  const RecurrentState first = call.completed(state);
  const auto entry_of = [&](const Tensor& part, std::size_t entry) {
    if (!part.defined()) return part;
    return batched ? part[entry] : expand_dims(part[entry], 0);
  };
  Tensors hiddens;
  Tensors cells;
  for (std::size_t start = 0; start < weights.size(); start += directions) {
    if (start > 0 && options.dropout > 0) {
      signal = random::dropout(signal, options.dropout, {}, generator);
    }
    const std::int64_t steps = signal.shape(0);
    const std::int64_t batch = signal.shape(1);
    const Tensor rows = signal.reshape({steps * batch, signal.shape(2)});
    Tensors outputs;
    for (std::size_t i = start; i < start + directions; ++i) {
      const kernel::RecurrentLayer layer = call.layer(i > start);
      const Tensor terms = linear(rows, weights[i].input, weights[i].input_bias);
      const Recurred run =
          ops::recurrent_steps(layer, terms.reshape({steps, batch, layer.gate_width()}), weights[i],
                               {entry_of(first.hidden, i), entry_of(first.cell, i)}, lengths);
      outputs.push_back(run.output);
      hiddens.push_back(run.state.hidden);
      if (run.state.cell.defined()) cells.push_back(run.state.cell);
    }
    signal = directions == 1 ? outputs[0] : concat(outputs, 2);
  }
  const auto last = [&](const Tensors& parts) {
    if (parts.empty()) return Tensor();
    return call.rounded(batched ? stack(parts) : concat(parts));
  };
  signal = call.rounded(batched ? signal : squeeze(signal, 1));
  return {swapped ? swapaxes(signal, 0, 1) : signal, {last(hiddens), last(cells)}};
}

RecurrentState recurrent_cell(RecurrentCell cell, const Tensor& x, const RecurrentWeights& weights,
                              const RecurrentState& state, std::string_view name) {
  if (x.ndim() != 1 && x.ndim() != 2) {
    fail(ErrorKind::Shape, "{}: an input of shape {} has neither 1 axis nor 2", name, x.shape());
  }
  const RecurrentCall call(cell, x, {&weights, 1}, 1, state,
                           {x.shape().begin(), x.shape().end() - 1}, name);
  const Tensor terms = linear(call.widened(x), weights.input, weights.input_bias);
  const RecurrentState next = ops::recurrent_step(cell, terms, weights, call.completed(state));
  return {call.rounded(next.hidden), call.rounded(next.cell)};
}

}  // namespace

Recurred rnn(const Tensor& x, const std::vector<RecurrentWeights>& weights,
             const RecurrentState& state, const RecurrenceOptions& options,
             std::string_view activation, random::Generator& generator) {
  return recurrent_layers(plain_cell(activation, "rnn"), x, weights, state, options, generator,
                          "rnn");
}

Recurred lstm(const Tensor& x, const std::vector<RecurrentWeights>& weights,
              const RecurrentState& state, const RecurrenceOptions& options,
              random::Generator& generator) {
  return recurrent_layers(RecurrentCell::Lstm, x, weights, state, options, generator, "lstm");
}

Recurred gru(const Tensor& x, const std::vector<RecurrentWeights>& weights,
             const RecurrentState& state, const RecurrenceOptions& options,
             random::Generator& generator) {
  return recurrent_layers(RecurrentCell::Gru, x, weights, state, options, generator, "gru");
}

RecurrentState rnn_cell(const Tensor& x, const RecurrentWeights& weights,
                        const RecurrentState& state, std::string_view activation) {
  return recurrent_cell(plain_cell(activation, "rnn_cell"), x, weights, state, "rnn_cell");
}

RecurrentState lstm_cell(const Tensor& x, const RecurrentWeights& weights,
                         const RecurrentState& state) {
  return recurrent_cell(RecurrentCell::Lstm, x, weights, state, "lstm_cell");
}

RecurrentState gru_cell(const Tensor& x, const RecurrentWeights& weights,
                        const RecurrentState& state) {
  return recurrent_cell(RecurrentCell::Gru, x, weights, state, "gru_cell");
}

}  // namespace ndloom
