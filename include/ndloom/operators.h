#pragma once

#include <concepts>
#include <type_traits>

#include "ndloom/elementwise.h"

namespace ndloom {

/// Two operands of which at least one is a tensor, so that plain arithmetic is never captured.
template <class A, class B>
concept TensorOperands = (std::same_as<A, Tensor> || std::same_as<B, Tensor>) &&
                         std::convertible_to<A, Operand> && std::convertible_to<B, Operand>;

#define NDLOOM_OPERATOR(symbol, function)          \
  template <class A, class B>                      \
    requires TensorOperands<A, B>                  \
  Tensor operator symbol(const A& a, const B& b) { \
    return function(a, b);                         \
  }
#define NDLOOM_ARITHMETIC(symbol, function)                               \
  NDLOOM_OPERATOR(symbol, function)                                       \
  inline Tensor operator symbol## = (const Tensor& a, const Operand& b) { \
    return function(a, b, a);                                             \
  }                                                                       \
  inline Tensor operator symbol## = (Tensor && a, const Operand& b) {     \
    function(a, b, a);                                                    \
    detail::Choice::write_back(a, a);                                     \
    return a;                                                             \
  }
#define NDLOOM_EXPIRING(symbol, function)                                  \
  template <class A, class B>                                              \
    requires(std::same_as<A, Tensor> || std::same_as<B, Tensor>) &&        \
            TensorOperands<std::remove_cvref_t<A>, std::remove_cvref_t<B>> \
  Tensor operator symbol(A&& a, B&& b) {                                   \
    if constexpr (std::same_as<A, Tensor>) detail::expire(a);              \
    if constexpr (std::same_as<B, Tensor>) detail::expire(b);              \
    return function(a, b);                                                 \
  }

/// Each operator is the function beside it. A compound one, such as `+=`, writes in place.
NDLOOM_ARITHMETIC(+, add)
NDLOOM_ARITHMETIC(-, subtract)
NDLOOM_ARITHMETIC(*, multiply)
NDLOOM_ARITHMETIC(/, divide)
NDLOOM_ARITHMETIC(%, remainder)
NDLOOM_ARITHMETIC(&, bitwise_and)
NDLOOM_ARITHMETIC(|, bitwise_or)
NDLOOM_ARITHMETIC(^, bitwise_xor)
NDLOOM_OPERATOR(==, equal)
NDLOOM_OPERATOR(!=, not_equal)
NDLOOM_OPERATOR(<, less)
NDLOOM_OPERATOR(<=, less_equal)
NDLOOM_OPERATOR(>, greater)
NDLOOM_OPERATOR(>=, greater_equal)
/// A temporary operand's value is not stored for its sake.
NDLOOM_EXPIRING(+, add)
NDLOOM_EXPIRING(-, subtract)
NDLOOM_EXPIRING(*, multiply)
NDLOOM_EXPIRING(/, divide)

#undef NDLOOM_EXPIRING
#undef NDLOOM_ARITHMETIC
#undef NDLOOM_OPERATOR

inline Tensor operator-(const Tensor& x) { return negative(x); }
inline Tensor operator~(const Tensor& x) { return bitwise_invert(x); }
template <std::same_as<Tensor> T>
Tensor operator!(const T& x) {
  return logical_not(x);
}

}  // namespace ndloom
