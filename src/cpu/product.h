#pragma once

#include <cstdint>
#include <optional>

#include "core/array.h"
#include "core/packed_weights.h"
#include "cpu/kernels.h"

namespace ndloom::cpu {

/// A float matrix of `k` rows and `n` columns, laid out once to be the right operand of many
/// products. They have the same bits as `kernels().matmul` gives with the matrix itself.
class Panels {
 public:
  /// The panels that the cache of packed weights holds, if any.
  static std::optional<Panels> find(const Array& matrix);
  static Panels find_or_make(const Array& matrix);

  /// Makes `tile.n` columns from `column`, a multiple of `kMatmulColumnUnit`, the tile's `b`.
  void supply(MatmulTile& tile, std::int64_t column = 0) const;

 private:
  using Source = Packed (*)(const Array&, const Packing&, Pack);

  Panels(const Array& matrix, Source source);

  DType dtype_;
  std::int64_t depth_;
  Packed packed_;
};

}  // namespace ndloom::cpu
