// Layers and distances.

#include "ndloom/layers.h"
#include "adapter.h"
#include "module.h"
#include "ndloom/autograd.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;
using random::Generator;
using Optional = std::optional<Tensor>;

void bind_dense_layers(nb::module_& module) {
  define(module, "linear", linear, "x"_a, "weight"_a, "bias"_a = nb::none(),
         "x @ weight.T + bias. `weight` has a row for each output, or is one vector.");
  define(module, "bilinear", bilinear, "a"_a, "b"_a, "weight"_a, "bias"_a = nb::none(),
         "For each matrix W of `weight`, a @ W @ b over the last axes, plus `bias`.");
  define(
      module, "embedding",
      +[](const Tensor& indices, const Tensor& weight, std::optional<std::int64_t> padding_index,
          std::optional<double> max_norm, double ord, bool scale_by_frequency) {
        return embedding(indices, weight, {padding_index, max_norm, ord, scale_by_frequency});
      },
      "indices"_a, "weight"_a, nb::kw_only(), "padding_index"_a = nb::none(),
      "max_norm"_a = nb::none(), "ord"_a = 2.0, "scale_by_frequency"_a = false,
      "The rows of `weight` at `indices`, which may not be negative.\n\n"
      "The row `padding_index` gets no gradient, and `scale_by_frequency` divides that of the "
      "others by how often they are read. With `max_norm`, `embedding_renorm` comes first.");
  define(
      module, "embedding_bag",
      +[](const Tensor& indices, const Tensor& weight, const Tensor& bags, std::int64_t count,
          std::string_view reduction, const std::optional<Tensor>& scales,
          std::optional<std::int64_t> padding_index, std::optional<double> max_norm, double ord,
          bool scale_by_frequency) {
        return embedding_bag(indices, weight, bags, count, reduction, scales,
                             {padding_index, max_norm, ord, scale_by_frequency});
      },
      "indices"_a, "weight"_a, "bags"_a, "count"_a, nb::kw_only(), "reduction"_a = "mean",
      "scales"_a = nb::none(), "padding_index"_a = nb::none(), "max_norm"_a = nb::none(),
      "ord"_a = 2.0, "scale_by_frequency"_a = false,
      "`embedding`, reduced to one row for each of `count` bags: its 'sum', 'mean' or 'max'.\n\n"
      "`bags` says which bag each index joins, and `scales` first multiplies its row. Padding "
      "joins none, and an empty bag gives zeros.");
  define(module, "embedding_renorm", embedding_renorm, "weight"_a, "indices"_a, "max_norm"_a,
         nb::kw_only(), "ord"_a = 2.0,
         "Shortens, in place and unrecorded, the rows at `indices` whose norm exceeds `max_norm`.");
}

void bind_norms(nb::module_& module, nb::module_& parts) {
  define(
      parts, "moments",
      +[](const Tensor& x, const Axes& axes, double eps) -> Tensors {
        const auto [mean, deviation] = moments(x, axes, eps);
        return {mean, deviation};
      },
      "x"_a, "axis"_a.none(), "eps"_a, "What `layer_norm` subtracts, and what it divides by.");
  define(module, "group_norm", group_norm, "x"_a, "groups"_a, "weight"_a = nb::none(),
         "bias"_a = nb::none(), "eps"_a = 1e-5,
         "`layer_norm` of each sample's equal groups of channels, which lie along axis 1. `weight` "
         "and `bias` have an element for each channel.");
  define(
      module, "batch_norm",
      +[](const Tensor& x, const Optional& mean, const Optional& variance, const Optional& weight,
          const Optional& bias, bool training, double momentum, double correction, double eps,
          std::int64_t axis) {
        return batch_norm(x, {mean, variance, momentum, correction}, training, weight, bias, eps,
                          axis);
      },
      "x"_a, "running_mean"_a = nb::none(), "running_variance"_a = nb::none(),
      "weight"_a = nb::none(), "bias"_a = nb::none(), nb::kw_only(), "training"_a = false,
      "momentum"_a = 0.1, "correction"_a = 1.0, "eps"_a = 1e-5, "axis"_a = 1,
      "Standardizes each channel along `axis` by the running statistics, then scales and shifts."
      "\n\nIf `training`, it uses the batch's own, and blends the share `momentum` of those into "
      "the running ones, in place. `correction` is that of `var`, for the running variance.");
  define(
      module, "instance_norm",
      +[](const Tensor& x, const Optional& weight, const Optional& bias, double eps,
          const Optional& mean, const Optional& variance, double momentum) {
        return instance_norm(x, weight, bias, eps, {mean, variance, momentum});
      },
      "x"_a, "weight"_a = nb::none(), "bias"_a = nb::none(), "eps"_a = 1e-5, nb::kw_only(),
      "running_mean"_a = nb::none(), "running_variance"_a = nb::none(), "momentum"_a = 0.1,
      "`batch_norm` in training, with moments of each sample's own. The running statistics follow "
      "their mean.");
  define(module, "local_response_norm", local_response_norm, "x"_a, "size"_a, nb::kw_only(),
         "alpha"_a = 1e-4, "beta"_a = 0.75, "k"_a = 1.0,
         "x / (k + alpha * m) ** beta, where m is the mean square of the `size` nearest channels "
         "along axis 1. Those beyond the ends count as zero.");
}

