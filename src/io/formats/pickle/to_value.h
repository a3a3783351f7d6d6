#pragma once

#include "io/formats/pickle/arrays.h"

namespace ndloom::io::pickle {

/// The tree that a pickle describes. A container that it refers to twice is there twice, but a
/// record is there once, and after that as a reference.
Value to_value(Loader& loader, const Graph& graph, const Externals& externals);

}  // namespace ndloom::io::pickle
