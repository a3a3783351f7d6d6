#include "cpu/kernels.h"

namespace ndloom::cpu {
void add_attention_kernels(Kernels& /*table*/) {}
}  // namespace ndloom::cpu
