#include <utility>

#include "ndloom/nn/transformer.h"
#include "ndloom/operators.h"
#include "nn/layers_support.h"

namespace ndloom::nn {
namespace {

AttentionSettings attention_settings_of(const TransformerSettings& settings) {
  return {.dropout = settings.dropout, .bias = settings.bias, .batch_first = settings.batch_first};
}

/// `x` plus what `step` makes of it.
Tensor residual_step(const Tensor& x, const LayerNorm& norm, bool norm_first,
                     const Dropout& dropout, FunctionRef<Tensor(const Tensor&)> step) {
  const Tensor sum = x + dropout(step(norm_first ? norm(x) : x));
  return norm_first ? sum : norm(sum);
}

template <class Block>
Tensor feed_forward_step(const Tensor& x, const Block& block, const LayerNorm& norm,
                         bool norm_first) {
  return residual_step(x, norm, norm_first, block.dropout, [&](const Tensor& y) {
    const Tensor hidden = block.dropout(block.activation(block.linear1(y)));
    return block.linear2(hidden);
  });
}

template <class Block>
ModuleList<Block> clones_of(const Block& block, std::int64_t count, std::string_view layer) {
  require_positive(count, "number of layers", layer);
  ModuleList<Block> clones;
  for (std::int64_t i = 0; i < count; ++i) clones.push_back(clone(block));
  return clones;
}

}  // namespace

TransformerEncoderLayer::TransformerEncoderLayer(std::int64_t width, std::int64_t heads,
                                                 const TransformerSettings& settings)
    : self_attn(width, heads, attention_settings_of(settings)),
      linear1(width, settings.hidden, {.bias = settings.bias}),
      linear2(settings.hidden, width, {.bias = settings.bias}),
      norm1(width, {.eps = settings.eps, .bias = settings.bias}),
      norm2(clone(norm1)),
      dropout(settings.dropout),
      activation(settings.activation),
      norm_first_(settings.norm_first) {
  unshare(activation);
}

Tensor TransformerEncoderLayer::operator()(const Tensor& x, const Masks& masks) const {
  const Tensor attended = residual_step(x, norm1, norm_first_, dropout,
                                        [&](const Tensor& y) { return self_attn(y, masks); });
  return feed_forward_step(attended, *this, norm2, norm_first_);
}

Members TransformerEncoderLayer::members() {
  return {{"self_attn", self_attn},  {"linear1", linear1}, {"dropout", dropout},
          {"linear2", linear2},      {"norm1", norm1},     {"norm2", norm2},
          {"activation", activation}};
}

TransformerDecoderLayer::TransformerDecoderLayer(std::int64_t width, std::int64_t heads,
                                                 const TransformerSettings& settings)
    : self_attn(width, heads, attention_settings_of(settings)),
      multihead_attn(width, heads, attention_settings_of(settings)),
      linear1(width, settings.hidden, {.bias = settings.bias}),
      linear2(settings.hidden, width, {.bias = settings.bias}),
      norm1(width, {.eps = settings.eps, .bias = settings.bias}),
      norm2(clone(norm1)),
      norm3(clone(norm1)),
      dropout(settings.dropout),
      activation(settings.activation),
      norm_first_(settings.norm_first) {
  unshare(activation);
}

Tensor TransformerDecoderLayer::operator()(const Tensor& x, const Tensor& memory,
                                           const Masks& masks, const Masks& memory_masks) const {
  const Tensor attended = residual_step(x, norm1, norm_first_, dropout,
                                        [&](const Tensor& y) { return self_attn(y, masks); });
  const Tensor informed = residual_step(
      attended, norm2, norm_first_, dropout,
      [&](const Tensor& y) { return multihead_attn(y, memory, memory, memory_masks); });
  return feed_forward_step(informed, *this, norm3, norm_first_);
}

Members TransformerDecoderLayer::members() {
  return {{"self_attn", self_attn},  {"multihead_attn", multihead_attn},
          {"linear1", linear1},      {"dropout", dropout},
          {"linear2", linear2},      {"norm1", norm1},
          {"norm2", norm2},          {"norm3", norm3},
          {"activation", activation}};
}

TransformerEncoder::TransformerEncoder(const TransformerEncoderLayer& layer, std::int64_t count,
                                       std::optional<LayerNorm> norm)
    : layers(clones_of(layer, count, "TransformerEncoder")), norm(std::move(norm)) {}

Tensor TransformerEncoder::operator()(const Tensor& x, const Masks& masks) const {
  Tensor y = x;
  for (const TransformerEncoderLayer& layer : layers) y = layer(y, masks);
  return norm ? (*norm)(y) : y;
}

TransformerDecoder::TransformerDecoder(const TransformerDecoderLayer& layer, std::int64_t count,
                                       std::optional<LayerNorm> norm)
    : layers(clones_of(layer, count, "TransformerDecoder")), norm(std::move(norm)) {}

Tensor TransformerDecoder::operator()(const Tensor& x, const Tensor& memory, const Masks& masks,
                                      const Masks& memory_masks) const {
  Tensor y = x;
  for (const TransformerDecoderLayer& layer : layers) y = layer(y, memory, masks, memory_masks);
  return norm ? (*norm)(y) : y;
}

}  // namespace ndloom::nn
