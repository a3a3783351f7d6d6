#include "cpu/kernels.h"

namespace ndloom::cpu {
void add_convolution_kernels(Kernels& /*table*/) {}
}  // namespace ndloom::cpu
