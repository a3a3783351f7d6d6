#include "ops/support/regrouping.h"

#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ndloom/sorting.h"
#include "ops/support/write.h"

namespace ndloom::ops {
namespace {

/// Sorting an index costs about as much as passing over this many elements.
constexpr std::int64_t kElementsPerIndex = 32;
/// Up to here, comparing every pair is quicker than a sort.
constexpr std::int64_t kMostCompared = 128;

/// The vector of the selection's row-major positions among the axes that it selects.
Tensor positions_of(const Selection& selection, const Tensor& x) {
  if (selection.indices.empty()) return zeros({1}, DType::Int64, x.device());
  Tensor positions = selection.indices[0];
  for (std::size_t i = 1; i < selection.indices.size(); ++i)
    positions = positions * x.shape()[selection.first_axis + i] + selection.indices[i];
  return positions.reshape({positions.size()});
}

/// Numbers below the count of `positions`, which are equal just where those are.
Tensor renumbered(const Tensor& positions) {
  if (positions.size() > kMostCompared) return unique_all(positions).inverse_indices;
  return sum(expand_dims(positions, 1) > positions, 1);
}

}  // namespace

void combine_selected(const Tensor& x, const Selection& selection, const Tensor& values,
                      std::string_view operation, Combine combine) {
  const auto* const first = x.shape().begin() + selection.first_axis;
  const auto* const last = first + selection.indices.size();
  const std::int64_t outer = product({x.shape().begin(), first});
  const std::int64_t inner = product({last, x.shape().end()});
  const DType dtype = compute_dtype(x.dtype());
  const Tensor positions = positions_of(selection, x);
  const Shape grouped{outer, positions.size(), inner};
  const Tensor entries = values.astype(dtype).reshape(grouped);

  if (x.size() > 0 && x.size() <= kElementsPerIndex * positions.size() + 2 * values.size()) {
    const Tensor old = astype(x, dtype).reshape({outer, product({first, last}), inner});
    assign(x, combine(old, entries, positions).reshape(x.shape()), operation);
    return;
  }
  const Selection places{1, {renumbered(positions)}};
  const Tensor old = zeros(grouped, dtype, x.device());
  scatter_selected(old, places, gather_selected(x, selection).reshape(grouped), false, operation);
  const Tensor results = gather_selected(combine(old, entries, places.indices[0]), places);
  scatter_selected(x, selection, results.reshape(values.shape()), false, operation);
}

}  // namespace ndloom::ops
