#include "io/formats/sparse.h"

#include <algorithm>
#include <vector>

#include "core/geometry.h"
#include "io/support/reject.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"

namespace ndloom::io {
namespace {

using Positions = std::vector<std::int64_t>;

Shape part_of(const Shape& shape, std::size_t begin, std::size_t end) {
  return {shape.begin() + begin, shape.begin() + end};
}

[[noreturn]] void reject_parts(const Shape& shape, const Tensor& indices, const Tensor& values) {
  corrupt("a sparse tensor of shape {} has indices of shape {} and values of shape {}", shape,
          indices.shape(), values.shape());
}

std::int64_t checked_index(std::int64_t index, std::int64_t length) {
  if (index < 0 || index >= length) {
    corrupt("a sparse tensor has the index {} along an axis of length {}", index, length);
  }
  return index;
}

/// Indices may be broadcast views, so the copies made of them are claimed by their size.
void claim_indices(Loader& loader, const Tensor& indices) {
  if (!is_integer(indices.dtype())) corrupt("a sparse tensor's indices are {}", indices.dtype());
  loader.budget().claim_bytes(indices.size() * itemsize(DType::Int64));
}

/// `locate` gives the row-major position, over the first `sparse_axes`, of each slice of `values`.
Tensor densify(Loader& loader, const Shape& shape, std::size_t sparse_axes, const Tensor& values,
               std::function<Positions()> locate) {
  Tensor dense = loader.blank(shape, values.dtype());
  const std::int64_t width = product(part_of(shape, sparse_axes, shape.size()));
  loader.budget().claim_bytes(values.size() * (itemsize(values.dtype()) + itemsize(DType::Int64)));
  loader.warn("a sparse tensor was made dense");
  loader.afterwards([dense, values, width, locate = std::move(locate)] {
    dense.assign(false);
    if (values.size() == 0) return;
    const Positions positions = locate();
    index_put(dense.reshape({-1, width}), {tensor(positions)}, values.reshape({-1, width}), true);
  });
  return dense;
}

/// The lengths of a compressed tensor. `major` is the compressed axis, and both count blocks.
struct Grid {
  std::int64_t batches = 1;
  std::int64_t stored = 0;
  std::int64_t major = 0;
  std::int64_t minor = 0;
  std::int64_t block_rows = 1;
  std::int64_t block_columns = 1;
  bool by_columns = false;

  void add_block(Positions& positions, std::int64_t batch, std::int64_t line,
                 std::int64_t index) const {
    const std::int64_t rows = (by_columns ? minor : major) * block_rows;
    const std::int64_t columns = (by_columns ? major : minor) * block_columns;
    const std::int64_t top = batch * rows + (by_columns ? index : line) * block_rows;
    const std::int64_t left = (by_columns ? line : index) * block_columns;
    for (std::int64_t row = top; row < top + block_rows; ++row) {
      for (std::int64_t column = left; column < left + block_columns; ++column) {
        positions.push_back(row * columns + column);
      }
    }
  }

  Positions locate(const Positions& pointers, const Positions& indices) const {
    Positions positions;
    for (std::int64_t batch = 0; batch < batches; ++batch) {
      const std::int64_t* starts = &pointers[batch * (major + 1)];
      if (starts[0] != 0 || starts[major] != stored ||
          !std::is_sorted(starts, starts + major + 1)) {
        corrupt("a sparse tensor's pointers do not rise from 0 to its {} values", stored);
      }
      for (std::int64_t line = 0; line < major; ++line) {
        for (std::int64_t at = starts[line]; at < starts[line + 1]; ++at) {
          add_block(positions, batch, line, checked_index(indices[batch * stored + at], minor));
        }
      }
    }
    return positions;
  }
};

}  // namespace

Tensor from_coordinates(Loader& loader, const Shape& shape, const Tensor& indices,
                        const Tensor& values) {
  if (indices.ndim() != 1 && indices.ndim() != 2) reject_parts(shape, indices, values);
  const std::size_t axes = indices.ndim() == 1 ? 1 : indices.shape(0);
  if (axes > shape.size()) reject_parts(shape, indices, values);
  const std::int64_t stored = indices.shape(-1);
  Shape expected{stored};
  for (std::size_t axis = axes; axis < shape.size(); ++axis) expected.push_back(shape[axis]);
  if (values.shape() != expected && (stored != 0 || values.size() != 0)) {
    reject_parts(shape, indices, values);
  }
  claim_indices(loader, indices);
  return densify(loader, shape, axes, values, [=] {
    const Positions coordinates = indices.to_vector<std::int64_t>();
    Positions positions(stored, 0);
    for (std::size_t axis = 0; axis < axes; ++axis) {
      for (std::int64_t at = 0; at < stored; ++at) {
        positions[at] = positions[at] * shape[axis] +
                        checked_index(coordinates[axis * stored + at], shape[axis]);
      }
    }
    return positions;
  });
}

Tensor from_compressed(Loader& loader, const Shape& shape, const Compressed& parts) {
  const auto check = [&](bool holds) {
    if (!holds) reject_parts(shape, parts.indices, parts.values);
  };
  checked_bytes(shape, parts.values.dtype());
  const std::size_t rank = parts.indices.shape().size();
  check(rank >= 1 && shape.size() > rank);
  const Shape batch = part_of(shape, 0, rank - 1);
  Grid grid{product(batch), parts.indices.shape(-1)};
  grid.by_columns = parts.by_columns;

  Shape expected = batch;
  expected.push_back(grid.stored);
  check(parts.indices.shape() == expected);
  if (parts.in_blocks) {
    check(parts.values.shape().size() >= rank + 2);
    expected.push_back(grid.block_rows = parts.values.shape()[rank]);
    expected.push_back(grid.block_columns = parts.values.shape()[rank + 1]);
    check(grid.block_rows > 0 && shape[rank - 1] % grid.block_rows == 0);
    check(grid.block_columns > 0 && shape[rank] % grid.block_columns == 0);
  }
  for (std::size_t axis = rank + 1; axis < shape.size(); ++axis) expected.push_back(shape[axis]);
  check(parts.values.shape() == expected);

  grid.major = shape[rank - 1] / grid.block_rows;
  grid.minor = shape[rank] / grid.block_columns;
  if (parts.by_columns) std::swap(grid.major, grid.minor);
  // MXNet leaves out the pointers of an array that was never filled.
  check(parts.values.size() == 0 || parts.pointers.size() == grid.batches * (grid.major + 1));
  claim_indices(loader, parts.pointers);
  claim_indices(loader, parts.indices);
  return densify(loader, shape, rank + 1, parts.values, [=] {
    return grid.locate(parts.pointers.to_vector<std::int64_t>(),
                       parts.indices.to_vector<std::int64_t>());
  });
}

}  // namespace ndloom::io
