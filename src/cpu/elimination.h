#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <utility>

// Gaussian elimination for matrices so small that a call of LAPACK would cost more than their work.
// They are square and column-major, and pivots count from one, as in LAPACK.
namespace ndloom::cpu::elimination {

inline constexpr int kLargestSide = 8;

/// Leaves both factors in `a`. False if a pivot is zero.
template <class T>
bool factor(T* a, int n, int* pivots) {
  bool is_regular = true;
  for (int step = 0; step < n; ++step) {
    T* column = a + step * n;
    int best = step;
    for (int row = step + 1; row < n; ++row) {
      best = std::abs(column[row]) > std::abs(column[best]) ? row : best;
    }
    pivots[step] = best + 1;
    for (int j = 0; j < n; ++j) std::swap(a[j * n + step], a[j * n + best]);
    is_regular &= column[step] != 0;
    for (int row = step + 1; row < n && column[step] != 0; ++row) {
      column[row] /= column[step];
      for (int j = step + 1; j < n; ++j) a[j * n + row] -= column[row] * a[j * n + step];
    }
  }
  return is_regular;
}

/// Solves for `count` columns in place, side by side so that no step waits for the one before.
template <class T>
void substitute(const T* factors, int n, const int* pivots, T* b, std::ptrdiff_t count) {
  T* const end = b + count * n;
  const auto subtract = [&](int row, int step) {
    for (T* x = b; x < end; x += n) x[row] -= factors[step * n + row] * x[step];
  };
  for (int step = 0; step < n; ++step) {
    for (T* x = b; x < end; x += n) std::swap(x[step], x[pivots[step] - 1]);
  }
  for (int step = 0; step < n; ++step) {
    for (int row = step + 1; row < n; ++row) subtract(row, step);
  }
  for (int step = n; step-- > 0;) {
    for (T* x = b; x < end; x += n) x[step] /= factors[step * n + step];
    for (int row = 0; row < step; ++row) subtract(row, step);
  }
}

/// The largest sum of a column's magnitudes; infinite if any is not finite.
template <class T>
auto column_norm(const T* a, std::ptrdiff_t n, std::ptrdiff_t columns) {
  using Real = decltype(std::abs(T{}));
  Real norm = 0;
  for (const T* column = a; column < a + columns * n; column += n) {
    Real total = 0;
    std::ptrdiff_t i = 0;
    // One long sum would wait for each addition.
    for (; i + 4 <= n; i += 4) {
      total += (std::abs(column[i]) + std::abs(column[i + 1])) +
               (std::abs(column[i + 2]) + std::abs(column[i + 3]));
    }
    for (; i < n; ++i) total += std::abs(column[i]);
    norm = std::isnan(total) ? std::numeric_limits<Real>::infinity() : std::max(norm, total);
  }
  return norm;
}

/// As `lapack::solve`. With the side a constant, the loops unroll.
template <class T, int kSide>
[[gnu::flatten]] double solve_of_side(T* a, int count, T* b) {
  const T norm = column_norm(a, kSide, kSide);
  std::array<int, kSide> pivots;
  if (!factor(a, kSide, pivots.data())) return -1;
  substitute(a, kSide, pivots.data(), b, count);
  if (!std::isfinite(norm)) return 1;
  // Scaled by the norm, the inverse stays in range unless the condition number does not.
  std::array<T, std::size_t{kSide} * kSide> inverse{};
  for (int i = 0; i < kSide; ++i) inverse[i * (kSide + 1)] = norm;
  substitute(a, kSide, pivots.data(), inverse.data(), kSide);
  return 1 / static_cast<double>(column_norm(inverse.data(), kSide, kSide));
}

template <class T, int kSide = 1>
double solve(T* a, int n, int count, T* b) {
  if constexpr (kSide < kLargestSide) {
    if (n > kSide) return solve<T, kSide + 1>(a, n, count, b);
  }
  return solve_of_side<T, kSide>(a, count, b);
}

}  // namespace ndloom::cpu::elimination
