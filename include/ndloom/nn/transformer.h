#pragma once

#include <cstdint>
#include <optional>

#include "ndloom/nn/activations.h"
#include "ndloom/nn/attention.h"
#include "ndloom/nn/containers.h"
#include "ndloom/nn/layers.h"
#include "ndloom/nn/norms.h"

namespace ndloom::nn {

struct TransformerSettings {
  /// The width between the two linear layers.
  std::int64_t hidden = 2048;
  double dropout = 0.1;
  Layer activation = ReLU();
  double eps = 1e-5;
  bool batch_first = false;
  /// Puts each norm before its step, and not after that step's sum with its input.
  bool norm_first = false;
  bool bias = true;
};

/// Self-attention and then two linear layers, each step with a norm and a path around it.
class TransformerEncoderLayer : public Module {
 public:
  TransformerEncoderLayer(std::int64_t width, std::int64_t heads,
                          const TransformerSettings& settings = {});
  Tensor operator()(const Tensor& x, const Masks& masks = {}) const;
  Members members() override;

  MultiheadAttention self_attn;
  Linear linear1;
  Linear linear2;
  LayerNorm norm1;
  LayerNorm norm2;
  Dropout dropout;
  Layer activation;

 private:
  bool norm_first_;
};

/// The same, with attention to an encoder's output, `memory`, between the two steps.
class TransformerDecoderLayer : public Module {
 public:
  TransformerDecoderLayer(std::int64_t width, std::int64_t heads,
                          const TransformerSettings& settings = {});
  Tensor operator()(const Tensor& x, const Tensor& memory, const Masks& masks = {},
                    const Masks& memory_masks = {}) const;
  Members members() override;

  MultiheadAttention self_attn;
  MultiheadAttention multihead_attn;
  Linear linear1;
  Linear linear2;
  LayerNorm norm1;
  LayerNorm norm2;
  LayerNorm norm3;
  Dropout dropout;
  Layer activation;

 private:
  bool norm_first_;
};

/// `count` clones of a layer in turn, and then `norm` if there is one.
class TransformerEncoder : public Module {
 public:
  TransformerEncoder(const TransformerEncoderLayer& layer, std::int64_t count,
                     std::optional<LayerNorm> norm = {});
  Tensor operator()(const Tensor& x, const Masks& masks = {}) const;
  Members members() override { return {{"layers", layers}, {"norm", norm}}; }

  ModuleList<TransformerEncoderLayer> layers;
  std::optional<LayerNorm> norm;
};

class TransformerDecoder : public Module {
 public:
  TransformerDecoder(const TransformerDecoderLayer& layer, std::int64_t count,
                     std::optional<LayerNorm> norm = {});
  Tensor operator()(const Tensor& x, const Tensor& memory, const Masks& masks = {},
                    const Masks& memory_masks = {}) const;
  Members members() override { return {{"layers", layers}, {"norm", norm}}; }

  ModuleList<TransformerDecoderLayer> layers;
  std::optional<LayerNorm> norm;
};

}  // namespace ndloom::nn
