#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

#include "ndloom/dtype.h"

namespace ndloom {

/// A plain number of any kind. Integers are held exactly, from -2^63 to 2^64 - 1.
class Scalar {
 public:
  Scalar() = default;
  template <std::integral T>
  Scalar(T value)
      : bits_(static_cast<std::uint64_t>(value)),
        kind_(std::is_same_v<T, bool> ? DTypeKind::Bool : DTypeKind::Integer),
        negative_(std::is_signed_v<T> && static_cast<std::int64_t>(value) < 0) {}
  template <std::floating_point T>
  Scalar(T value) : inexact_(static_cast<double>(value)), kind_(DTypeKind::Float) {}
  template <std::floating_point T>
  Scalar(std::complex<T> value) : inexact_(value), kind_(DTypeKind::Complex) {}

  DTypeKind kind() const { return kind_; }
  /// Whether this is a bool or an integer.
  bool is_exact() const { return kind_ <= DTypeKind::Integer; }
  bool is_negative() const { return is_exact() ? negative_ : inexact_.real() < 0; }
  /// Whether an integer dtype can hold this number's integer part. Other dtypes hold anything.
  bool fits(DType dtype) const;

  /// The number as a C++ type. Throws when an integer type cannot hold it.
  template <class T>
  T to() const {
    if constexpr (std::is_same_v<T, bool>) {
      return is_exact() ? bits_ != 0 : inexact_ != 0.0;
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(checked_bits(dtype_of<T>()));
    } else if constexpr (std::is_floating_point_v<T>) {
      if (!is_exact()) return static_cast<T>(inexact_.real());
      return negative_ ? static_cast<T>(static_cast<std::int64_t>(bits_)) : static_cast<T>(bits_);
    } else {
      using Part = typename T::value_type;
      return T(to<Part>(), static_cast<Part>(inexact_.imag()));
    }
  }

 private:
  std::uint64_t checked_bits(DType dtype) const;

  std::complex<double> inexact_;
  std::uint64_t bits_ = 0;
  DTypeKind kind_ = DTypeKind::Integer;
  bool negative_ = false;
};

/// The number as text.
std::string to_string(const Scalar& value);

}  // namespace ndloom
