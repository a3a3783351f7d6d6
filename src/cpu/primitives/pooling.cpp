#include "cpu/primitives/registration.h"

namespace ndloom::cpu {

void add_pooling(kernel::Backend& /*backend*/) {}

}  // namespace ndloom::cpu
