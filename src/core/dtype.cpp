#include "ndloom/dtype.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "core/promotion.h"

namespace ndloom {

std::string_view to_string(DType dtype) {
  static constexpr std::array<std::string_view, kDTypeCount> kNames{
      "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",    "uint32",
      "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};
  return kNames[static_cast<std::size_t>(dtype)];
}

DType promote(DType a, DType b, std::string_view operation) {
  if (a == b) return a;
  if (a > b) std::swap(a, b);
  if (a == DType::Float16 && b == DType::BFloat16) return DType::Float32;
  if (a == DType::Float64 && b == DType::Complex64) return DType::Complex128;
  if (!is_integer(a) || is_unsigned(a) || !is_unsigned(b)) return b;
  if (b == DType::UInt64) {
    fail(ErrorKind::DType, "{}: no dtype holds both {} and {}; convert one with astype", operation,
         a, b);
  }
  const int rank = static_cast<int>(b) - static_cast<int>(DType::UInt8);
  return std::max(a, static_cast<DType>(static_cast<int>(DType::Int16) + rank));
}

DType promote_types(DType a, DType b) { return promote(a, b, "promote_types"); }

}  // namespace ndloom
