#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace ndloom {

/// The type of a tensor's elements.
enum class DType : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
};
inline constexpr std::size_t kDTypeCount = 15;

/// Families of dtypes, in the order that promotion climbs.
enum class DTypeKind : std::uint8_t { Bool, Integer, Float, Complex };

/// Which family a dtype belongs to. The half types are float16 and bfloat16.
constexpr DTypeKind kind_of(DType dtype) {
  if (dtype >= DType::Complex64) return DTypeKind::Complex;
  if (dtype >= DType::Float16) return DTypeKind::Float;
  return dtype == DType::Bool ? DTypeKind::Bool : DTypeKind::Integer;
}
constexpr bool is_integer(DType dtype) { return kind_of(dtype) == DTypeKind::Integer; }
constexpr bool is_unsigned(DType dtype) { return dtype >= DType::UInt8 && dtype <= DType::UInt64; }
constexpr bool is_float(DType dtype) { return kind_of(dtype) == DTypeKind::Float; }
constexpr bool is_half(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }
constexpr bool is_complex(DType dtype) { return dtype >= DType::Complex64; }
/// Floating point, real or complex: the dtypes that can have a gradient.
constexpr bool is_inexact(DType dtype) { return dtype >= DType::Float16; }

/// Bytes in one element.
constexpr std::int64_t itemsize(DType dtype) {
  constexpr std::array<std::uint8_t, kDTypeCount> kSizes{1, 1, 2, 4, 8, 1, 2, 4,
                                                         8, 2, 2, 4, 8, 8, 16};
  return kSizes[static_cast<std::size_t>(dtype)];
}

/// The dtype of a complex dtype's parts; any other dtype itself.
constexpr DType real_dtype(DType dtype) {
  if (dtype == DType::Complex64) return DType::Float32;
  return dtype == DType::Complex128 ? DType::Float64 : dtype;
}

/// The dtype given to plain numbers of a kind: bool, int64, float32 or complex64.
constexpr DType default_dtype(DTypeKind kind) {
  constexpr std::array kDefaults{DType::Bool, DType::Int64, DType::Float32, DType::Complex64};
  return kDefaults[static_cast<std::size_t>(kind)];
}

/// NumPy's name for the dtype, such as `float32`.
std::string_view to_string(DType dtype);

/// The dtype in which two tensors meet. Throws for uint64 with a signed integer, which have none.
DType promote_types(DType a, DType b);

/// The dtype that stores the C++ type T.
template <class T>
consteval DType dtype_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::Bool;
  } else if constexpr (std::is_integral_v<T>) {
    const int wider = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
    return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? DType::Int8 : DType::UInt8) +
                              wider);
  } else if constexpr (std::is_same_v<T, float>) {
    return DType::Float32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::Float64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return DType::Complex64;
  } else if constexpr (std::is_same_v<T, std::complex<double>>) {
    return DType::Complex128;
  } else {
    return T::kDType;
  }
}

}  // namespace ndloom
