// The three parts of a convolution, as correlations.

#include <cstring>

#include "core/thread_pool.h"
#include "cpu/primitives/correlation_kernels.h"
#include "cpu/primitives/registration.h"

namespace ndloom::cpu {
namespace {

using kernel::ConvolutionPart;

constexpr std::int64_t kConvolutionPassGrain = std::int64_t{1} << 15;

void clear_convolution_part(const Array& part) {
  const std::int64_t size = itemsize(part.dtype);
  parallel_for(part.size, kConvolutionPassGrain, [&](std::int64_t begin, std::int64_t end) {
    std::memset(part.data() + begin * size, 0, (end - begin) * size);
  });
}

void convolve(ConvolutionPart made, const kernel::ConvolutionWindow& window,
              const kernel::Operands& operands) {
  if (convolve_planes(made, window, operands)) return;
  const Array& result = operands.output();
  const std::vector<Correlation> correlations = correlations_of(
      window, kernel::convolution_parts(made, operands), made == ConvolutionPart::Input);
  const bool makes_weight = made == ConvolutionPart::Weight;
  std::int64_t reached = 0;
  for (const Correlation& each : correlations) {
    reached += makes_weight ? each.taps() * result.shape[0] : each.whole().size();
  }
  const bool is_covered = reached * result.shape[1] == result.size;
  if (!is_covered) clear_convolution_part(result);
  if (makes_weight) {
    for (const Correlation& each : correlations) correlate_for_weight(each);
    return;
  }
  const Epilogue epilogue(operands);
  if (is_covered && correlations.size() == 1) return correlate(correlations[0], &epilogue);
  // The results of a strided transpose interleave, so no run is finished before the last of them.
  for (const Correlation& each : correlations) correlate(each, nullptr);
  if (!epilogue) return;
  parallel_for(result.size, kConvolutionPassGrain, [&](std::int64_t begin, std::int64_t end) {
    epilogue.finish(result.offset + begin, end - begin);
  });
}

template <ConvolutionPart kMade>
void add_convolution_part(kernel::Backend& backend) {
  backend.add_kernel<kernel::Convolution<kMade>>(
      [](const auto& window, const kernel::Operands& operands) {
        convolve(kMade, window, operands);
      });
}

}  // namespace

void add_convolution(kernel::Backend& backend) {
  add_convolution_part<ConvolutionPart::Input>(backend);
  add_convolution_part<ConvolutionPart::Weight>(backend);
  add_convolution_part<ConvolutionPart::Output>(backend);
}

}  // namespace ndloom::cpu
