#include "cpu/kernels.h"

namespace ndloom::cpu {
void add_fft_kernels(Kernels& /*table*/) {}
}  // namespace ndloom::cpu
