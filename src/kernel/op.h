#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernel/op_table.h"
#include "ndloom/dtype.h"

namespace ndloom::kernel {

enum class Op : std::uint8_t {
#define NDLOOM_ROW(Name, ...) Name,
  NDLOOM_ELEMENTWISE_OPS(NDLOOM_ROW)
#undef NDLOOM_ROW
};

inline constexpr std::size_t kMaxArity = 3;

/// One bit for each `DTypeKind`.
using KindSet = unsigned;
inline constexpr KindSet kBools = 1;
inline constexpr KindSet kIntegers = 2;
inline constexpr KindSet kFloats = 4;
inline constexpr KindSet kComplexes = 8;
inline constexpr KindSet kExact = kBools | kIntegers;
inline constexpr KindSet kInexact = kFloats | kComplexes;
inline constexpr KindSet kReals = kIntegers | kFloats;
inline constexpr KindSet kOrdered = kBools | kReals;
inline constexpr KindSet kNumbers = kIntegers | kInexact;
inline constexpr KindSet kAnyKind = kExact | kInexact;

/// The result's dtype, given the one that the operation computes in.
enum class ResultRule : std::uint8_t { Same, Bool, Real };

struct OpInfo {
  std::string_view name;
  std::size_t arity;
  KindSet accepted;
  ResultRule result;
  std::string_view summary;

  constexpr bool accepts(DType dtype) const {
    return ((accepted >> static_cast<unsigned>(kind_of(dtype))) & 1U) != 0;
  }
  constexpr DType result_dtype(DType operands) const {
    if (result == ResultRule::Bool) return DType::Bool;
    return result == ResultRule::Real ? real_dtype(operands) : operands;
  }
};

inline constexpr std::array kOps{
#define NDLOOM_ROW(Name, name, arity, accepted, result, summary, ...) \
  OpInfo{#name, arity, accepted, ResultRule::result, summary},
    NDLOOM_ELEMENTWISE_OPS(NDLOOM_ROW)
#undef NDLOOM_ROW
};

/// The first rows, each of which is a function in C++ and in Python.
inline constexpr auto kPublicOpCount = static_cast<std::size_t>(Op::Gelu);

constexpr const OpInfo& info(Op op) { return kOps[static_cast<std::size_t>(op)]; }

/// `where`'s first argument is a bool, whatever dtype the others meet in.
constexpr bool is_condition(Op op, std::size_t argument) {
  return op == Op::Where && argument == 0;
}
constexpr DType argument_dtype(Op op, std::size_t argument, DType operands) {
  return is_condition(op, argument) ? DType::Bool : operands;
}

enum class ReduceOp : std::uint8_t { Sum, Mean, Norm, Prod, Max, Min, ArgMax, ArgMin };
inline constexpr std::array<std::string_view, 8> kReduceNames{"sum", "mean", "norm",   "prod",
                                                              "max", "min",  "argmax", "argmin"};

constexpr std::string_view to_string(ReduceOp op) {
  return kReduceNames[static_cast<std::size_t>(op)];
}
constexpr bool finds_position(ReduceOp op) { return op >= ReduceOp::ArgMax; }
/// As against picking one of the elements.
constexpr bool accumulates(ReduceOp op) { return op <= ReduceOp::Prod; }

}  // namespace ndloom::kernel
