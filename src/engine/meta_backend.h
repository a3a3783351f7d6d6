#pragma once

#include "kernel/backend.h"

namespace ndloom::engine {

/// The device whose tensors have no elements.
kernel::Backend& meta_backend();

}  // namespace ndloom::engine
