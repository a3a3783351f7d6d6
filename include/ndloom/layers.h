#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ndloom/activations.h"
#include "ndloom/random.h"
#include "ndloom/tensor.h"

/// The functions behind a network's layers. Half types compute in float32 and round once. No norm
/// overflows or underflows on the way; `layer_norm` and `rms_norm` are in `activations.h`.
namespace ndloom {

/// `x @ weight.T + bias`. `weight` has a row for each output, or is one vector.
Tensor linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = {});
/// For each matrix `W` of `weight`, `a @ W @ b` over the last axes, plus `bias`.
Tensor bilinear(const Tensor& a, const Tensor& b, const Tensor& weight,
                const std::optional<Tensor>& bias = {});

struct EmbeddingOptions {
  /// The row that gets no gradient. It may be counted from the end.
  std::optional<std::int64_t> padding_index = std::nullopt;
  /// `embedding_renorm` first shortens the rows that are read to this `ord`-norm.
  std::optional<double> max_norm = std::nullopt;
  double ord = 2;
  /// Divides each row's gradient by how often it is read.
  bool scale_by_frequency = false;
};
/// The rows of the matrix `weight` at `indices`, which may not be negative.
Tensor embedding(const Tensor& indices, const Tensor& weight, const EmbeddingOptions& options = {});
/// `embedding`, reduced to one row for each of `count` bags: its `sum`, `mean` or `max`. `bags`
/// says which bag each of the `indices` joins, and `scales` first multiplies its row. Padding joins
/// none, and an empty bag gives zeros.
Tensor embedding_bag(const Tensor& indices, const Tensor& weight, const Tensor& bags,
                     std::int64_t count, std::string_view reduction = "mean",
                     const std::optional<Tensor>& scales = {},
                     const EmbeddingOptions& options = {});
/// Shortens, in place and unrecorded, the rows at `indices` whose `ord`-norm exceeds `max_norm`.
/// Returns `weight`.
Tensor embedding_renorm(const Tensor& weight, const Tensor& indices, double max_norm,
                        double ord = 2);

struct Moments {
  Tensor mean;
  /// `sqrt(var + eps)`.
  Tensor deviation;
};
/// What `layer_norm` subtracts and divides by, with length one on `axes`.
Moments moments(const Tensor& x, const Axes& axes = -1, double eps = 1e-5);

/// `layer_norm` of each sample's `groups` equal runs of channels, which lie along axis 1. Here and
/// in the next two, `weight` and `bias` have an element for each channel.
Tensor group_norm(const Tensor& x, std::int64_t groups, const std::optional<Tensor>& weight = {},
                  const std::optional<Tensor>& bias = {}, double eps = 1e-5);

/// Each channel's averages over earlier batches. A norm updates them in place, unrecorded.
struct RunningStatistics {
  std::optional<Tensor> mean = std::nullopt;
  std::optional<Tensor> variance = std::nullopt;
  /// The share of the new batch in the averages.
  double momentum = 0.1;
  /// As for `var`.
  double correction = 1;
};
/// Standardizes each channel along `axis`: if `training` by the batch's own moments, which
/// `running` then follows, and otherwise by `running`.
Tensor batch_norm(const Tensor& x, const RunningStatistics& running, bool training,
                  const std::optional<Tensor>& weight = {}, const std::optional<Tensor>& bias = {},
                  double eps = 1e-5, std::int64_t axis = 1);
/// Standardizes each channel of each sample. `running` follows the mean of the samples' moments.
Tensor instance_norm(const Tensor& x, const std::optional<Tensor>& weight = {},
                     const std::optional<Tensor>& bias = {}, double eps = 1e-5,
                     const RunningStatistics& running = {});
/// `x / (k + alpha * m)^beta`, where `m` is the mean square of the `size` nearest channels along
/// axis 1. Those beyond the ends count as zero, and an even `size` reaches further back.
Tensor local_response_norm(const Tensor& x, std::int64_t size, double alpha = 1e-4,
                           double beta = 0.75, double k = 1);

/// `x` over its `ord`-norm along `axes`. `guard` says how `eps` keeps the divisor from zero: it is
/// `max(norm, eps)` for `floor`, and `sqrt(norm^2 + eps * abs(eps))` for `smooth`.
Tensor normalize(const Tensor& x, const Axes& axes = -1, double ord = 2, double eps = 1e-12,
                 std::string_view guard = "floor");
/// The cosine of the angle between the vectors along `axis`, which broadcast. `guard` is as for
/// `normalize`, or `product` to keep the product of the two norms at `eps` or more.
Tensor cosine_similarity(const Tensor& a, const Tensor& b, std::int64_t axis = -1,
                         double eps = 1e-8, std::string_view guard = "floor");
/// The `ord`-norm of `a - b + eps` along `axis`.
Tensor pairwise_distance(const Tensor& a, const Tensor& b, std::int64_t axis = -1,
                         bool keepdims = false, double ord = 2, double eps = 1e-6);

/// `softmax` of `x` where a `mask` of bools is true, or of `x` plus one of floats. Elements that
/// are masked, or minus infinity, give zero, even if all of a line's are.
Tensor masked_softmax(const Tensor& x, const Tensor& mask, const Axes& axes = -1);

/// The next two take sequences whose steps lie along `axis`, and a vector with the integer length
/// of each one along `batch_axis`. This one gives a copy with `value` in the steps beyond those.
Tensor mask_sequences(const Tensor& x, const Tensor& lengths, const Scalar& value = 0,
                      std::int64_t axis = 0, std::int64_t batch_axis = 1);
/// The last step of each sequence, without `axis`.
Tensor last_steps(const Tensor& x, const Tensor& lengths, std::int64_t axis = 0,
                  std::int64_t batch_axis = 1);

/// One at the largest of `shares` along `axis` and zero elsewhere, with the gradient of `shares`.
Tensor straight_through_one_hot(const Tensor& shares, std::int64_t axis = -1);

namespace random {

/// `dropout` to the floor of `selu`, rescaled to keep a mean of zero and a variance of one.
Tensor alpha_dropout(const Tensor& x, double p = 0.5, const Dims& shared_axes = {},
                     Generator& generator = default_generator());

struct Rectified {
  Tensor values;
  Tensor slopes;
};
/// `leaky_relu` with slopes drawn from `low` to `high`, or with their mean unless `training`.
Rectified rrelu(const Tensor& x, double low = 1.0 / 8, double high = 1.0 / 3, bool training = true,
                Generator& generator = default_generator());

/// A choice along `axis` with the probabilities `softmax(logits)`, softened by `temperature`. If
/// `hard`, it is one-hot, with the gradient of the soft one.
Tensor gumbel_softmax(const Tensor& logits, const Operand& temperature = 1, bool hard = false,
                      std::int64_t axis = -1, Generator& generator = default_generator());

}  // namespace random
}  // namespace ndloom
