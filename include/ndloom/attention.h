#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ndloom/random.h"
#include "ndloom/tensor.h"

/// Scaled dot-product attention. Half types compute in float32 and round once.
namespace ndloom {

struct AttentionOptions {
  /// Broadcasts to the scores, `(..., queries, keys)`. Bools are true where a query may see a key.
  /// Floats are added to the scores, and get a gradient.
  std::optional<Tensor> mask = std::nullopt;
  /// Query `i` sees only the keys up to `i + causal_offset`. To decode with a cache, the offset is
  /// the number of keys that came before the first query.
  bool causal = false;
  std::int64_t causal_offset = 0;
  /// By default, one over the root of the keys' width.
  std::optional<double> scale = std::nullopt;
  /// The chance that a weight is zeroed. The others are divided by `1 - dropout`.
  double dropout = 0;
};

/// `softmax(query @ key.mT * scale) @ value`, for shapes `(..., queries, width)`,
/// `(..., keys, width)` and `(..., keys, value_width)`. The leading axes broadcast. The last of
/// them counts heads: if `key` or `value` has fewer, each serves an equal run of the query's.
///
/// A query that sees no key gives zeros, and no gradient. On a CPU, memory is linear in the
/// lengths, backward too, and the result's leading axes lie in memory as the query's do.
Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value,
                 const AttentionOptions& options = {},
                 random::Generator& generator = random::default_generator());
/// What `attention` multiplies the values by, of shape `(..., queries, keys)`.
Tensor attention_weights(const Tensor& query, const Tensor& key,
                         const AttentionOptions& options = {},
                         random::Generator& generator = random::default_generator());

/// The parameters of `multi_head_attention`, laid out as PyTorch's.
struct MultiHeadWeights {
  /// The matrices that project the query, the key and the value, or one with all their rows.
  std::vector<Tensor> input;
  /// The three projections' biases in one vector.
  std::optional<Tensor> input_bias = std::nullopt;
  Tensor output;
  std::optional<Tensor> output_bias = std::nullopt;
  /// One more key and value, already projected, that every query sees.
  std::optional<Tensor> extra_key = std::nullopt;
  std::optional<Tensor> extra_value = std::nullopt;
};

struct MultiHeadOptions {
  std::int64_t heads = 1;
  /// Its mask broadcasts to `(batch, heads, queries, keys)`.
  AttentionOptions attention = {};
  /// Of shape `(batch, keys)`. Bools are true at the keys to ignore; floats are added.
  std::optional<Tensor> key_padding_mask = std::nullopt;
  bool batch_first = false;
  /// Appends a key and a value of zeros, which every query sees.
  bool add_zero_key = false;
  /// Also gives each head's weights, which takes memory for all of them.
  bool return_weights = false;
};

struct Attended {
  Tensor output;
  /// Of shape `(batch, heads, queries, keys)`, if they were asked for.
  Tensor weights;
};

/// Projects sequences of shape `(length, batch, width)`, attends with each head, and projects the
/// joined results. Without a batch axis in the sequences, the masks and weights have none either.
Attended multi_head_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                              const MultiHeadWeights& weights, const MultiHeadOptions& options,
                              random::Generator& generator = random::default_generator());

}  // namespace ndloom
