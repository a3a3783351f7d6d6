#pragma once

#include <deque>

#include "io/containers/pickle/graph.h"

namespace ndloom::io::pickle {

/// Follows a pickle's opcodes, adding what they describe to `objects`, and returns the result.
const Object& interpret(Cursor& cursor, Budget& budget, std::deque<Object>& objects);

}  // namespace ndloom::io::pickle
