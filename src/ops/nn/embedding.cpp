// Tables of learned rows.

#include "core/fail.h"
#include "core/promotion.h"
#include "ndloom/indexing.h"
#include "ndloom/layers.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/sorting.h"
#include "ops/support/checks.h"
#include "ops/support/selection.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

/// Leaves a shortened row just inside the limit, so that the next reading need not touch it.
constexpr double kRenormSlack = 1e-7;

/// `indices` as int64 beside `weight`. Throws unless each names one of its rows.
Tensor checked_rows(const Tensor& indices, const Tensor& weight, std::string_view operation) {
  if (!is_integer(indices.dtype())) {
    fail(ErrorKind::DType, "{}: indices must be integers, not {}", operation, indices.dtype());
  }
  const Tensor positions = indices.astype(DType::Int64);
  if (positions.size() > 0) {
    const auto [least, greatest] = ops::index_range(positions);
    if (least.is_negative() || greatest.to<std::int64_t>() >= weight.shape(0)) {
      ops::require_all((positions >= 0) & (positions < weight.shape(0)), indices,
                       text("indices must be among the {} rows", weight.shape(0)), operation,
                       ErrorKind::Index);
    }
  }
  return positions.to(weight.device());
}

/// `rows`, each with its gradient divided by how often its position occurs.
Tensor with_shared_gradient(const Tensor& rows, const Tensor& positions) {
  const Unique distinct = unique_all(positions);
  const Tensor uses = ops::gather_selected(
      distinct.counts, {0, {distinct.inverse_indices.reshape(positions.shape())}});
  return with_gradient("embedding", {rows}, {rows.detach()},
                       {expand_dims(uses, -1).astype(compute_dtype(rows.dtype()))},
                       [](const Tensors& saved, const Tensors& g) -> Tensors {
                         return {(g[0] / saved[0]).astype(g[0].dtype())};
                       })[0];
}

}  // namespace

Tensor embedding(const Tensor& indices, const Tensor& weight, const EmbeddingOptions& options) {
  if (weight.ndim() != 2) {
    fail(ErrorKind::Shape, "embedding: a weight of shape {} is no matrix", weight.shape());
  }
  const std::int64_t count = weight.shape(0);
  const std::int64_t padding = options.padding_index.value_or(0);
  if (options.padding_index && (padding < -count || padding >= count)) {
    fail(ErrorKind::Index, "embedding: padding_index {} is not among the {} rows", padding, count);
  }
  const Tensor positions = checked_rows(indices, weight, "embedding");
  if (options.max_norm) embedding_renorm(weight, positions, *options.max_norm, options.ord);
  Tensor rows = ops::gather_selected(weight, {0, {positions}});
  if (!is_tracked(rows)) return rows;
  if (options.scale_by_frequency) rows = with_shared_gradient(rows, positions);
  if (!options.padding_index) return rows;
  Tensor result = rows.detach();
  record("embedding", result, {&rows}, [](Node& node, std::size_t /*input*/, const Tensor& g) {
    return where(node.saved(0), 0, g);
  }).save(expand_dims(positions == (padding + count) % count, -1));
  return result;
}

Tensor embedding_bag(const Tensor& indices, const Tensor& weight, const Tensor& bags,
                     std::int64_t count, std::string_view reduction,
                     const std::optional<Tensor>& scales, const EmbeddingOptions& options) {
  if (reduction != "sum" && reduction != "mean" && reduction != "max") {
    fail(ErrorKind::Value, "embedding_bag: reduction must be 'sum', 'mean' or 'max', not '{}'",
         reduction);
  }
  if (bags.shape() != indices.shape() || (scales && scales->shape() != indices.shape())) {
    fail(ErrorKind::Shape, "embedding_bag: the bags and scales must have the indices' shape, {}",
         indices.shape());
  }
  Tensor rows = embedding(indices, weight, options);
  if (scales) rows = rows * expand_dims(*scales, -1);
  const std::optional<std::int64_t> padding = options.padding_index;
  const Tensor joined =
      padding ? where(indices == (*padding + weight.shape(0)) % weight.shape(0), -1, bags) : bags;
  return segment_reduce(rows, joined, count, reduction == "max" ? "amax" : reduction);
}

Tensor embedding_renorm(const Tensor& weight, const Tensor& indices, double max_norm, double ord) {
  constexpr std::string_view kName = "embedding_renorm";
  if (weight.ndim() < 2) {
    fail(ErrorKind::Shape, "{}: a weight of shape {} has no rows", kName, weight.shape());
  }
  if (!is_inexact(weight.dtype())) {
    fail(ErrorKind::DType, "{}: not defined for {}", kName, weight.dtype());
  }
  const ops::Selection chosen{0, {unique_values(checked_rows(indices, weight, kName))}, true};
  const Tensor table = weight.detach();
  const Tensor shortened =
      renorm(ops::gather_selected(table, chosen), 0, max_norm, ord, kRenormSlack);
  ops::scatter_selected(table, chosen, shortened, false, kName);
  return weight;
}

}  // namespace ndloom
