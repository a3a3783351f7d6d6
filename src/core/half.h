#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "ndloom/dtype.h"

// The conversions are free of branches so that loops over them vectorise.
namespace ndloom {

/// IEEE binary16, for storage only.
struct Float16 {
  static constexpr DType kDType = DType::Float16;
  std::uint16_t bits;

  [[gnu::always_inline]] static Float16 from_float(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t size = word & 0x7fffffffU;
    // Adding one half leaves a subnormal's rounded significand in the low bits.
    const std::uint32_t tiny =
        std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) - 0x3f000000U;
    const std::uint32_t normal = (size - 0x38000000U + 0xfffU + ((size >> 13) & 1U)) >> 13;
    const std::uint32_t huge = size > 0x7f800000U ? 0x7e00U : 0x7c00U;
    const std::uint32_t finite = size < 0x38800000U ? tiny : normal;
    const std::uint32_t rounded = size >= 0x47800000U ? huge : finite;
    return {static_cast<std::uint16_t>(rounded | ((word >> 16) & 0x8000U))};
  }

  [[gnu::always_inline]] float to_float() const {
    const std::uint32_t size = bits & 0x7fffU;
    const auto tiny =
        std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(size)) * 0x1p-24F);
    const std::uint32_t rebiased = (size << 13) + (size >= 0x7c00U ? 0x70000000U : 0x38000000U);
    return std::bit_cast<float>((size < 0x400U ? tiny : rebiased) | ((bits & 0x8000U) << 16));
  }
};

/// The upper half of a float32, for storage only.
struct BFloat16 {
  static constexpr DType kDType = DType::BFloat16;
  std::uint16_t bits;

  [[gnu::always_inline]] static BFloat16 from_float(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t rounded = word + 0x7fffU + ((word >> 16) & 1U);
    const bool nan = (word & 0x7fffffffU) > 0x7f800000U;
    return {static_cast<std::uint16_t>((nan ? word | 0x400000U : rounded) >> 16)};
  }

  [[gnu::always_inline]] float to_float() const {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16);
  }
};

/// Rounds to a float whose last bit is set if anything was lost, so that rounding it again to a
/// half type gives what rounding once would.
[[gnu::always_inline]] inline float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const auto back = static_cast<double>(nearest);
  const std::uint32_t overshot = std::fabs(back) > std::fabs(value) ? 1U : 0U;
  const std::uint32_t inexact = back != value ? 1U : 0U;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(nearest) - overshot) | inexact);
}

}  // namespace ndloom
