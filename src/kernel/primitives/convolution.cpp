#include "kernel/primitives/convolution.h"

#include <algorithm>

namespace ndloom::kernel {

std::array<const Array*, 3> convolution_parts(ConvolutionPart made, const Operands& operands) {
  std::array<const Array*, 3> parts{};
  for (std::size_t part = 0, next = 0; part < parts.size(); ++part) {
    parts[part] =
        part == static_cast<std::size_t>(made) ? &operands.output() : &operands.input(next++);
  }
  return parts;
}

std::int64_t convolution_work(ConvolutionPart made, const Operands& operands) {
  constexpr double kProductsPerElement = 64;
  const auto [input, weight, output] = convolution_parts(made, operands);
  const std::int64_t depth = weight->size / weight->shape[0];
  const double work =
      static_cast<double>(output->size) * (1 + static_cast<double>(depth) / kProductsPerElement) +
      static_cast<double>(input->size + weight->size) / 4;
  return static_cast<std::int64_t>(std::min(work, 1e18));
}

}  // namespace ndloom::kernel
