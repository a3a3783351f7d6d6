#pragma once

#include <cstdint>
#include <string_view>

#include "io/stream/loader.h"

// The floats of one byte. ndloom has no dtype for them, and bfloat16 holds each of their values.
namespace ndloom::io {

struct Float8 {
  enum class Specials : std::uint8_t {
    /// The highest exponent is for infinities and NaNs.
    Ieee,
    /// There is no infinity, and the highest magnitude is NaN.
    HighestIsNan,
    /// There is no infinity, and what would be negative zero is NaN.
    NegativeZeroIsNan,
    /// There is no sign, zero or infinity, and the highest byte is NaN.
    PowersOfTwo,
  };

  std::string_view pytorch_name;
  std::string_view safetensors_name;
  int fraction_bits;
  int bias;
  Specials specials;
};

/// By either name. Null if there is none.
const Float8* find_float8(std::string_view name);

/// A bfloat16 tensor of the values that `bytes`, a contiguous tensor of uint8, encodes.
Tensor widen(Loader& loader, const Tensor& bytes, const Float8& type);

}  // namespace ndloom::io
