#pragma once

#include "io/containers/pickle/graph.h"
#include "io/support/budget.h"

namespace ndloom::io::pickle {

/// What a call stands for. Python's own containers, bytes and complex numbers are made at once,
/// since the pickle may go on to fill them; anything else becomes a `Call`.
Object describe_call(const Object& callable, std::vector<const Object*> arguments,
                     bool is_allocation, Budget& budget);

}  // namespace ndloom::io::pickle
