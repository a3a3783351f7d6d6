#pragma once

namespace ndloom::engine {

/// Makes `fork` wait for running work and leave the child a working engine. Call it once.
bool install_fork_handlers() noexcept;

}  // namespace ndloom::engine
