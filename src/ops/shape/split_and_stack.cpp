// From one tensor to several, and back.

#include <algorithm>
#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/autograd.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/support/axes.h"

namespace ndloom {

using ops::along;

Tensors broadcast_arrays(const Tensors& tensors) {
  Shape shape;
  for (const Tensor& x : tensors) shape = broadcast(shape, x.shape(), "broadcast_arrays");
  Tensors views;
  for (const Tensor& x : tensors) views.push_back(broadcast_to(x, shape));
  return views;
}

Tensors unstack(const Tensor& x, std::int64_t axis) {
  const std::size_t chosen = normalize_axis(axis, x.shape().size(), "unstack");
  Tensors slices;
  for (std::int64_t i = 0; i < x.shape(axis); ++i) slices.push_back(along(x, chosen, i));
  return slices;
}

Tensors split(const Tensor& x, const Dims& lengths, std::int64_t axis) {
  const std::size_t chosen = normalize_axis(axis, x.shape().size(), "split");
  const std::int64_t whole = x.shape(axis);
  const bool repeats = lengths.size() == 1 && lengths[0] > 0 && whole > 0;
  Tensors parts;
  std::int64_t start = 0;
  for (std::size_t i = 0; repeats ? start < whole : i < lengths.size(); ++i) {
    const std::int64_t length =
        lengths.size() == 1 ? std::min(lengths[0], whole - start) : lengths[i];
    if (length < 0 || length > whole - start) break;
    parts.push_back(along(x, chosen, Slice{start, start + length}));
    start += length;
  }
  if (start != whole || parts.size() < lengths.size()) {
    fail(ErrorKind::Shape, "split: the lengths {} do not add up to axis {} of shape {}", lengths,
         axis, x.shape());
  }
  return parts;
}

Tensors chunk(const Tensor& x, std::int64_t count, std::int64_t axis) {
  normalize_axis(axis, x.shape().size(), "chunk");
  if (count < 1) fail(ErrorKind::Value, "chunk: there cannot be {} parts", count);
  return split(x, {x.shape(axis) == 0 ? 0 : (x.shape(axis) - 1) / count + 1}, axis);
}

Tensor stack(const Tensors& tensors, std::int64_t axis) {
  if (tensors.empty()) fail(ErrorKind::Value, "stack: there must be at least one tensor");
  normalize_axis(axis, tensors[0].shape().size() + 1, "stack");
  Tensors slices;
  for (const Tensor& x : tensors) {
    if (x.shape() != tensors[0].shape()) {
      fail(ErrorKind::Shape, "stack: shapes {} and {} must be equal", tensors[0].shape(),
           x.shape());
    }
    slices.push_back(expand_dims(x, axis));
  }
  return concat(slices, axis);
}

Tensors meshgrid(const Tensors& vectors, std::string_view indexing) {
  if (indexing != "xy" && indexing != "ij")
    fail(ErrorKind::Value, "meshgrid: indexing '{}' is neither 'xy' nor 'ij'", indexing);
  Tensors grids;
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    if (vectors[i].ndim() != 1)
      fail(ErrorKind::Shape, "meshgrid: shape {} is no vector", vectors[i].shape());
    Shape shape(vectors.size(), 1);
    shape[indexing == "xy" && vectors.size() > 1 && i < 2 ? 1 - i : i] = vectors[i].size();
    grids.push_back(reshape(vectors[i], shape));
  }
  grids = broadcast_arrays(grids);
  for (Tensor& grid : grids) grid = copy(grid);
  return grids;
}

}  // namespace ndloom
