#include "ndloom/type_info.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/fail.h"
#include "core/promotion.h"

namespace ndloom {

FloatInfo finfo(DType dtype) {
  if (!is_inexact(dtype)) fail(ErrorKind::Value, "finfo: {} is not a floating-point dtype", dtype);
  const DType part = real_dtype(dtype);
  const int bits = 8 * static_cast<int>(itemsize(part));
  const int exponent_bits = part == DType::Float16 ? 5 : part == DType::Float64 ? 11 : 8;
  const int largest_exponent = (1 << (exponent_bits - 1)) - 1;
  const double eps = std::ldexp(1.0, exponent_bits + 1 - bits);
  const double largest = std::ldexp(2 - eps, largest_exponent);
  return {bits, eps, largest, -largest, std::ldexp(1.0, 1 - largest_exponent), part};
}

IntegerInfo iinfo(DType dtype) {
  if (!is_integer(dtype)) fail(ErrorKind::Value, "iinfo: {} is not an integer dtype", dtype);
  const int bits = 8 * static_cast<int>(itemsize(dtype));
  const std::uint64_t ones = ~std::uint64_t{0} >> (64 - bits);
  if (is_unsigned(dtype)) return {bits, ones, 0, dtype};
  return {bits, ones / 2, -static_cast<std::int64_t>(ones / 2) - 1, dtype};
}

bool isdtype(DType dtype, std::string_view kind) {
  if (kind == "bool") return dtype == DType::Bool;
  if (kind == "signed integer") return is_integer(dtype) && !is_unsigned(dtype);
  if (kind == "unsigned integer") return is_unsigned(dtype);
  if (kind == "integral") return is_integer(dtype);
  if (kind == "real floating") return is_float(dtype);
  if (kind == "complex floating") return is_complex(dtype);
  if (kind == "numeric") return dtype != DType::Bool;
  fail(
      ErrorKind::Value,
      "isdtype: '{}' is not one of 'bool', 'signed integer', 'unsigned integer', 'integral', 'real "
      "floating', 'complex floating', 'numeric'",
      kind);
}

bool can_cast(DType from, DType to) {
  if (std::min(kind_of(from), DTypeKind::Float) != std::min(kind_of(to), DTypeKind::Float))
    return false;
  const bool has_no_meeting =
      (from == DType::UInt64 || to == DType::UInt64) && is_unsigned(from) != is_unsigned(to);
  return !has_no_meeting && promote_types(from, to) == to;
}

DType result_type(std::span<const Promotable> operands) {
  std::optional<DType> strong;
  DTypeKind numbers = DTypeKind::Bool;
  for (const Promotable& operand : operands) {
    if (operand.is_number) {
      numbers = std::max(numbers, kind_of(operand.dtype));
    } else {
      strong = promote(strong.value_or(operand.dtype), operand.dtype, "result_type");
    }
  }
  if (!strong) fail(ErrorKind::Value, "result_type: there must be at least one tensor or dtype");
  return promote_with_number(*strong, numbers);
}

}  // namespace ndloom
