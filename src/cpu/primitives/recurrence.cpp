#include "cpu/primitives/registration.h"

namespace ndloom::cpu {

void add_recurrence(kernel::Backend& /*backend*/) {}

}  // namespace ndloom::cpu
