#pragma once

#include <cstdint>

#include "ndloom/io.h"

namespace ndloom::io {

/// What is left of the `Limits` while one file is read. Readers claim memory before they take it.
class Budget {
 public:
  Budget(const Limits& limits, std::int64_t file_size);

  void claim_bytes(std::int64_t count);
  /// Claims both places in the tree and the memory for them.
  void claim_values(std::int64_t count);
  /// Rejects a count of values that are held only for a while, and so are not claimed.
  void check_values(std::int64_t count) const;
  /// `depth` counts the containers around a value.
  void check_depth(std::int64_t depth) const;

 private:
  Limits limits_;
  std::int64_t file_size_;
  std::int64_t bytes_left_;
  std::int64_t values_ = 0;
};

/// For counts that are not negative: these give the largest int64 rather than overflow.
std::int64_t saturating_sum(std::int64_t a, std::int64_t b);
std::int64_t saturating_product(std::int64_t a, std::int64_t b);

}  // namespace ndloom::io
