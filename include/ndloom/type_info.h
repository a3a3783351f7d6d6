#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "ndloom/tensor.h"

// Questions about dtypes.
namespace ndloom {

/// The limits of a floating-point dtype.
struct FloatInfo {
  int bits;
  double eps;
  double max;
  double min;
  double smallest_normal;
  DType dtype;
};
/// For a complex dtype, those of its parts.
FloatInfo finfo(DType dtype);

/// The limits of an integer dtype.
struct IntegerInfo {
  int bits;
  std::uint64_t max;
  std::int64_t min;
  DType dtype;
};
IntegerInfo iinfo(DType dtype);

/// `kind` is `bool`, `signed integer`, `unsigned integer`, `integral`, `real floating`, `complex
/// floating` or `numeric`.
bool isdtype(DType dtype, std::string_view kind);
/// Whether promotion alone leads from one dtype to the other, without a change of kind.
bool can_cast(DType from, DType to);

/// A tensor, a dtype or a plain number, as promotion sees it.
struct Promotable {
  Promotable(DType own) : dtype(own) {}
  Promotable(const Tensor& x) : dtype(x.dtype()) {}
  template <std::convertible_to<Scalar> T>
  Promotable(const T& number) : dtype(default_dtype(Scalar(number).kind())), is_number(true) {}

  DType dtype;
  bool is_number = false;
};
/// The dtype in which these would meet. At least one must not be a plain number.
DType result_type(std::span<const Promotable> operands);
template <std::convertible_to<Promotable>... Operands>
DType result_type(const Operands&... operands) {
  const std::initializer_list<Promotable> listed{operands...};
  return result_type(std::span(listed.begin(), listed.size()));
}

}  // namespace ndloom
