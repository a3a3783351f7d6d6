#include "cpu/primitives/registration.h"

namespace ndloom::cpu {

void add_attention(kernel::Backend& /*backend*/) {}

}  // namespace ndloom::cpu
