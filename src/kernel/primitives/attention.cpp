#include "kernel/primitives/attention.h"

#include <algorithm>

namespace ndloom::kernel {
namespace {

/// The number of matrices, their queries and keys, and the keys' width.
Dims attention_lengths(const Operands& operands, const Array& result) {
  const Shape& key = operands.input(1).shape;
  const std::int64_t queries = result.shape[result.shape.size() - 2];
  return {result.size / result.shape.back() / queries, queries, key[key.size() - 2], key.back()};
}

std::int64_t attention_work(const Dims& lengths) {
  // Few queries leave the kernel waiting for memory, so they count as more.
  const double work = static_cast<double>(lengths[0] * std::max<std::int64_t>(lengths[1], 4)) *
                      static_cast<double>(lengths[2]) * static_cast<double>(lengths[3] + 16) / 8;
  return static_cast<std::int64_t>(std::min(work, 0x1p60));
}

}  // namespace

std::int64_t Attention::work(const Operands& operands) {
  return attention_work(attention_lengths(operands, operands.output()));
}

Summary Attention::summary(const Operands& operands) {
  return summarise_whole(std::string(kName), operands,
                         attention_lengths(operands, operands.output()));
}

std::int64_t AttentionGradient::work(const Operands& operands) {
  return 3 * attention_work(attention_lengths(operands, *operands.inputs.back()));
}

Summary AttentionGradient::summary(const Operands& operands) {
  return summarise_whole(std::string(kName), operands,
                         attention_lengths(operands, *operands.inputs.back()));
}

}  // namespace ndloom::kernel