void bind_distances(nb::module_& module) {
  define(module, "normalize", normalize, "x"_a, "axis"_a.none() = -1, nb::kw_only(), "ord"_a = 2.0,
         "eps"_a = 1e-12, "guard"_a = "floor",
         "x over its norm along `axis`: over max(norm, eps) if `guard` is 'floor', and over "
         "hypot(norm, eps) if it is 'smooth'.");
  define(module, "cosine_similarity", cosine_similarity, "a"_a, "b"_a, "axis"_a = -1, nb::kw_only(),
         "eps"_a = 1e-8, "guard"_a = "floor",
         "The cosine of the angle between the vectors along `axis`. `guard` is as for `normalize`, "
         "or 'product' to keep the product of the two norms at `eps` or more.");
  define(module, "pairwise_distance", pairwise_distance, "a"_a, "b"_a, "axis"_a = -1, nb::kw_only(),
         "keepdims"_a = false, "ord"_a = 2.0, "eps"_a = 1e-6,
         "The norm of a - b + eps along `axis`.");
}

void bind_masks(nb::module_& module) {
  define(module, "masked_softmax", masked_softmax, "x"_a, "mask"_a, "axis"_a.none() = -1,
         "`softmax` of x where a mask of bools is true, or of x plus one of floats. Masked "
         "elements give zero, even if all of a line's are.");
  define(module, "mask_sequences", mask_sequences, "x"_a, "lengths"_a, "value"_a = 0, nb::kw_only(),
         "axis"_a = 0, "batch_axis"_a = 1,
         "A copy with `value` in the steps along `axis` that lie beyond each sequence's length.");
  define(module, "last_steps", last_steps, "x"_a, "lengths"_a, nb::kw_only(), "axis"_a = 0,
         "batch_axis"_a = 1, "The last step along `axis` of each sequence, given their lengths.");
}

void bind_noise(nb::module_& parts) {
  define(
      parts, "alpha_dropout",
      +[](const Tensor& x, double p, const Dims& shared_axes, Generator* generator) {
        return random::alpha_dropout(x, p, shared_axes, *generator);
      },
      "x"_a, "p"_a, "shared_axes"_a, "generator"_a,
      "Dropout to the floor of `selu`, which keeps a mean of zero and a variance of one.");
  define(
      parts, "rrelu",
      +[](const Tensor& x, double low, double high, bool training,
          Generator* generator) -> Tensors {
        const auto [values, slopes] = random::rrelu(x, low, high, training, *generator);
        return {values, slopes};
      },
      "x"_a, "low"_a, "high"_a, "training"_a, "generator"_a,
      "`leaky_relu` with slopes that are drawn, or their mean unless `training`; and the slopes.");
  define(
      parts, "gumbel_softmax",
      +[](const Tensor& logits, const Operand& temperature, bool hard, std::int64_t axis,
          Generator* generator) {
        return random::gumbel_softmax(logits, temperature, hard, axis, *generator);
      },
      "logits"_a, "temperature"_a, "hard"_a, "axis"_a, "generator"_a,
      "A softened random choice along `axis`; if `hard`, one-hot with the soft one's gradient.");
  define(parts, "straight_through_one_hot", straight_through_one_hot, "shares"_a, "axis"_a,
         "One-hot at the largest share along `axis`, with the gradient of the shares.");
}

}  // namespace

void bind_layers(nb::module_& module, nb::module_& parts) {
  bind_dense_layers(module);
  bind_norms(module, parts);
  bind_distances(module);
  bind_masks(module);
  bind_noise(parts);
}

}  // namespace ndloom::python
