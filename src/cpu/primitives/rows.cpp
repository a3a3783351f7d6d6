#include "cpu/primitives/registration.h"

namespace ndloom::cpu {

void add_rows(kernel::Backend& /*backend*/) {}

}  // namespace ndloom::cpu
