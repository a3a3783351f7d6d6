#pragma once

#include <cstdint>

#include "io/stream/loader.h"

// Dense tensors from sparse ones. Each function warns, checks the shapes at once, and checks the
// indices when they have been read. Repeated positions add up.
namespace ndloom::io {

/// `indices` has a row for each of the leading axes and a column for each stored slice, or is a
/// vector if there is one such axis.
Tensor from_coordinates(Loader& loader, const Shape& shape, const Tensor& indices,
                        const Tensor& values);

/// Compressed rows or columns, of elements or of blocks. Any leading axes of the parts are batches.
struct Compressed {
  Tensor pointers;
  Tensor indices;
  Tensor values;
  bool by_columns = false;
  bool in_blocks = false;
};
Tensor from_compressed(Loader& loader, const Shape& shape, const Compressed& parts);

}  // namespace ndloom::io
