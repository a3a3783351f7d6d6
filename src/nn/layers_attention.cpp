#include "core/fail.h"
#include "ndloom/initializers.h"
#include "ndloom/nn/attention.h"
#include "nn/layers_support.h"

namespace ndloom::nn {
namespace {

constexpr std::string_view kAttentionLayer = "MultiheadAttention";

std::int64_t checked_attention_width(std::int64_t width, std::int64_t heads) {
  require_positive(width, "width", kAttentionLayer);
  require_equal_parts(width, "features", heads, "heads", kAttentionLayer);
  return width;
}

Tensor glorot_parameter(const Shape& shape, std::string_view distribution = "uniform") {
  return drawn_parameter(shape, kAttentionLayer,
                         [&] { return init::xavier(shape, 1, distribution); });
}

}  // namespace

MultiheadAttention::MultiheadAttention(std::int64_t width, std::int64_t heads,
                                       AttentionSettings settings)
    : out_proj(width, checked_attention_width(width, heads), {.bias = false}),
      heads_(heads),
      settings_(settings) {
  require_probability(settings.dropout, kAttentionLayer);
  const std::int64_t key_width = settings.key_width.value_or(width);
  const std::int64_t value_width = settings.value_width.value_or(width);
  if (key_width == width && value_width == width) {
    in_proj_weight = glorot_parameter({3 * width, width});
  } else {
    q_proj_weight = glorot_parameter({width, width});
    k_proj_weight = glorot_parameter({width, key_width});
    v_proj_weight = glorot_parameter({width, value_width});
  }
  if (settings.bias) {
    in_proj_bias = constant_parameter({3 * width}, 0, kAttentionLayer);
    out_proj.bias = constant_parameter({width}, 0, kAttentionLayer);
  }
  if (settings.add_trained_key) {
    bias_k = glorot_parameter({1, 1, width}, "normal");
    bias_v = glorot_parameter({1, 1, width}, "normal");
  }
}

Tensor MultiheadAttention::operator()(const Tensor& query, const Tensor& key, const Tensor& value,
                                      const Masks& masks) const {
  return attend(query, key, value, masks, false).output;
}

Tensor MultiheadAttention::operator()(const Tensor& x, const Masks& masks) const {
  return (*this)(x, x, x, masks);
}

Attended MultiheadAttention::with_weights(const Tensor& query, const Tensor& key,
                                          const Tensor& value, const Masks& masks) const {
  return attend(query, key, value, masks, true);
}

Attended MultiheadAttention::attend(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const Masks& masks, bool return_weights) const {
  MultiHeadWeights weights{.input = {},
                           .input_bias = in_proj_bias,
                           .output = out_proj.weight,
                           .output_bias = out_proj.bias,
                           .extra_key = bias_k,
                           .extra_value = bias_v};
  for (const auto* matrix : {&in_proj_weight, &q_proj_weight, &k_proj_weight, &v_proj_weight}) {
    if (*matrix) weights.input.push_back(**matrix);
  }
  return multi_head_attention(query, key, value, weights,
                              {.heads = heads_,
                               .attention = {.mask = masks.allowed,
                                             .causal = masks.causal,
                                             .dropout = is_training() ? settings_.dropout : 0},
                               .key_padding_mask = masks.padding,
                               .batch_first = settings_.batch_first,
                               .add_zero_key = settings_.add_zero_key,
                               .return_weights = return_weights});
}

Members MultiheadAttention::members() {
  return {{"in_proj_weight", in_proj_weight},
          {"q_proj_weight", q_proj_weight},
          {"k_proj_weight", k_proj_weight},
          {"v_proj_weight", v_proj_weight},
          {"in_proj_bias", in_proj_bias},
          {"bias_k", bias_k},
          {"bias_v", bias_v},
          {"out_proj", out_proj}};
}

std::string MultiheadAttention::describe() const {
  return text("{}({}, {})", kAttentionLayer, out_proj.weight.shape(0), heads_);
}

}  // namespace ndloom::nn
