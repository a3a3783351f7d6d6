#include "cpu/primitives/registration.h"

namespace ndloom::cpu {

void add_resampling(kernel::Backend& /*backend*/) {}

}  // namespace ndloom::cpu
