#include "kernel/primitives/resampling.h"

#include <algorithm>

namespace ndloom::kernel {

std::int64_t AxisWeights::widest() const {
  std::int64_t most = 0;
  for (const Band& band : bands) most = std::max(most, band.count);
  return most;
}

bool AxisWeights::is_identity() const {
  if (std::ssize(bands) != length) return false;
  for (std::int64_t i = 0; i < length; ++i) {
    if (bands[i].first != i || bands[i].count != 1 || weights[bands[i].start] != 1) return false;
  }
  return true;
}

AxisWeights AxisWeights::transposed() const {
  const std::int64_t results = std::ssize(bands);
  AxisWeights other{results};
  other.bands.reserve(length);
  if (weight_step == 0) {
    for (const Band& band : bands) other.weights.push_back(weights[band.start]);
  }
  std::int64_t first = 0;
  std::int64_t end = 0;
  for (std::int64_t at = 0; at < length; ++at) {
    while (end < results && bands[end].first <= at) ++end;
    while (first < end && bands[first].first + bands[first].count <= at) ++first;
    other.bands.push_back(
        {first, end - first, weight_step == 0 ? first : std::ssize(other.weights)});
    for (std::int64_t i = first; i < end && weight_step != 0; ++i) {
      other.weights.push_back(weights[bands[i].start + at - bands[i].first]);
    }
  }
  return other;
}

std::int64_t Resample::work(const Operands& operands) const {
  double reads = 0;
  for (const auto& axis : axes) reads += axis ? static_cast<double>(axis->widest()) : 0;
  reads *= static_cast<double>(operands.output().size);
  return operands.input().size + static_cast<std::int64_t>(std::min(reads, 0x1p60));
}

std::int64_t GridSample::work(const Operands& operands) const {
  const Array& grid = operands.input(1);
  const std::int64_t channels = operands.input().shape[1];
  return grid.size * (32 + channels * taps * taps);
}

}  // namespace ndloom::kernel
