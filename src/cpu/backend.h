#pragma once

#include "kernel/backend.h"

namespace ndloom::cpu {

kernel::Backend& backend();

}  // namespace ndloom::cpu
