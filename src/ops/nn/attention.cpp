// Scaled dot-product attention: its checks, its composed form, and the calls of its kernels.

#include "ndloom/attention.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/function_ref.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "kernel/primitives/attention.h"
#include "ndloom/creation.h"
#include "ndloom/layers.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"
#include "ops/support/axes.h"
#include "ops/support/checks.h"
#include "ops/support/primitive.h"
#include "ops/support/submit.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

using kernel::AttentionRule;

Shape matrices_of(Shape batch, std::int64_t rows, std::int64_t columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

Shape attention_batch_of(const Tensor& x) { return {x.shape().begin(), x.shape().end() - 2}; }
std::int64_t head_count(const Tensor& x) { return x.ndim() < 3 ? 1 : x.shape(-3); }

/// A checked call, whose operands' leading axes simply broadcast: grouped heads have become two
/// axes, along the second of which the key and the value have length one.
struct AttentionCall {
  /// The operands are the query, the key and, unless only the weights are wanted, the value.
  AttentionCall(Tensors given, const AttentionOptions& options, random::Generator& generator,
                std::string_view name)
      : operands(std::move(given)), dtype(operands[0].dtype()) {
    check_operands(name);
    const std::int64_t groups = find_batch(name);
    const Shape scores = matrices_of(stated_batch, queries(), keys());
    checked_size(scores, name);
    if (options.mask) check_mask(*options.mask, scores, name);
    set_rule(options, generator, name);
    for (Tensor& x : operands) x = x.astype(dtype);
    if (options.mask) operands.push_back(*options.mask);
    batch = stated_batch;
    if (groups > 1) split_heads(groups);
  }

  std::int64_t queries() const { return operands[0].shape(-2); }
  std::int64_t keys() const { return operands[1].shape(-2); }

  /// A result in the dtype and with the heads that the caller expects.
  Tensor finished(const Tensor& result) const {
    Tensor rounded = result.astype(dtype);
    if (batch == stated_batch) return rounded;
    return rounded.reshape(matrices_of(stated_batch, queries(), result.shape(-1)));
  }

  /// Followed by the mask, if there is one.
  Tensors operands;
  DType dtype;
  Shape stated_batch;
  Shape batch;
  AttentionRule rule;

 private:
  void check_operands(std::string_view name) {
    const Tensor& query = operands[0];
    for (const Tensor& x : operands) {
      ops::check_same_device(query.device(), x.device(), name);
      if (!is_float(x.dtype())) fail(ErrorKind::DType, "{}: not defined for {}", name, x.dtype());
      if (x.ndim() < 2) fail(ErrorKind::Shape, "{}: shape {} holds no matrix", name, x.shape());
      dtype = promote(dtype, x.dtype(), name);
    }
    if (query.shape(-1) != operands[1].shape(-1)) {
      fail(ErrorKind::Shape, "{}: a query of shape {} and a key of shape {} differ in width", name,
           query.shape(), operands[1].shape());
    }
    if (operands.back().shape(-2) != keys()) {
      fail(ErrorKind::Shape, "{}: a key of shape {} and a value of shape {} differ in length", name,
           operands[1].shape(), operands.back().shape());
    }
  }

  /// Returns how many groups the query's heads fall into, or one if they need no grouping.
  std::int64_t find_batch(std::string_view name) {
    const std::int64_t heads = head_count(operands[0]);
    std::int64_t groups = 1;
    for (const Tensor& x : operands) {
      Shape own = attention_batch_of(x);
      if (const std::int64_t count = head_count(x); heads != 1 && count != 1 && count != heads) {
        if (count == 0 || count > heads || heads % count != 0) {
          fail(ErrorKind::Shape, "{}: the heads of shape {} do not divide those of the query, {}",
               name, x.shape(), operands[0].shape());
        }
        groups = std::lcm(groups, count);
        own.back() = heads;
      }
      stated_batch = broadcast(stated_batch, own, name);
    }
    return groups;
  }

  void check_mask(const Tensor& mask, const Shape& scores, std::string_view name) const {
    ops::check_same_device(operands[0].device(), mask.device(), name);
    ops::require_fits(mask, scores, "mask", name);
    if (mask.dtype() != DType::Bool && !is_float(mask.dtype())) {
      fail(ErrorKind::DType, "{}: a mask holds bools or floats, not {}", name, mask.dtype());
    }
  }

  void set_rule(const AttentionOptions& options, random::Generator& generator,
                std::string_view name) {
    if (!(options.dropout >= 0 && options.dropout <= 1)) {
      fail(ErrorKind::Value, "{}: dropout is {}, but must lie from 0 to 1", name, options.dropout);
    }
    if (options.causal_offset != 0 && !options.causal) {
      fail(ErrorKind::Value, "{}: a causal_offset of {} needs causal", name, options.causal_offset);
    }
    const auto width = static_cast<double>(std::max<std::int64_t>(operands[0].shape(-1), 1));
    rule.scale = options.scale.value_or(1 / std::sqrt(width));
    if (options.causal && options.causal_offset < keys() - 1) {
      rule.causal_offset = std::max(options.causal_offset, -queries());
    }
    rule.dropout = options.dropout;
    if (rule.dropout == 0) return;
    const random::Generator::Position position = generator.advance(
        product(stated_batch) * queries() * ceil_div(keys(), AttentionRule::kDrawsPerCounter));
    rule.seed = position.seed;
    rule.counter = position.counter;
  }

  void split_heads(std::int64_t groups) {
    const std::int64_t heads = batch.back();
    batch.back() = groups;
    batch.push_back(heads / groups);
    for (Tensor& x : operands) {
      if (x.ndim() < 3) continue;
      // Only if the key and the value are grouped differently.
      if (x.shape(-3) > 1 && x.shape(-3) < groups) x = repeat(x, groups / x.shape(-3), -3);
      Shape shape = attention_batch_of(x);
      shape.back() = std::min(x.shape(-3), groups);
      shape.push_back(x.shape(-3) / shape.back());
      x = x.reshape(matrices_of(shape, x.shape(-2), x.shape(-1)));
    }
  }
};

/// The weights before dropout, in the dtype to compute in. `mask` may be undefined.
Tensor composed_shares(const Tensor& query, const Tensor& key, const Tensor& mask,
                       const Shape& batch, const AttentionRule& rule) {
  const std::int64_t queries = query.shape(-2);
  const std::int64_t keys = key.shape(-2);
  const Tensor scaled = query.astype(compute_dtype(query.dtype())) * rule.scale;
  const Tensor scores =
      broadcast_to(matmul(scaled, matrix_transpose(key)), matrices_of(batch, queries, keys));
  Tensor open = mask.defined() ? mask : full({}, true, DType::Bool, query.device());
  if (rule.causal_offset) {
    const Tensor last = arange(0, queries, 1, DType::Int64, query.device()) + *rule.causal_offset;
    const Tensor seen = arange(0, keys, 1, DType::Int64, query.device()) <= expand_dims(last, 1);
    open = open.dtype() == DType::Bool ? open & seen : where(seen, open, -HUGE_VAL);
  }
  if (open.dtype() == DType::Bool) return masked_softmax(scores, open);
  // A closed key's score must not count even if it is infinite or NaN.
  const Tensor bias = open.astype(scores.dtype());
  return masked_softmax(scores + bias, bias != -HUGE_VAL);
}

/// `x`, which has the weights' shape, after the call's dropout.
Tensor after_attention_dropout(const Tensor& x, const AttentionRule& rule) {
  if (rule.dropout == 0) return x;
  random::Generator replay;
  replay.restore({rule.seed, rule.counter});
  Shape padded = x.shape();
  padded.back() = AttentionRule::draws_in_row(x.shape(-1));
  const Tensor draws = random::uniform(padded, 0, 1, DType::Float32, x.device(), replay);
  return where(draws(ellipsis, Slice{0, x.shape(-1)}) >= rule.dropout, x * rule.kept_factor(), 0);
}

Tensor composed_weights(const AttentionCall& call, bool masked) {
  const Tensor shares =
      composed_shares(call.operands[0], call.operands[1], masked ? call.operands.back() : Tensor(),
                      call.batch, call.rule);
  return after_attention_dropout(shares, call.rule);
}

/// The gradients of the operands, from operations that can be differentiated again.
Tensors composed_attention_gradients(const Tensors& operands, const Tensor& g,
                                     const AttentionRule& rule) {
  const bool masked = operands.size() > 3;
  const Tensor shares = composed_shares(operands[0], operands[1], masked ? operands[3] : Tensor(),
                                        attention_batch_of(g), rule);
  const Tensor of_shares = after_attention_dropout(matmul(g, matrix_transpose(operands[2])), rule);
  const Tensor of_scores = shares * (of_shares - sum(of_shares * shares, -1, true));
  Tensors results{matmul(of_scores, operands[1]) * rule.scale,
                  matmul(matrix_transpose(of_scores), operands[0]) * rule.scale,
                  matmul(matrix_transpose(after_attention_dropout(shares, rule)), g)};
  if (masked) results.push_back(of_scores);
  return results;
}

/// Some of a call's queries, few enough for all their scores to be held.
struct AttentionPiece {
  /// The piece's part of a tensor that lines up with the scores from the right, and has a row for
  /// each query unless `is_keyed`.
  Tensor of(Tensor x, bool is_keyed = false) const {
    for (std::size_t axis = 0; axis + (is_keyed ? 1 : 0) < lengths.size(); ++axis) {
      const std::int64_t own = x.ndim() - std::ssize(lengths) - 1 + static_cast<std::int64_t>(axis);
      if (own < 0 || x.shape(own) == 1) continue;
      x = ops::along(x, own, Slice{start[axis], start[axis] + lengths[axis]});
    }
    return x;
  }
  Tensors of_operands(Tensors operands) const {
    for (std::size_t i = 0; i < operands.size(); ++i)
      operands[i] = of(operands[i], i == 1 || i == 2);
    return operands;
  }

  /// Along the batch's axes and the queries'.
  Dims start;
  Shape lengths;
  AttentionRule rule;
};

/// The most scores that a device without a kernel holds at a time, unless one query has more.
constexpr std::int64_t kMostScores = std::int64_t{1} << 24;

/// Halves the first axis that can be, so that each piece's draws for dropout lie together.
void visit_pieces(AttentionPiece piece, std::int64_t keys,
                  FunctionRef<void(const AttentionPiece&)> visit) {
  const std::int64_t rows = product(piece.lengths);
  if (rows == 1 || rows * keys <= kMostScores) return visit(piece);
  std::size_t axis = 0;
  while (piece.lengths[axis] == 1) ++axis;
  AttentionPiece rest = piece;
  const std::int64_t half = piece.lengths[axis] /= 2;
  rest.lengths[axis] -= half;
  rest.start[axis] += half;
  rest.rule.counter += product(piece.lengths) * ceil_div(keys, AttentionRule::kDrawsPerCounter);
  if (rest.rule.causal_offset && axis + 1 == piece.lengths.size()) *rest.rule.causal_offset += half;
  visit_pieces(piece, keys, visit);
  visit_pieces(rest, keys, visit);
}

/// The composed form piece by piece. Its gradient makes the scores again.
Tensor pieced_attention(const AttentionCall& call) {
  const Tensors& operands = call.operands;
  const Tensor result = new_tensor(matrices_of(call.batch, call.queries(), operands[2].shape(-1)),
                                   compute_dtype(call.dtype), operands[0].device(), "attention");
  const Shape rows(result.shape().begin(), result.shape().end() - 1);
  const AttentionPiece whole{Dims(rows.size(), 0), rows, call.rule};
  {
    const NoGrad unrecorded;
    result.assign(0);
    visit_pieces(whole, call.keys(), [&](const AttentionPiece& piece) {
      const Tensors own = piece.of_operands(operands);
      const Tensor part = piece.of(result);
      const Tensor weights = after_attention_dropout(
          composed_shares(own[0], own[1], own.size() > 3 ? own[3] : Tensor(),
                          attention_batch_of(part), piece.rule),
          piece.rule);
      part.assign(matmul(weights, own[2]));
    });
  }
  const bool for_mask = operands.size() > 3 && operands[3].requires_grad();
  JointNode::record("attention", operands, {result}, operands,
                    [whole, for_mask](const Tensors& saved, const Tensors& g) {
                      if (is_grad_enabled())
                        return composed_attention_gradients(saved, g[0], whole.rule);
                      Tensors totals;
                      for (std::size_t i = 0; i < (for_mask ? 4 : 3); ++i)
                        totals.push_back(zeros(saved[i].shape(), g[0].dtype(), g[0].device()));
                      visit_pieces(whole, saved[1].shape(-2), [&](const AttentionPiece& piece) {
                        const Tensors parts = composed_attention_gradients(
                            piece.of_operands(saved), piece.of(g[0]), piece.rule);
                        const Tensors places = piece.of_operands(totals);
                        for (std::size_t i = 0; i < places.size(); ++i)
                          places[i] += sum_to_shape(parts[i], places[i].shape());
                      });
                      totals.resize(saved.size());
                      return totals;
                    });
  return result;
}

/// A tensor with adjacent columns, whose other axes lie in memory as those of `like` do.
Tensor new_rows_like(const Tensor& like, const Shape& shape, DType dtype) {
  const Array& model = array_of(like);
  const bool follows = !model.row_major && model.shape.size() == shape.size() &&
                       model.strides.back() == 1 && !may_overlap_itself(model);
  if (!follows) return new_tensor(shape, dtype, like.device(), "attention");
  checked_size(shape, "attention");
  Dims order = memory_order({model.shape.begin(), model.shape.end() - 1},
                            {model.strides.begin(), model.strides.end() - 1});
  order.push_back(like.ndim() - 1);
  return new_tensor(shape, dense_strides(shape, order), dtype, like.device(), "attention");
}

ops::TensorList attention_list(const Tensors& tensors) {
  ops::TensorList list;
  for (const Tensor& x : tensors) list.push_back(&x);
  return list;
}

/// `saved` holds the operands, the result and its statistics.
Tensors tiled_attention_gradients(Tensors saved, const Tensor& g, const AttentionRule& rule,
                                  bool for_mask) {
  Tensors results;
  for (std::size_t i = 0; i < 3; ++i) {
    results.push_back(new_rows_like(saved[i], saved[i].shape(), g.dtype()));
  }
  if (for_mask) {
    const Shape shape = broadcast(saved[3].shape(), {1, saved[1].shape(-2)}, "attention");
    results.push_back(new_tensor(shape, g.dtype(), g.device(), "attention"));
  }
  const std::size_t operands = saved.size() - 2;
  saved.push_back(g);
  ops::submit(kernel::AttentionGradient{rule}, attention_list(saved), attention_list(results));
  results.resize(operands);
  return results;
}

Tensor tiled_attention(const AttentionCall& call) {
  const Tensors& operands = call.operands;
  const bool tracked = std::ranges::any_of(operands, is_tracked);
  const DType wide = compute_dtype(call.dtype);
  const Shape shape = matrices_of(call.batch, call.queries(), operands[2].shape(-1));
  Tensor result = new_rows_like(operands[0], shape, tracked ? wide : call.dtype);
  if (!tracked) {
    ops::submit(kernel::Attention{call.rule}, attention_list(operands), {&result});
    return result;
  }
  const Tensor statistics =
      new_tensor(matrices_of(call.batch, call.queries(), 2), wide, result.device(), "attention");
  ops::submit(kernel::Attention{call.rule}, attention_list(operands), {&result, &statistics});
  Tensors kept = operands;
  kept.push_back(result);
  kept.push_back(statistics);
  const bool for_mask = operands.size() > 3 && operands[3].requires_grad();
  JointNode::record("attention", operands, {result}, kept,
                    [rule = call.rule, for_mask](const Tensors& saved, const Tensors& g) {
                      if (!is_grad_enabled()) {
                        return tiled_attention_gradients(saved, g[0], rule, for_mask);
                      }
                      return composed_attention_gradients({saved.begin(), saved.end() - 2}, g[0],
                                                          rule);
                    });
  return result;
}

}  // namespace

Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value,
                 const AttentionOptions& options, random::Generator& generator) {
  const AttentionCall call({query, key, value}, options, generator, "attention");
  const bool is_empty = query.size() == 0 || key.size() == 0 || value.size() == 0;
  if (!is_empty && ops::has_kernel<kernel::Attention>(query.device()))
    return call.finished(tiled_attention(call));
  if (!is_empty && !query.device().is_meta() &&
      product(call.batch) * call.queries() * call.keys() > kMostScores) {
    return call.finished(pieced_attention(call));
  }
  return call.finished(matmul(composed_weights(call, options.mask.has_value()), call.operands[2]));
}

Tensor attention_weights(const Tensor& query, const Tensor& key, const AttentionOptions& options,
                         random::Generator& generator) {
  const AttentionCall call({query, key}, options, generator, "attention_weights");
  return call.finished(composed_weights(call, options.mask.has_value()));
}

}  // namespace ndloom
