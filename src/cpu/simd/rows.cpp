#include "cpu/kernels.h"

namespace ndloom::cpu {
void add_row_kernels(Kernels& /*table*/) {}
}  // namespace ndloom::cpu
