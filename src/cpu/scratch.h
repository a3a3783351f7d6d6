#pragma once

#include <cstddef>
#include <cstdint>

namespace ndloom::cpu {

/// Uses that can be in progress on one thread at the same time. `Layer` is for a kernel that calls
/// products, which take `Tiles`.
enum class ScratchUse : std::uint8_t { Registers, Tiles, Accumulators, Band, Layer, Weights };

/// This thread's working memory, aligned to a cache line and valid until it next asks for the
/// same use.
std::byte* scratch(ScratchUse use, std::size_t bytes);

}  // namespace ndloom::cpu
