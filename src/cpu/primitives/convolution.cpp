#include "cpu/primitives/registration.h"

namespace ndloom::cpu {

void add_convolution(kernel::Backend& /*backend*/) {}

}  // namespace ndloom::cpu
