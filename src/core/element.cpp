#include "core/element.h"

#include <cmath>
#include <cstring>

#include "core/fail.h"

namespace ndloom {

bool Scalar::fits(DType dtype) const {
  if (!is_integer(dtype)) return true;
  const int bits = 8 * static_cast<int>(itemsize(dtype)) - (is_unsigned(dtype) ? 0 : 1);
  if (!is_exact()) {
    const double whole = std::trunc(inexact_.real());
    const double limit = std::ldexp(1.0, bits);
    return whole < limit && whole >= (is_unsigned(dtype) ? 0.0 : -limit);
  }
  if (negative_ && is_unsigned(dtype)) return false;
  return bits == 64 || ((negative_ ? ~bits_ : bits_) >> bits) == 0;
}

std::uint64_t Scalar::checked_bits(DType dtype) const {
  if (!fits(dtype)) fail(ErrorKind::Overflow, "item: {} does not fit in {}", *this, dtype);
  if (is_exact()) return bits_;
  const double value = inexact_.real();
  return value < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value))
                   : static_cast<std::uint64_t>(value);
}

std::string to_string(const Scalar& value) {
  switch (value.kind()) {
    case DTypeKind::Bool: return value.to<bool>() ? "True" : "False";
    case DTypeKind::Integer:
      return value.is_negative() ? std::to_string(value.to<std::int64_t>())
                                 : std::to_string(value.to<std::uint64_t>());
    case DTypeKind::Float: return text("{}", value.to<double>());
    case DTypeKind::Complex: break;
  }
  const auto parts = value.to<std::complex<double>>();
  return text("({}{:+}j)", parts.real(), parts.imag());
}

Element encode(const Scalar& value, DType dtype, std::string_view operation) {
  if (value.kind() == DTypeKind::Complex && !is_complex(dtype) && dtype != DType::Bool) {
    fail(ErrorKind::DType, "{}: the complex number {} cannot become {}", operation, value, dtype);
  }
  if (!value.fits(dtype)) {
    fail(ErrorKind::Overflow, "{}: {} does not fit in {}", operation, value, dtype);
  }
  Element element{.dtype = dtype};
  visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    T converted;
    if constexpr (kIsHalf<T>) {
      converted = T::from_float(round_to_odd(value.to<double>()));
    } else {
      converted = value.to<T>();
    }
    std::memcpy(element.bytes.data(), &converted, sizeof(T));
  });
  return element;
}

Scalar decode(const void* element, DType dtype) {
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) -> Scalar {
    T value;
    std::memcpy(static_cast<void*>(&value), element, sizeof(T));
    if constexpr (kIsHalf<T>) {
      return value.to_float();
    } else {
      return value;
    }
  });
}

}  // namespace ndloom
