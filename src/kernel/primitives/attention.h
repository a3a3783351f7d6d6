#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/geometry.h"
#include "kernel/primitive.h"

namespace ndloom::kernel {

/// How scores become weights.
struct AttentionRule {
  double scale = 1;
  /// If set, query `i` sees the keys up to `i + causal_offset`.
  std::optional<std::int64_t> causal_offset = std::nullopt;
  /// A weight is dropped if its uniform float32 draw is below this. The draws are those of `Random`
  /// for all the weights in row-major order, with each row padded to `draws_in_row`.
  double dropout = 0;
  std::uint64_t seed = 0;
  std::uint64_t counter = 0;

  static constexpr std::int64_t kDrawsPerCounter = 4;
  static std::int64_t draws_in_row(std::int64_t keys) { return round_up(keys, kDrawsPerCounter); }
  double kept_factor() const { return dropout == 1 ? 0 : 1 / (1 - dropout); }
};

/// Reads the query, the key, the value and perhaps a mask, whose leading axes broadcast to the
/// result's. None is empty. A second output, if any, gets two numbers for each query: its largest
/// score, and the reciprocal of the sum of `exp(score - largest)`. Their sum in logarithms would
/// lose the second beside a huge score. Outputs have adjacent columns.
struct Attention : AttentionRule {
  static constexpr std::string_view kName = "attention";

  static std::int64_t work(const Operands& operands);
  static Summary summary(const Operands& operands);
};

/// Reads what `Attention` did, then its two outputs in the dtype that it computed in, and then the
/// result's gradient. Writes the gradients of the query, the key, the value and perhaps the mask,
/// in that dtype, with no gaps and with adjacent columns. The mask's has a column for every key.
struct AttentionGradient : AttentionRule {
  static constexpr std::string_view kName = "attention_gradient";

  static std::int64_t work(const Operands& operands);
  static Summary summary(const Operands& operands);
};

}  // namespace ndloom::kernel
