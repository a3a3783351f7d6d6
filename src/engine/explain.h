#pragma once

#include <string>
#include <vector>

#include "engine/planner.h"

namespace ndloom::engine {

/// One paragraph for each pass.
std::string describe(Instructions window, const std::vector<Pass>& passes);

}  // namespace ndloom::engine
