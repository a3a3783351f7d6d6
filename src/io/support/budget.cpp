#include "io/support/budget.h"

#include <algorithm>
#include <limits>

#include "io/support/reject.h"

namespace ndloom::io {

Budget::Budget(const Limits& limits, std::int64_t file_size)
    : limits_(limits), file_size_(file_size) {
  // Trees are walked by recursion.
  constexpr std::int64_t kDeepest = 1000;
  if (std::min({limits.max_depth, limits.max_values, limits.max_expansion, limits.allowance}) < 0 ||
      limits.max_depth > kDeepest) {
    fail(ErrorKind::Value, "load: no limit can be negative, nor max_depth above {}", kDeepest);
  }
  if (file_size < 0) fail(ErrorKind::Value, "load: the stream's size is {}", file_size);
  bytes_left_ =
      saturating_sum(saturating_product(file_size, limits.max_expansion), limits.allowance);
}

void Budget::claim_bytes(std::int64_t count) {
  if (count > bytes_left_) {
    reject(Cause::TooLarge,
           text("the file has {} bytes and would expand past the limit of {} times that "
                "(max_expansion) plus {} (allowance): it asks for {} more with {} left",
                file_size_, limits_.max_expansion, limits_.allowance, count, bytes_left_));
  }
  bytes_left_ -= count;
}

void Budget::claim_values(std::int64_t count) {
  values_ = saturating_sum(values_, count);
  check_values(values_);
  claim_bytes(saturating_product(count, sizeof(Value)));
}

void Budget::check_values(std::int64_t count) const {
  if (count <= limits_.max_values) return;
  reject(Cause::TooLarge, text("the file expands to more than the limit of {} values (max_values)",
                               limits_.max_values));
}

void Budget::check_depth(std::int64_t depth) const {
  if (depth <= limits_.max_depth) return;
  reject(Cause::TooLarge,
         text("values are nested deeper than the limit of {} (max_depth)", limits_.max_depth));
}

std::int64_t saturating_sum(std::int64_t a, std::int64_t b) {
  return __builtin_add_overflow(a, b, &a) ? std::numeric_limits<std::int64_t>::max() : a;
}

std::int64_t saturating_product(std::int64_t a, std::int64_t b) {
  return __builtin_mul_overflow(a, b, &a) ? std::numeric_limits<std::int64_t>::max() : a;
}

}  // namespace ndloom::io
