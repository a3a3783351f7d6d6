#pragma once

#include <cstddef>

// Host memory for tensors' headers and small buffers. Each thread keeps a few freed blocks of each
// size, because a small operation would otherwise spend a tenth of its time in malloc.
namespace ndloom {

void* allocate_block(std::size_t bytes);
/// Any thread may release a block, giving the size that it was allocated with.
void release_block(void* block, std::size_t bytes) noexcept;

}  // namespace ndloom
