#include "cpu/kernels.h"

namespace ndloom::cpu {
void add_pooling_kernels(Kernels& /*table*/) {}
}  // namespace ndloom::cpu
