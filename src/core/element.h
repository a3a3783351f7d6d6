#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "core/half.h"
#include "ndloom/dtype.h"
#include "ndloom/scalar.h"

// Between run-time dtypes and the C++ types that store them.
namespace ndloom {

/// In the order of `DType`.
using ElementTypes = std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                                std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, Float16,
                                BFloat16, float, double, std::complex<float>, std::complex<double>>;
template <DType kDType>
using TypeOf = std::tuple_element_t<static_cast<std::size_t>(kDType), ElementTypes>;

template <class T>
inline constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;
template <class T>
inline constexpr bool kIsComplex = is_complex(dtype_of<T>());

/// Calls `visitor(std::type_identity<T>{})` for the type T that stores `dtype`.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::Bool: return visitor(std::type_identity<bool>{});
    case DType::Int8: return visitor(std::type_identity<std::int8_t>{});
    case DType::Int16: return visitor(std::type_identity<std::int16_t>{});
    case DType::Int32: return visitor(std::type_identity<std::int32_t>{});
    case DType::Int64: return visitor(std::type_identity<std::int64_t>{});
    case DType::UInt8: return visitor(std::type_identity<std::uint8_t>{});
    case DType::UInt16: return visitor(std::type_identity<std::uint16_t>{});
    case DType::UInt32: return visitor(std::type_identity<std::uint32_t>{});
    case DType::UInt64: return visitor(std::type_identity<std::uint64_t>{});
    case DType::Float16: return visitor(std::type_identity<Float16>{});
    case DType::BFloat16: return visitor(std::type_identity<BFloat16>{});
    case DType::Float32: return visitor(std::type_identity<float>{});
    case DType::Float64: return visitor(std::type_identity<double>{});
    case DType::Complex64: return visitor(std::type_identity<std::complex<float>>{});
    case DType::Complex128: break;
  }
  return visitor(std::type_identity<std::complex<double>>{});
}

/// One element as it lies in memory.
struct Element {
  alignas(8) std::array<std::byte, 16> bytes{};
  DType dtype = DType::Bool;
};

/// Throws, naming `operation`, if `dtype` cannot hold `value`.
Element encode(const Scalar& value, DType dtype, std::string_view operation);
Scalar decode(const void* element, DType dtype);

}  // namespace ndloom
