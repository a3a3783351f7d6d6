// Attention and recurrence.

#include "adapter.h"
#include "core/fail.h"
#include "module.h"
#include "ndloom/attention.h"
#include "ndloom/autograd.h"
#include "ndloom/recurrence.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;
using random::Generator;
using Optional = std::optional<Tensor>;

void bind_attention(nb::module_& parts) {
  define(
      parts, "attention",
      +[](const Tensor& query, const Tensor& key, const Tensor& value, const Optional& mask,
          bool causal, std::int64_t causal_offset, std::optional<double> scale, double dropout,
          Generator* generator) {
        return attention(query, key, value, {mask, causal, causal_offset, scale, dropout},
                         *generator);
      },
      "query"_a, "key"_a, "value"_a, "mask"_a.none(), "causal"_a, "causal_offset"_a,
      "scale"_a.none(), "dropout"_a, "generator"_a, "softmax(query @ key.mT * scale) @ value.");
  define(
      parts, "attention_weights",
      +[](const Tensor& query, const Tensor& key, const Optional& mask, bool causal,
          std::int64_t causal_offset, std::optional<double> scale, double dropout,
          Generator* generator) {
        return attention_weights(query, key, {mask, causal, causal_offset, scale, dropout},
                                 *generator);
      },
      "query"_a, "key"_a, "mask"_a.none(), "causal"_a, "causal_offset"_a, "scale"_a.none(),
      "dropout"_a, "generator"_a, "What `attention` multiplies the values by.");
  define(
      parts, "multi_head_attention",
      +[](const Tensor& query, const Tensor& key, const Tensor& value, std::int64_t heads,
          const Tensors& input_weights, const Tensor& output_weight, const Optional& input_bias,
          const Optional& output_bias, const Optional& extra_key, const Optional& extra_value,
          const Optional& mask, const Optional& key_padding_mask, bool causal,
          std::int64_t causal_offset, std::optional<double> scale, double dropout, bool batch_first,
          bool add_zero_key, bool return_weights, Generator* generator) {
        const auto [output, weights] = multi_head_attention(
            query, key, value,
            {input_weights, input_bias, output_weight, output_bias, extra_key, extra_value},
            {heads,
             {mask, causal, causal_offset, scale, dropout},
             key_padding_mask,
             batch_first,
             add_zero_key,
             return_weights},
            *generator);
        return return_weights ? Tensors{output, weights} : Tensors{output};
      },
      "query"_a, "key"_a, "value"_a, "heads"_a, "input_weights"_a, "output_weight"_a,
      "input_bias"_a.none(), "output_bias"_a.none(), "extra_key"_a.none(), "extra_value"_a.none(),
      "mask"_a.none(), "key_padding_mask"_a.none(), "causal"_a, "causal_offset"_a, "scale"_a.none(),
      "dropout"_a, "batch_first"_a, "add_zero_key"_a, "return_weights"_a, "generator"_a,
      "The output, and each head's weights if they are asked for.");
}

/// Each entry is `count` tensors: two weights, then perhaps two biases, then perhaps a projection.
std::vector<RecurrentWeights> recurrent_entries(const Tensors& flat, const Dims& counts,
                                                std::string_view name) {
  std::vector<RecurrentWeights> entries;
  std::size_t next = 0;
  for (const std::int64_t count : counts) {
    if (count < 2 || count > 5 || next + count > flat.size()) {
      fail(ErrorKind::Value, "{}: a layer has from 2 to 5 parameters, not {}", name, count);
    }
    RecurrentWeights& entry = entries.emplace_back();
    entry.input = flat[next++];
    entry.hidden = flat[next++];
    if (count >= 4) {
      entry.input_bias = flat[next++];
      entry.hidden_bias = flat[next++];
    }
    if (count % 2 == 1) entry.projection = flat[next++];
  }
  return entries;
}

Tensors with_recurrent_state(Tensors results, const RecurrentState& state) {
  results.push_back(state.hidden);
  if (state.cell.defined()) results.push_back(state.cell);
  return results;
}

void bind_recurrence(nb::module_& parts) {
  define(
      parts, "recurrence",
      +[](const Tensor& x, std::string_view kind, std::string_view activation, const Tensors& flat,
          const Dims& counts, const Optional& hidden, const Optional& cell, bool bidirectional,
          bool batch_first, double dropout, const Optional& lengths, Generator* generator) {
        const std::vector<RecurrentWeights> weights = recurrent_entries(flat, counts, kind);
        const RecurrentState state{hidden.value_or(Tensor()), cell.value_or(Tensor())};
        const RecurrenceOptions options{bidirectional, batch_first, dropout, lengths};
        const Recurred run =
            kind == "rnn" ? rnn(x, weights, state, options, activation, *generator)
                          : (kind == "lstm" ? lstm : gru)(x, weights, state, options, *generator);
        return with_recurrent_state({run.output}, run.state);
      },
      "x"_a, "kind"_a, "activation"_a, "weights"_a, "counts"_a, "hidden"_a.none(), "cell"_a.none(),
      "bidirectional"_a, "batch_first"_a, "dropout"_a, "lengths"_a.none(), "generator"_a,
      "The output and the last state of 'rnn', 'lstm' or 'gru' layers. `counts` says how many of "
      "`weights` belong to each layer and direction.");
  define(
      parts, "recurrent_cell",
      +[](const Tensor& x, std::string_view kind, std::string_view activation, const Tensors& flat,
          const Optional& hidden, const Optional& cell) {
        const RecurrentWeights weights =
            recurrent_entries(flat, {static_cast<std::int64_t>(flat.size())}, kind)[0];
        const RecurrentState state{hidden.value_or(Tensor()), cell.value_or(Tensor())};
        return with_recurrent_state(
            {}, kind == "rnn" ? rnn_cell(x, weights, state, activation)
                              : (kind == "lstm" ? lstm_cell : gru_cell)(x, weights, state));
      },
      "x"_a, "kind"_a, "activation"_a, "weights"_a, "hidden"_a.none(), "cell"_a.none(),
      "The state after one step of an 'rnn', 'lstm' or 'gru'.");
}

}  // namespace

void bind_sequences(nb::module_& /*module*/, nb::module_& parts) {
  bind_attention(parts);
  bind_recurrence(parts);
}

}  // namespace ndloom::python
