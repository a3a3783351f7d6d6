#pragma once

#include <cstddef>

namespace ndloom::engine {

/// Makes room in the window now, so that the next `length` operations can be fused whole. Without
/// it, a window that fills up cuts the chain in hand into two passes.
void expect_chain(std::size_t length);

}  // namespace ndloom::engine
