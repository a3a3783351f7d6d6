// Attention between projections, with several heads.

#include <cmath>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/attention.h"
#include "ndloom/creation.h"
#include "ndloom/layers.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/support/checks.h"
#include "ops/support/submit.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

constexpr std::string_view kMultiHead = "multi_head_attention";

/// A checked call. Its sequences are the query, the key and the value.
class MultiHeadCall {
 public:
  MultiHeadCall(Tensors sequences, const MultiHeadWeights& weights, const MultiHeadOptions& options)
      : sequences_(std::move(sequences)),
        weights_(weights),
        options_(options),
        batched_(sequences_[0].ndim() == 3),
        step_axis_(batched_ && options.batch_first ? 1 : 0),
        dtype_(sequences_[0].dtype()) {
    check_sequences();
    check_weights();
  }

  Attended run(random::Generator& generator) const {
    AttentionOptions rule = options_.attention;
    rule.mask = joined_mask();
    Tensors parts = projections();
    for (Tensor& part : parts) part = split_into_heads(part);
    const std::int64_t extras = prepend_extra_keys(parts[1], parts[2], rule);
    if (!options_.return_weights) {
      return {output_of(attention(parts[0], parts[1], parts[2], rule, generator)), {}};
    }
    const Tensor shares = attention_weights(parts[0], parts[1], rule, generator);
    return {output_of(matmul(shares, parts[2])),
            (extras == 0 ? shares : roll(shares, {-extras}, -1)).astype(dtype_)};
  }

 private:
  void admit(const Tensor& x) {
    ops::check_same_device(sequences_[0].device(), x.device(), kMultiHead);
    if (!is_float(x.dtype())) {
      fail(ErrorKind::DType, "{}: not defined for {}", kMultiHead, x.dtype());
    }
    dtype_ = promote(dtype_, x.dtype(), kMultiHead);
  }

  void admit(const std::optional<Tensor>& x, const Shape& shape, std::string_view role) {
    if (!x) return;
    admit(*x);
    if (x->shape() != shape) {
      fail(ErrorKind::Shape, "{}: the {} has shape {}, not {}", kMultiHead, role, x->shape(),
           shape);
    }
  }

  void check_sequences() {
    const Tensor& query = sequences_[0];
    const Tensor& key = sequences_[1];
    for (const Tensor& x : sequences_) {
      admit(x);
      const bool suits = x.ndim() == (batched_ ? 3 : 2) &&
                         (!batched_ || x.shape(1 - step_axis_) == query.shape(1 - step_axis_)) &&
                         (&x == &query || x.shape(step_axis_) == key.shape(step_axis_));
      if (!suits) {
        fail(ErrorKind::Shape, "{}: a query, key and value of shapes {}, {} and {} do not match",
             kMultiHead, query.shape(), key.shape(), sequences_[2].shape());
      }
    }
  }

  void check_weights() {
    const std::size_t count = weights_.input.size();
    if (count != 1 && count != 3) {
      fail(ErrorKind::Value, "{}: there must be 1 or 3 input weights, not {}", kMultiHead, count);
    }
    if (weights_.output.ndim() != 2) {
      fail(ErrorKind::Shape, "{}: an output weight of shape {} is no matrix", kMultiHead,
           weights_.output.shape());
    }
    admit(weights_.output);
    width_ = weights_.output.shape(1);
    if (options_.heads < 1 || width_ % options_.heads != 0) {
      fail(ErrorKind::Value, "{}: a width of {} cannot be split into {} heads", kMultiHead, width_,
           options_.heads);
    }
    for (std::size_t i = 0; i < 3; ++i) {
      admit(weights_.input[i % count], {count == 1 ? 3 * width_ : width_, sequences_[i].shape(-1)},
            "input weight");
    }
    admit(weights_.input_bias, {3 * width_}, "input bias");
    admit(weights_.output_bias, {weights_.output.shape(0)}, "output bias");
    if (weights_.extra_key.has_value() != weights_.extra_value.has_value()) {
      fail(ErrorKind::Value, "{}: an extra key and an extra value come together", kMultiHead);
    }
    for (const std::optional<Tensor>& extra : {weights_.extra_key, weights_.extra_value}) {
      if (!extra) continue;
      Shape vector(std::max<std::size_t>(extra->shape().size(), 1), 1);
      vector.back() = width_;
      admit(extra, vector, "extra key or value");
    }
  }

  void check_mask(const Tensor& mask) const {
    ops::check_same_device(sequences_[0].device(), mask.device(), kMultiHead);
    if (mask.dtype() != DType::Bool && !is_float(mask.dtype())) {
      fail(ErrorKind::DType, "{}: a mask holds bools or floats, not {}", kMultiHead, mask.dtype());
    }
  }

  /// `shape`, after the batch axis if there is one.
  Shape with_batch(const Shape& shape) const {
    Shape whole(batched_ ? 1 : 0, batched_ ? sequences_[0].shape(1 - step_axis_) : 0);
    for (const std::int64_t length : shape) whole.push_back(length);
    return whole;
  }

