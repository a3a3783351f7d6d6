#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/kernels.h"

// Large real factorisations, by blocks of columns that the pool shares out. LAPACK factors only the
// narrow panels, each as soon as it is ready and while the other blocks are still being updated.
// Matrices are square and column-major.
namespace ndloom::cpu::blocked {

inline constexpr std::int64_t kBlock = 64;
/// Below this side, LAPACK on one thread is as quick.
inline constexpr std::int64_t kLeastSide = 3 * kBlock;

/// A copy of a triangle as `kernels().substitute` reads it.
template <class T>
class Triangle {
 public:
  Triangle() = default;
  Triangle(const T* a, std::int64_t side, std::int64_t pitch, bool is_upper, bool unit_diagonal)
      : is_upper_(is_upper) {
    constexpr std::int64_t kRows = kMatmulRowUnit;
    const std::int64_t padded = round_up(side, kRows);
    strips_.resize(padded * (padded + kRows) / 2);
    const T* const corner = is_upper ? a + (side - 1) * (pitch + 1) : a;
    const std::int64_t step = is_upper ? -1 : 1;
    for (std::int64_t column = 0; column < padded; ++column) {
      for (std::int64_t first = column - column % kRows; first < padded; first += kRows) {
        T* const to = &strips_[first * (first + kRows) / 2 + column * kRows];
        const auto at = [&](std::int64_t row) { return corner[(column * pitch + row) * step]; };
        if (first > column && first + kRows <= side) {
          for (std::int64_t i = 0; i < kRows; ++i) to[i] = at(first + i);
          continue;
        }
        for (std::int64_t row = std::max(first, column); row < first + kRows; ++row) {
          const bool is_read = row < side && (row > column || !unit_diagonal);
          to[row - first] = is_read ? at(row) : static_cast<T>(row == column);
        }
      }
    }
  }

  PackedTriangle packed() const { return {strips_.data(), is_upper_}; }

 private:
  std::vector<T> strips_;
  bool is_upper_ = false;
};

template <class T>
void substitute(std::span<const PackedTriangle> triangles, std::int64_t side, std::int64_t columns,
                T* b, std::int64_t b_row, std::int64_t b_column) {
  for (std::int64_t first = 0; first < columns; first += kBlock) {
    kernels().substitute[dtype_of<T>()]({triangles, side, std::min(kBlock, columns - first),
                                         b + first * b_column, b_row, b_column});
  }
}

/// Exchanges rows of `columns` columns as the pivots from `begin` to `end` say.
template <class T>
void exchange_rows(T* a, std::int64_t n, std::int64_t columns, const int* pivots,
                   std::int64_t begin, std::int64_t end) {
  for (T* column = a; column < a + columns * n; column += n) {
    for (std::int64_t row = begin; row < end; ++row)
      std::swap(column[row], column[pivots[row] - 1]);
  }
}

/// Calls `factor(first, width)` on each block of columns, after `update(triangle, done, first,
/// width)` with what `factor` returned for each earlier block, which starts at `done`.
template <class Factor, class Update>
void eliminate(std::int64_t n, const Factor& factor, const Update& update) {
  auto triangle = factor(0, kBlock);
  for (std::int64_t done = 0; done + kBlock < n; done += kBlock) {
    decltype(triangle) next;
    ThreadPool::instance().for_each(ceil_div(n - done, kBlock) - 1, [&](std::int64_t index) {
      const std::int64_t first = done + (index + 1) * kBlock;
      const std::int64_t width = std::min(kBlock, n - first);
      update(triangle, done, first, width);
      if (index == 0) next = factor(first, width);
    });
    triangle = std::move(next);
  }
}

/// Takes `left @ right` from `width` columns at `to`. `left` is `rows` by `kBlock`.
template <class T>
void subtract_product(T* to, std::int64_t n, std::int64_t rows, std::int64_t width, const T* left,
                      const T* right, std::int64_t right_row, std::int64_t right_column) {
  MatmulTile transposed{width, rows, kBlock, right, right_column, right_row, left, n, 1, to, n};
  transposed.subtracts = true;
  kernels().matmul[dtype_of<T>()](transposed);
}

/// As getrf. `factor_panel(corner, rows, columns, pivots)` is that too.
template <class T, class FactorPanel>
void lu(T* a, std::int64_t n, int* pivots, const FactorPanel& factor_panel) {
  const auto factor = [&](std::int64_t first, std::int64_t width) {
    T* const corner = a + first * (n + 1);
    factor_panel(corner, static_cast<int>(n - first), static_cast<int>(width), pivots + first);
    for (std::int64_t i = first; i < first + width; ++i) pivots[i] += static_cast<int>(first);
    return Triangle<T>(corner, width, n, false, true);
  };
  eliminate(
      n, factor,
      [&](const Triangle<T>& lower, std::int64_t done, std::int64_t first, std::int64_t width) {
        exchange_rows(a + first * n, n, width, pivots, done, done + kBlock);
        T* const upper = a + first * n + done;
        substitute(std::array{lower.packed()}, kBlock, width, upper, 1, n);
        subtract_product(upper + kBlock, n, n - done - kBlock, width, a + done * (n + 1) + kBlock,
                         upper, 1, n);
      });
  ThreadPool::instance().for_each((n - 1) / kBlock, [&](std::int64_t block) {
    exchange_rows(a + block * kBlock * n, n, kBlock, pivots, (block + 1) * kBlock, n);
  });
}

/// As potrf for the lower triangle, but the upper one is spoilt. `factor_corner(corner, side)` is
/// potrf.
template <class T, class FactorCorner>
int cholesky(T* a, std::int64_t n, const FactorCorner& factor_corner) {
  int failed_minor = 0;
  // Each block returns whether all so far are finished.
  const auto factor = [&](std::int64_t first, std::int64_t width) {
    if (failed_minor != 0) return false;
    T* const corner = a + first * (n + 1);
    if (const int minor = factor_corner(corner, static_cast<int>(width))) {
      failed_minor = static_cast<int>(first) + minor;
      return false;
    }
    const Triangle<T> lower(corner, width, n, false, false);
    substitute(std::array{lower.packed()}, width, n - first - width, corner + width, n, 1);
    return true;
  };
  eliminate(n, factor,
            [&](bool is_definite, std::int64_t done, std::int64_t first, std::int64_t width) {
              const T* const left = a + done * n + first;
              if (is_definite)
                subtract_product(a + first * (n + 1), n, n - first, width, left, left, n, 1);
            });
  return failed_minor;
}

}  // namespace ndloom::cpu::blocked
