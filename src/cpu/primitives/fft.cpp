#include "cpu/primitives/registration.h"

namespace ndloom::cpu {

void add_fft(kernel::Backend& /*backend*/) {}

}  // namespace ndloom::cpu