  std::int64_t keys() const { return sequences_[1].shape(step_axis_); }

  std::optional<Tensor> joined_mask() const {
    const std::optional<Tensor>& mask = options_.attention.mask;
    if (mask) {
      check_mask(*mask);
      const Shape scores = with_batch({options_.heads, sequences_[0].shape(step_axis_), keys()});
      ops::require_fits(*mask, scores, "mask", kMultiHead);
    }
    if (!options_.key_padding_mask) return mask;
    const Tensor& given = *options_.key_padding_mask;
    check_mask(given);
    if (given.shape() != with_batch({keys()})) {
      fail(ErrorKind::Shape, "{}: the key padding mask has shape {}, not {}", kMultiHead,
           given.shape(), with_batch({keys()}));
    }
    const bool is_bool = given.dtype() == DType::Bool;
    Tensor padding = (is_bool ? ~given : given).reshape(with_batch({1, 1, keys()}));
    if (!mask) return padding;
    if (mask->dtype() == DType::Bool) {
      return is_bool ? *mask & padding : where(*mask, padding, -HUGE_VAL);
    }
    return is_bool ? where(padding, *mask, -HUGE_VAL) : widened(*mask) + widened(padding);
  }

  Tensor widened(const Tensor& x) const { return x.astype(compute_dtype(dtype_)); }

  /// Neighbours that are one tensor share a product, if their weights are packed.
  Tensors projections() const {
    const bool packed = weights_.input.size() == 1;
    Tensors parts;
    while (parts.size() < 3) {
      const std::size_t first = parts.size();
      std::size_t end = first + 1;
      while (packed && end < 3 && &sequences_[end].impl() == &sequences_[first].impl()) ++end;
      const auto count = static_cast<std::int64_t>(end - first);
      const Slice rows{static_cast<std::int64_t>(first) * width_,
                       static_cast<std::int64_t>(end) * width_};
      const auto part_of = [&](const Tensor& x) { return count == 3 ? x : x[rows]; };
      const Tensor joined = linear(
          widened(sequences_[first]), packed ? part_of(weights_.input[0]) : weights_.input[first],
          weights_.input_bias ? std::optional(part_of(*weights_.input_bias)) : std::nullopt);
      for (const Tensor& part : split_evenly(joined, count, -1)) parts.push_back(part);
    }
    return parts;
  }

  /// A view of shape `(batch, heads, length, width)`.
  Tensor split_into_heads(const Tensor& x) const {
    Shape shape = x.shape();
    shape.back() = options_.heads;
    shape.push_back(width_ / options_.heads);
    return moveaxis(x.reshape(shape), {step_axis_}, {-2});
  }

  Tensor output_of(const Tensor& heads) const {
    Shape shape = sequences_[0].shape();
    shape.back() = width_;
    const Tensor joined = moveaxis(heads, {-2}, {step_axis_}).reshape(shape);
    return linear(joined, weights_.output, weights_.output_bias).astype(dtype_);
  }

  /// They go first, where causality leaves them open. Returns how many there are.
  std::int64_t prepend_extra_keys(Tensor& key, Tensor& value, AttentionOptions& rule) const {
    const std::int64_t extras = (weights_.extra_key ? 1 : 0) + (options_.add_zero_key ? 1 : 0);
    if (extras == 0) return 0;
    const Shape one_key{options_.heads, 1, width_ / options_.heads};
    const auto prepend = [&](Tensor& x, const std::optional<Tensor>& extra) {
      Tensors parts;
      if (extra) parts.push_back(broadcast_to(extra->reshape(one_key), with_batch(one_key)));
      if (options_.add_zero_key) parts.push_back(zeros(with_batch(one_key), x.dtype(), x.device()));
      parts.push_back(x);
      x = concat(parts, -2);
    };
    prepend(key, weights_.extra_key);
    prepend(value, weights_.extra_value);
    if (rule.causal && rule.causal_offset < -1) {
      fail(ErrorKind::Value, "{}: a causal_offset of {} would hide the extra keys", kMultiHead,
           rule.causal_offset);
    }
    if (rule.causal) rule.causal_offset = std::min(rule.causal_offset, keys()) + extras;
    if (rule.mask) {
      const Tensor mask =
          broadcast_to(*rule.mask, broadcast(rule.mask->shape(), {keys()}, kMultiHead));
      std::vector<std::pair<std::int64_t, std::int64_t>> widths(mask.shape().size());
      widths.back().first = extras;
      rule.mask = pad(mask, widths, "constant", mask.dtype() == DType::Bool);
    }
    return extras;
  }

  Tensors sequences_;
  const MultiHeadWeights& weights_;
  const MultiHeadOptions& options_;
  bool batched_;
  std::int64_t step_axis_;
  DType dtype_;
  /// Of all the heads together.
  std::int64_t width_ = 0;
};

}  // namespace

Attended multi_head_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                              const MultiHeadWeights& weights, const MultiHeadOptions& options,
                              random::Generator& generator) {
  return MultiHeadCall({query, key, value}, weights, options).run(generator);
}

}  // namespace ndloom
