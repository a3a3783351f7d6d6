#include "io/formats/float8.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/half.h"
#include "core/thread_pool.h"

namespace ndloom::io {
namespace {

using Specials = Float8::Specials;

constexpr auto kFloat8Types = std::to_array<Float8>({
    {"torch.float8_e4m3fn", "F8_E4M3", 3, 7, Specials::HighestIsNan},
    {"torch.float8_e4m3fnuz", "F8_E4M3FNUZ", 3, 8, Specials::NegativeZeroIsNan},
    {"torch.float8_e5m2", "F8_E5M2", 2, 15, Specials::Ieee},
    {"torch.float8_e5m2fnuz", "F8_E5M2FNUZ", 2, 16, Specials::NegativeZeroIsNan},
    {"torch.float8_e8m0fnu", "F8_E8M0", 0, 127, Specials::PowersOfTwo},
});

constexpr int kSign = 0x80;
constexpr int kMagnitude = 0x7f;
constexpr int kCodes = 256;

float decode(int code, const Float8& type) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  if (type.specials == Specials::PowersOfTwo) {
    return code == kCodes - 1 ? kNan : std::ldexp(1.F, code - type.bias);
  }
  if (type.specials == Specials::NegativeZeroIsNan && code == kSign) return kNan;
  if (type.specials == Specials::HighestIsNan && (code & kMagnitude) == kMagnitude) return kNan;
  const float sign = (code & kSign) != 0 ? -1.F : 1.F;
  const int one = 1 << type.fraction_bits;
  const int exponent = (code & kMagnitude) / one;
  const int fraction = code % one;
  if (type.specials == Specials::Ieee && exponent == kMagnitude / one) {
    return fraction != 0 ? kNan : sign * std::numeric_limits<float>::infinity();
  }
  return sign * std::ldexp(static_cast<float>(exponent == 0 ? fraction : one + fraction),
                           std::max(exponent, 1) - type.bias - type.fraction_bits);
}

void decode_all(const Tensor& bytes, const Tensor& wide, const Float8& type) {
  constexpr std::int64_t kGrain = 1 << 20;
  std::array<BFloat16, kCodes> values{};
  for (int code = 0; code < kCodes; ++code) values[code] = BFloat16::from_float(decode(code, type));
  const auto* from = reinterpret_cast<const std::uint8_t*>(array_of(bytes).data());
  auto* to = reinterpret_cast<BFloat16*>(array_of(wide).data());
  parallel_for(bytes.size(), kGrain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t at = begin; at < end; ++at) to[at] = values[from[at]];
  });
}

}  // namespace

const Float8* find_float8(std::string_view name) {
  for (const Float8& type : kFloat8Types) {
    if (name == type.pytorch_name || name == type.safetensors_name) return &type;
  }
  return nullptr;
}

Tensor widen(Loader& loader, const Tensor& bytes, const Float8& type) {
  Tensor wide = loader.blank(bytes.shape(), DType::BFloat16);
  if (wide.size() > 0) loader.afterwards([bytes, wide, type] { decode_all(bytes, wide, type); });
  loader.warn("float8 tensors were widened to bfloat16, which keeps their values");
  return wide;
}

}  // namespace ndloom::io
