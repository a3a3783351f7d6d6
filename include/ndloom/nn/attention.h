#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ndloom/attention.h"
#include "ndloom/nn/layers.h"
#include "ndloom/nn/module.h"

namespace ndloom::nn {

struct AttentionSettings {
  double dropout = 0;
  bool bias = true;
  /// Append a trained key and value, and a key and value of zeros, which every query sees.
  bool add_trained_key = false;
  bool add_zero_key = false;
  /// By default that of the queries.
  std::optional<std::int64_t> key_width = std::nullopt;
  std::optional<std::int64_t> value_width = std::nullopt;
  bool batch_first = false;
};

/// Which keys a query sees. A mask of floats is added to the scores.
struct Masks {
  /// Broadcasts to `(batch, heads, queries, keys)`. Bools are true where a query may see a key,
  /// which is the opposite of PyTorch's `attn_mask`.
  std::optional<Tensor> allowed = std::nullopt;
  /// Of shape `(batch, keys)`. Bools are true at the keys to ignore.
  std::optional<Tensor> padding = std::nullopt;
  bool causal = false;
};

/// `multi_head_attention`, over sequences of shape `(length, batch, width)` or `(length, width)`.
class MultiheadAttention : public Module {
 public:
  MultiheadAttention(std::int64_t width, std::int64_t heads, AttentionSettings settings = {});
  Tensor operator()(const Tensor& query, const Tensor& key, const Tensor& value,
                    const Masks& masks = {}) const;
  /// A sequence attends to itself.
  Tensor operator()(const Tensor& x, const Masks& masks = {}) const;
  /// Also gives each head's weights, which takes memory for all of them.
  Attended with_weights(const Tensor& query, const Tensor& key, const Tensor& value,
                        const Masks& masks = {}) const;
  Members members() override;
  std::string describe() const override;

  /// The first of these if all widths are equal, and otherwise the next three.
  std::optional<Tensor> in_proj_weight;
  std::optional<Tensor> q_proj_weight;
  std::optional<Tensor> k_proj_weight;
  std::optional<Tensor> v_proj_weight;
  std::optional<Tensor> in_proj_bias;
  std::optional<Tensor> bias_k;
  std::optional<Tensor> bias_v;
  Linear out_proj;

 private:
  Attended attend(const Tensor& query, const Tensor& key, const Tensor& value, const Masks& masks,
                  bool return_weights) const;

  std::int64_t heads_;
  AttentionSettings settings_;
};

}  // namespace ndloom::nn
