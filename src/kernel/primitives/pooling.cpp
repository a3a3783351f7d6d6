#include "kernel/primitives/pooling.h"

#include <algorithm>

namespace ndloom::kernel {

std::int64_t AxisWindows::widest() const {
  std::int64_t most = 0;
  for (const Span& span : spans) most = std::max(most, span.count);
  return most;
}

std::int64_t MaxPool::work(const Operands& operands) const {
  auto reads = static_cast<double>(operands.output().size);
  for (const AxisWindows& axis : *axes) reads *= static_cast<double>(axis.widest());
  return operands.input().size + static_cast<std::int64_t>(std::min(reads, 0x1p60));
}

}  // namespace ndloom::kernel
