#pragma once

#include <cmath>

/// The total of a norm is one double, although the squares of doubles span twice its range. It is
/// the sum of squares where that is safe, and elsewhere minus the root of that sum.
namespace ndloom::cpu::squares {

/// Between these, underflow has cost a sum no digits, and adding more such sums cannot overflow.
constexpr double kLeast = 0x1p-800;
constexpr double kMost = 0x1p800;
/// Tiny roots are kept times this, so that they are never subnormal.
constexpr double kLift = 0x1p100;

inline bool is_safe(double sum) { return sum >= kLeast && sum <= kMost; }

inline double root(double total) {
  return total < 0 ? -total * (total > -1 ? 1 / kLift : 1) : std::sqrt(total);
}

inline double of(double value) {
  const double square = value * value;
  if (square < kLeast) return -std::abs(value) * kLift;
  return square > kMost ? -std::abs(value) : square;
}

inline double add(double a, double b) {
  if (!(a < 0 || b < 0) || a == 0 || b == 0 || std::isnan(a + b)) return a + b;
  if (a <= -1 || b <= -1) return -std::hypot(root(a), root(b));
  if (a < 0 && b < 0) return -std::hypot(a, b);
  const double tiny = root(a < 0 ? a : b);
  return (a < 0 ? b : a) + tiny * tiny;
}

}  // namespace ndloom::cpu::squares
